//! `ubp verify`: runs acceptance commands, and judges criteria from what really happened.

pub mod evidence;
pub mod run;

use super::context::TaskContext;
use super::git::Git;
use super::intent::{Criterion, Intent};
use super::ledger::{self, Ledger, Task};
use super::markdown::id_key;
use super::{Project, digest};
use crate::support::{disk, environment::Environment};
use anyhow::{Context, Result};
use evidence::{Evidence, Outcome, Record};
use serde::Serialize;

/// After one of these words, a code span is expected output.
const EXPECTING: [&str; 12] =
    ["prints", "print", "outputs", "output", "shows", "returns", "contains", "says", "reports", "is", "not", "without"];

/// What the caller asked about.
pub enum Choice {
    Task(String),
    Change,
    /// The task in progress, or else the Change.
    Current,
}

/// A task or a Change, with its criteria.
pub struct Subject {
    pub intent: Intent,
    pub task: Option<Task>,
    pub criteria: Vec<(Criterion, Vec<String>)>,
    /// The Change's tasks, whose evidence also counts for its criteria.
    task_ids: Vec<String>,
}

#[derive(Serialize)]
pub struct Verdict {
    pub change_id: String,
    pub task_id: Option<String>,
    /// `verified`, `partial`, `failed`, `blocked` or `research-only`.
    pub status: &'static str,
    pub criteria: Vec<Judged>,
}

#[derive(Serialize)]
pub struct Judged {
    pub id: String,
    pub text: String,
    /// `verified`, `failed`, `blocked`, `stale`, `not-run`, or `manual` when there is no command.
    pub status: &'static str,
    pub commands: Vec<String>,
    /// The latest fresh record of each command.
    pub records: Vec<Record>,
}

impl Subject {
    pub fn choose(project: &Project, choice: &Choice, environment: &Environment) -> Result<Subject> {
        let ledger = Ledger::read(project)?;
        let (intent, task) = match choice {
            Choice::Task(id) => {
                let task = ledger.get(id)?;
                (
                    Intent::read(
                        project,
                        task.change_id.as_ref().with_context(|| format!("task {id} has no `change_id`; add it"))?,
                    )?,
                    Some(task),
                )
            }
            Choice::Change => (Intent::require_active(project)?, None),
            Choice::Current => {
                let intent = Intent::require_active(project)?;
                let task = ledger::current(&ledger.of_change(&intent.id))
                    .filter(|task| task.status == ledger::Status::InProgress);
                (intent, task)
            }
        };
        let mut criteria = intent.criteria();
        if let Some(task) = task {
            let context = TaskContext::require(project, task)?;
            let (mapped, own) = (context.acceptance_ids(), context.own_criteria());
            let is_among = |id: &str, ids: &mut dyn Iterator<Item = &String>| {
                Iterator::any(&mut &mut *ids, |other: &String| id_key(other) == id_key(id))
            };
            if let Some(unknown) =
                mapped.iter().find(|id| !is_among(id, &mut criteria.iter().chain(&own).map(|criterion| &criterion.id)))
            {
                anyhow::bail!(
                    "{} names {unknown}, which {} does not define; correct one of them",
                    context.path,
                    intent.path
                );
            }
            criteria.retain(|criterion| {
                is_among(&criterion.id, &mut mapped.iter())
                    && !is_among(&criterion.id, &mut own.iter().map(|own| &own.id))
            });
            criteria.extend(own);
        }
        let criteria = criteria
            .into_iter()
            .map(|criterion| (criterion.clone(), commands(project, &criterion, environment)))
            .collect();
        let task_ids = ledger.of_change(&intent.id).iter().map(|task| task.id.clone()).collect();
        Ok(Subject { intent, task: task.cloned(), criteria, task_ids })
    }

    pub fn evidence(&self, project: &Project) -> Result<Evidence> {
        Evidence::read(project, &self.intent.id, self.task.as_ref().map(|task| &*task.id))
    }

