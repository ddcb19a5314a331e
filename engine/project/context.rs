//! A task's context file.

use super::Project;
use super::intent::{self, Criterion};
use super::ledger::{Status, Task};
use super::markdown::{self, Cell, Document};
use anyhow::{Context, Result};

pub const ACCEPTANCE: &[&str] = &["Acceptance Criteria", "Acceptance"];
pub const RESUME_NOTE: &str = "Resume Note";

pub struct TaskContext {
    pub path: String,
    pub document: Document,
}

impl TaskContext {
    pub fn read(project: &Project, task: &Task) -> Result<Option<TaskContext>> {
        task.context_file.as_ref().map_or(Ok(None), |path| TaskContext::at(project, path))
    }

    pub fn at(project: &Project, path: &str) -> Result<Option<TaskContext>> {
        Ok(project.document(path)?.map(|document| TaskContext { path: path.into(), document }))
    }

    pub fn require(project: &Project, task: &Task) -> Result<TaskContext> {
        TaskContext::read(project, task)?.with_context(|| {
            format!("the context file of task {} is missing; correct its `context_file` in .ultra/tasks.json", task.id)
        })
    }

    pub fn status(&self) -> Option<Status> {
        markdown::field(self.document.preamble(), "Status").map(Status::parse)
    }

    pub fn acceptance(&self) -> String {
        self.document.settled(ACCEPTANCE).unwrap_or_default()
    }

    pub fn resume_note(&self) -> Option<String> {
        Some(self.document.section(&[RESUME_NOTE]))
            .filter(|note| !note.is_empty() && (note.len() > 30 || !markdown::is_placeholder(note)))
    }

    /// The Change's acceptance ids that this task serves.
    pub fn acceptance_ids(&self) -> Vec<String> {
        let section = self.acceptance();
        let listed = markdown::field_paragraph(&section, "Change Acceptance IDs").map(|ids| markdown::ids(&ids, "AC-"));
        listed.unwrap_or_else(|| {
            intent::criteria(&section).iter().flat_map(|row| markdown::ids(&row.id, "AC-")).collect()
        })
    }

    /// The bullets of the acceptance section, each on one line, or else its table's criteria.
    pub fn bullets(&self) -> Vec<String> {
        let (section, mut bullets) = (self.acceptance(), Vec::<String>::new());
        for line in section.lines() {
            match (["- ", "* ", "+ "].iter().find_map(|mark| line.trim_start().strip_prefix(mark)), bullets.last_mut())
            {
                (Some(item), _) => bullets.push(
                    ["[ ] ", "[x] ", "[X] "].iter().find_map(|mark| item.strip_prefix(mark)).unwrap_or(item).into(),
                ),
                (None, Some(bullet)) if line.starts_with(' ') => bullet.extend([" ", line.trim()]),
                _ => {}
            }
        }
        if bullets.is_empty() { intent::criteria(&section).into_iter().map(|row| row.text).collect() } else { bullets }
    }

    /// The task's own checks: table rows, and bullets with ``Verify: `command` ``.
    pub fn own_criteria(&self) -> Vec<Criterion> {
        let bullets = self.bullets();
        let checks = bullets.iter().filter_map(|bullet| {
            let (text, rest) = bullet.rsplit_once("Verify:").or_else(|| bullet.rsplit_once("Verify**:"))?;
            Some((text.trim_end_matches(['*', ' ']), markdown::code_spans(rest).into_iter().next()?))
        });
        let numbered = checks.enumerate().map(|(index, (text, command))| Criterion {
            id: format!("T-{}", index + 1),
            text: text.into(),
            verification: Cell { code: vec![command], ..Cell::default() },
            trace: String::new(),
        });
        intent::criteria(&self.acceptance()).into_iter().chain(numbered).collect()
    }

    pub fn target_files(&self) -> Vec<String> {
        let listed = markdown::clean(markdown::field_block(&self.document.text, "Target Files"));
        let spans =
            markdown::code_spans(&format!("{listed}\n\n{}", self.document.section(&["Planned Path Inventory"])));
        let paths = spans.iter().filter(|span| !matches!(span.as_str(), "MODIFY" | "CREATE" | "DELETE"));
        paths
            .map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned())
            .filter(|path| !path.is_empty())
            .collect()
    }

    pub fn constraint_ids(&self) -> Vec<String> {
        markdown::ids(&self.document.section(&["Trace"]), "HC-")
    }
}
