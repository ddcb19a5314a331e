//! A Change's tasks, and where its records lie.

use super::change::Change;
use super::ledger::{self, Ledger};
use super::legacy::{self, Memo};
use super::paths::{ULTRA, file_stem};
use super::project::Project;
use super::task::{NewTask, Status, Task};
use crate::support::text;
use anyhow::{Result, bail};

pub struct Plan {
    pub change: Change,
    pub tasks: Vec<Task>,
    /// Whether it lives in the shared places, because its rows already do.
    pub(super) is_shared: bool,
    /// The rows of other Changes in the shared ledger.
    neighbours: Vec<Task>,
    /// Whether a new task's context repeats its status.
    pub mirrors_status: bool,
}

/// What else is recorded in a row when its status is set.
pub enum Transition<'a> {
    Start { head: Option<String> },
    Complete,
    Drop { reason: &'a str },
}

impl Transition<'_> {
    pub fn status(&self) -> Status {
        match self {
            Transition::Start { .. } => Status::InProgress,
            Transition::Complete => Status::Completed,
            Transition::Drop { .. } => Status::Dropped,
        }
    }
}

impl Plan {
    pub fn read(project: &Project, change: &Change) -> Result<Plan> {
        Plan::read_with(project, change, &mut Memo::default())
    }

    pub fn read_with(project: &Project, change: &Change, memo: &mut Memo) -> Result<Plan> {
        let own = Ledger::read(project, &own_ledger(change))?;
        let mut plan = Plan {
            change: change.clone(),
            tasks: own.tasks,
            is_shared: false,
            neighbours: vec![],
            mirrors_status: own.mirrors_status,
        };
        match legacy::ledger_of(project, change, memo)? {
            Some(shared) => {
                plan.is_shared = plan.tasks.is_empty();
                if plan.is_shared {
                    plan.mirrors_status = shared.mirrors_status;
                }
                let (rows, neighbours): (Vec<Task>, _) =
                    shared.tasks.into_iter().partition(|task| task.change_id.as_ref() == Some(&change.id));
                plan.tasks.extend(rows);
                plan.neighbours = neighbours;
            }
            None if plan.tasks.is_empty() && !project.exists(&own.path) => {
                plan.is_shared = legacy::has_records(project, change)
            }
            None => {}
        }
        Ok(plan)
    }

    /// The files whose stamps show that a plan has changed.
    pub fn sources(change: &Change) -> [String; 2] {
        [own_ledger(change), legacy::LEDGER.into()]
    }

    pub fn context_directories(change: &Change) -> [String; 2] {
        [change.file("contexts"), legacy::CONTEXTS.into()]
    }

    /// Gives a new Change its empty ledger.
    pub fn create(project: &Project, change: &Change) -> Result<()> {
        project.create(&own_ledger(change), ledger::BLANK).map(drop)
    }

    /// The ledger that new rows go to.
    pub fn ledger_path(&self) -> String {
        if self.is_shared { legacy::LEDGER.into() } else { own_ledger(&self.change) }
    }

    pub fn new_context_path(&self, task_id: &str) -> String {
        format!("{}/contexts/task-{task_id}.md", self.home(self.is_shared))
    }

    pub(super) fn home(&self, is_shared: bool) -> String {
        if is_shared { ULTRA.into() } else { self.change.directory() }
    }

    /// That of a task, or without one that of the Change.
    pub(super) fn evidence_directory(&self, task: Option<&Task>) -> String {
        match task {
            Some(task) => format!("{}/evidence/{}", self.home(!task.is_in_change_directory), file_stem(&task.id)),
            None => format!("{}/evidence/{}", self.home(self.is_shared), legacy::change_evidence(&self.change.id)),
        }
    }

    pub fn get(&self, id: &str) -> Result<Option<&Task>> {
        let mut found = self.tasks.iter().filter(|task| task.id == id);
        match (found.next(), found.next()) {
            (_, Some(second)) => bail!(
                "{}: the task id `{id}` is used twice in the Change `{}`; rename one",
                second.ledger,
                self.change.id
            ),
            (task, None) => Ok(task),
        }
    }

    /// Whether a new task with this id would share a name, or files, with another.
    pub fn is_taken(&self, id: &str) -> bool {
        let sharing = self.neighbours.iter().filter(|_| self.is_shared);
        self.tasks.iter().chain(sharing).any(|task| task.id.eq_ignore_ascii_case(id))
    }

    /// The tasks whose promises an audit's digest covers, in order. For a shared ledger that is all of it.
    pub fn digested_tasks(&self) -> Vec<&Task> {
        let mut tasks: Vec<&Task> = self.tasks.iter().collect();
        if self.is_shared {
            tasks.extend(&self.neighbours);
            tasks.sort_by_key(|task| task.row);
        }
        tasks
    }

    pub fn with_status(&self, status: Status) -> Vec<&Task> {
        self.tasks.iter().filter(|task| task.status == status).collect()
    }

    pub fn unfinished(&self) -> Vec<&Task> {
        self.tasks.iter().filter(|task| !task.status.is_finished()).collect()
    }

    /// The caller holds the project's lock.
    pub fn add(&self, project: &Project, task: &NewTask) -> Result<()> {
        let mut ledger = Ledger::read(project, &self.ledger_path())?;
        ledger.append(task)?;
        ledger.save(project)
    }
}

/// Sets a task's status in its row. The caller holds the project's lock, and read `task` under it.
pub fn record(project: &Project, task: &Task, transition: &Transition) -> Result<()> {
    let mut ledger = Ledger::read(project, &task.ledger)?;
    ledger.set(task.row, "status", transition.status().name())?;
    match transition {
        Transition::Start { head } if task.status != Status::InProgress && task.mirrors_status => {
            ledger.set(task.row, "started_at", &text::now())?;
            if let (None, Some(head)) = (&task.started_from, head) {
                ledger.set(task.row, "started_from", head)?;
            }
        }
        Transition::Drop { reason } => ledger.set(task.row, "dropped_because", &text::one_line(reason))?,
        _ => {}
    }
    ledger.save(project)
}

pub(super) fn own_ledger(change: &Change) -> String {
    change.file("tasks.json")
}