    /// Judges each criterion by the latest fresh record of each of its commands.
    pub fn verdict(&self, project: &Project) -> Result<Verdict> {
        let now = digest::files_now(&Git::require(&project.root)?)?;
        let mut records = self.evidence(project)?.records();
        let others = self
            .task_ids
            .iter()
            .map(|id| Some(&**id))
            .chain([None])
            .filter(|id| *id != self.task.as_ref().map(|task| &*task.id));
        for other in others {
            // Only the Change's own criteria mean the same thing in another task's evidence.
            let shared =
                Evidence::read(project, &self.intent.id, other).map(|evidence| evidence.records()).unwrap_or_default();
            records.extend(shared.into_iter().filter(|record| !record.criterion.starts_with("T-")));
        }
        records.sort_by(|left, right| right.finished_at.cmp(&left.finished_at));
        let criteria: Vec<Judged> =
            self.criteria.iter().map(|(criterion, commands)| judge(criterion, commands, &records, &now)).collect();
        let any = |status| criteria.iter().any(|criterion| criterion.status == status);
        let all = |status| criteria.iter().all(|criterion| criterion.status == status);
        let status = [
            ("blocked", any("blocked")),
            ("failed", any("failed")),
            ("research-only", all("manual")),
            ("verified", all("verified")),
        ]
        .into_iter()
        .find_map(|(status, applies)| applies.then_some(status));
        Ok(Verdict {
            change_id: self.intent.id.clone(),
            task_id: self.task.as_ref().map(|task| task.id.clone()),
            status: status.unwrap_or("partial"),
            criteria,
        })
    }
}

/// `records` are newest first. One without a command, from `verify blocked`, stands for all of its criterion's.
fn judge(criterion: &Criterion, commands: &[String], records: &[Record], now: &str) -> Judged {
    let own = || records.iter().filter(|record| id_key(&record.criterion) == id_key(&criterion.id));
    let latest = |command: &str| {
        let masked = crate::support::secrets::mask(command);
        own().find(|record| record.content_digest == now && (record.command == masked || record.command.is_empty()))
    };
    let fresh: Vec<Record> = if commands.is_empty() {
        latest("").into_iter().cloned().collect()
    } else {
        commands.iter().filter_map(|command| latest(command)).cloned().collect()
    };
    let status = match () {
        () if fresh.iter().any(|record| record.result == Outcome::Blocked) => "blocked",
        () if fresh.iter().any(|record| record.result == Outcome::Failed) => "failed",
        () if commands.is_empty() => "manual",
        () if fresh.len() == commands.len() => "verified",
        () if own().next().is_some() => "stale",
        () => "not-run",
    };
    Judged {
        id: criterion.id.clone(),
        text: criterion.text.clone(),
        status,
        commands: commands.to_vec(),
        records: fresh,
    }
}

/// The code spans that are commands. Among prose, a span may as well be a file name or an expected value.
fn commands(project: &Project, criterion: &Criterion, environment: &Environment) -> Vec<String> {
    let cell = &criterion.verification;
    let has_prose =
        cell.prose.split(|letter: char| !letter.is_alphanumeric()).any(|word| !matches!(word, "" | "and" | "then"));
    let looks_runnable = |span: &&String| {
        let (program, has_arguments) =
            span.split_once(' ').map_or((span.as_str(), false), |(program, _)| (program, true));
        let is_program_name = program.starts_with(|first: char| first.is_ascii_lowercase() || "./!([".contains(first))
            || program.contains('=');
        let is_first_known = || cell.code.first() == Some(span) && environment.find_program(program).is_some();
        if has_arguments {
            is_program_name && !program.ends_with([':', ','])
        } else {
            program.contains('/') && disk::is_executable(&project.root.join(program)) || is_first_known()
        }
    };
    let leads = cell.prose.split('`').chain(std::iter::repeat(""));
    let is_expectation =
        |lead: &str| lead.split_whitespace().last().is_some_and(|word| EXPECTING.contains(&word.trim_end_matches(':')));
    let spans = cell
        .code
        .iter()
        .zip(leads)
        .filter(|(_, lead)| !is_expectation(lead))
        .map(|(span, _)| span)
        .filter(|span| !span.is_empty() && !super::markdown::is_placeholder(span));
    let candidates: Vec<&String> = spans.filter(|span| !has_prose || looks_runnable(span)).collect();
    // After the first, a span among prose must name a real program: `cmd` prints `hello world`.
    let is_real = |span: &str| {
        span.split(' ').next().is_some_and(|program| {
            program.contains(['/', '=']) || program == "cd" || environment.find_program(program).is_some()
        })
    };
    candidates
        .iter()
        .enumerate()
        .filter(|(index, span)| !has_prose || *index == 0 || is_real(span))
        .map(|(_, span)| (*span).clone())
        .collect()
}
