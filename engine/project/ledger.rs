//! `tasks.json`: the tasks of every Change.

use super::{Project, markdown, stored_path};
use crate::support::json_edit::Step;
use crate::support::{disk, json};
use anyhow::{Context, Result, bail};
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
    pub document: Value,
}

impl Ledger {
    pub fn read(project: &Project) -> Result<Ledger> {
        project.text(PATH)?.map_or_else(|| Ok(Ledger::default()), |text| Ledger::parse(text).context(PATH))
    }

    pub fn parse(text: String) -> Result<Ledger> {
        let mut ledger = Ledger { document: json::parse(&text)?, text, tasks: vec![] };
        if !(ledger.document.is_null() || ledger.document.is_array() || ledger.document["tasks"].is_array()) {
            bail!("it must hold {{\"tasks\": [...]}}; correct it");
        }
        ledger.tasks = ledger
            .rows()
            .iter()
            .enumerate()
            .filter(|(_, row)| row.is_object())
            .map(|(index, row)| task(index, row))
            .collect();
        Ok(ledger)
    }

    pub fn rows(&self) -> &[Value] {
        json::elements(self.document.get("tasks").unwrap_or(&self.document))
    }

    /// The way to the array of rows.
    pub fn rows_path(&self) -> Vec<Step<'static>> {
        if self.document.is_array() { vec![] } else { vec![Step::Key("tasks")] }
    }

    /// In the 3.0 form the ledger alone holds status, and a pending task is never current.
    pub fn is_v2(&self) -> bool {
        self.document["$schema"] == "ultra-task-ledger-v2"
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

/// The dependency graph of `tasks`, by position.
pub struct Graph {
    pub edges: Vec<Vec<usize>>,
    /// The length of the longest chain below each task.
    pub depths: Vec<usize>,
    /// Each as a chain that ends where it starts. Only the first few are kept.
    pub cycles: Vec<Vec<usize>>,
}

impl Graph {
    pub fn new(tasks: &[&Task]) -> Graph {
        let positions: HashMap<&str, usize> =
            tasks.iter().enumerate().map(|(index, task)| (&*task.id, index)).collect();
        let edges: Vec<Vec<usize>> = tasks
            .iter()
            .map(|task| task.dependencies.iter().filter_map(|id| positions.get(&**id).copied()).collect())
            .collect();
        let (mut depths, mut cycles) = (vec![0; tasks.len()], vec![]);
        let (mut next_edge, mut on_path, mut seen) =
            (vec![0; tasks.len()], vec![false; tasks.len()], vec![false; tasks.len()]);
        // Depth first with an explicit stack, since a chain may be thousands long.
        for start in 0..tasks.len() {
            let mut path = if seen[start] { vec![] } else { vec![start] };
            while let Some(&node) = path.last() {
                (seen[node], on_path[node]) = (true, true);
                match edges[node].get(next_edge[node]) {
                    Some(&below) if !seen[below] => path.push(below),
                    Some(&below) => {
                        next_edge[node] += 1;
                        if !on_path[below] {
                            depths[node] = depths[node].max(depths[below] + 1);
                        } else if cycles.len() < 20 {
                            cycles.push(
                                path.iter().copied().skip_while(|&above| above != below).chain([below]).collect(),
                            );
                        }
                    }
                    None => {
                        on_path[node] = false;
                        path.pop();
                    }
                }
            }
        }
        Graph { edges, depths, cycles }
    }
}

/// Ids are strings, but numbers occur.
pub fn id_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn one_or_many(value: &Value) -> Vec<String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(id_text).collect()
}

fn task(index: usize, row: &Value) -> Task {
    let from_older_reference = || {
        let path = stored_path(row["change_ref"].as_str()?)?;
        Some(path.strip_prefix(".ultra/changes/active/")?.strip_suffix("/intent.md")?.to_owned())
    };
    Task {
        id: id_text(&row["id"]).unwrap_or_default(),
        title: json::text(&row["title"]).into(),
        status: Status::parse(json::text(&row["status"])),
        dependencies: one_or_many(&row["dependencies"]),
        context_file: row["context_file"].as_str().and_then(stored_path).filter(|path| disk::is_plain_relative(path)),
        trace_to: one_or_many(&row["trace_to"]),
        change_id: row.get("change_id").map_or_else(from_older_reference, id_text),
        complexity: id_text(&row["complexity"]).and_then(|number| number.parse().ok()),
        started_at: row["started_at"].as_str().map(Into::into),
        started_from: row["started_from"].as_str().map(Into::into),
        row: index,
    }
}
