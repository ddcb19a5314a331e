//! `tasks.json`: the tasks of every Change.

mod graph;
mod row;

pub use graph::Graph;
pub use row::id_text;

use super::{Project, markdown};
use crate::support::json;
use crate::support::json_edit::Step;
use anyhow::{Context, Result, bail};
use row::FromRow;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashMap;

pub const PATH: &str = ".ultra/tasks.json";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Completed,
    Unknown,
}

impl Status {
    pub fn parse(word: &str) -> Status {
        match &*markdown::keyword(word) {
            "pending" | "todo" => Status::Pending,
            "in_progress" | "inprogress" => Status::InProgress,
            "completed" | "complete" | "done" => Status::Completed,
            _ => Status::Unknown,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Status::Pending => "pending",
            Status::InProgress => "in_progress",
            Status::Completed => "completed",
            Status::Unknown => "unknown",
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub dependencies: Vec<String>,
    /// Relative to the root; none if the row has none or it points outside.
    pub context_file: Option<String>,
    pub trace_to: Vec<String>,
    pub change_id: Option<String>,
    pub complexity: Option<u64>,
    pub started_at: Option<String>,
    /// HEAD when it was started.
    pub started_from: Option<String>,
    /// Its position in the file's array.
    #[serde(skip)]
    pub row: usize,
}

impl Task {
    pub fn started_second(&self) -> Option<i64> {
        Some(self.started_at.as_ref()?.parse::<jiff::Timestamp>().ok()?.as_second())
    }
}

#[derive(Default)]
pub struct Ledger {
    pub tasks: Vec<Task>,
    pub text: String,
    /// The way to the array of rows; none if the file is blank.
    pub rows_path: Option<Vec<Step<'static>>>,
    schema: Value,
}

/// The form that nearly every ledger has, which can be read without keeping a tree of the whole file.
#[derive(Deserialize)]
struct Usual {
    #[serde(default, rename = "$schema")]
    schema: Value,
    tasks: Vec<FromRow>,
}

/// The rows of a ledger in any form.
pub fn rows(document: &Value) -> &[Value] {
    json::elements(document.get("tasks").unwrap_or(document))
}

impl Ledger {
    pub fn read(project: &Project) -> Result<Ledger> {
        project.text(PATH)?.map_or_else(|| Ok(Ledger::default()), |text| Ledger::parse(text).context(PATH))
    }

    pub fn parse(text: String) -> Result<Ledger> {
        let numbered = |(row, FromRow(task))| Task { row, ..task };
        let in_tasks = Some(vec![Step::Key("tasks")]);
        if let Ok(json::Object(Usual { schema, tasks })) = json::parse(&text) {
            let tasks = tasks.into_iter().enumerate().map(numbered).collect();
            return Ok(Ledger { tasks, text, rows_path: in_tasks, schema });
        }
        let document: Value = json::parse(&text)?;
        let rows_path = match &document {
            Value::Null => None,
            Value::Array(_) => Some(vec![]),
            _ if document["tasks"].is_array() => in_tasks,
            _ => bail!("it must hold {{\"tasks\": [...]}}; correct it"),
        };
        let objects = rows(&document).iter().enumerate().filter(|(_, row)| row.is_object());
        let tasks = objects.map(|(index, row)| Ok(numbered((index, FromRow::deserialize(row)?))));
        Ok(Ledger { tasks: tasks.collect::<Result<_>>()?, text, rows_path, schema: document["$schema"].clone() })
    }

    /// In the 3.0 form the ledger alone holds status, and a pending task is never current.
    pub fn is_v2(&self) -> bool {
        self.schema == "ultra-task-ledger-v2"
    }

    pub fn get(&self, id: &str) -> Result<&Task> {
        self.tasks.iter().find(|task| task.id == id).with_context(|| {
            let newest: Vec<&String> = self.tasks.iter().rev().map(|task| &task.id).collect();
            format!(
                "{PATH} has no task `{id}`; its ids, newest first, are [{}]",
                crate::support::text::some_of(&newest, 10)
            )
        })
    }

    pub fn of_change(&self, change: &str) -> Vec<&Task> {
        self.tasks.iter().filter(|task| task.change_id.as_deref() == Some(change)).collect()
    }
}

/// The one task in progress, or else the first that is ready.
pub fn current<'a>(tasks: &[&'a Task]) -> Option<&'a Task> {
    match in_progress(tasks)[..] {
        [] => {
            let statuses: HashMap<&str, Status> = tasks.iter().map(|task| (&*task.id, task.status)).collect();
            let is_met = |dependency: &String| statuses.get(&**dependency) == Some(&Status::Completed);
            tasks.iter().copied().find(|task| task.status == Status::Pending && task.dependencies.iter().all(is_met))
        }
        [task] => Some(task),
        _ => None,
    }
}

pub fn in_progress<'a>(tasks: &[&'a Task]) -> Vec<&'a Task> {
    tasks.iter().copied().filter(|task| task.status == Status::InProgress).collect()
}
