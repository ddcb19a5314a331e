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
        self.status_range().map(|range| Status::parse(&self.document.text[range]))
    }

    /// Where the status stands, without any remark after it.
    pub fn status_range(&self) -> Option<std::ops::Range<usize>> {
        let field = markdown::field_range(self.document.preamble(), "Status")?;
        let value = &self.document.text[field.clone()];
        let word = value.find(char::is_alphabetic).unwrap_or_default();
        let marks = [value[word..].find(['(', '（', ',', ';', ':', '.', '—', '–']), value[word..].find(" - ")];
        let remark = marks.into_iter().flatten().min().map(|mark| word + mark);
        Some(field.start..field.start + value[..remark.unwrap_or(value.len())].trim_end().len())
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
        let section = self.acceptance();
        let bullets = bullets(&section);
        if bullets.is_empty() { intent::criteria(&section).into_iter().map(|row| row.text).collect() } else { bullets }
    }

    /// The task's own checks: table rows, and bullets with ``Verify: `command` ``.
    pub fn own_criteria(&self) -> Vec<Criterion> {
        // A criterion may speak of something "not yet defined" without being a placeholder.
        let mut bullets = bullets(&self.document.section(ACCEPTANCE));
        bullets.retain(|bullet| !bullet.to_lowercase().contains("[needs "));
        let checks = bullets.iter().filter_map(|bullet| check_in(bullet));
        let numbered = checks.enumerate().map(|(index, (text, code))| Criterion {
            id: format!("T-{}", index + 1),
            text: text.into(),
            verification: Cell { code, ..Cell::default() },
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

/// The items of a list at any depth, each on one line and without its box. A fenced example holds none.
fn bullets(section: &str) -> Vec<String> {
    let (mut bullets, mut is_fenced) = (Vec::<String>::new(), false);
    for line in section.lines() {
        is_fenced ^= markdown::is_fence(line);
        let (mark, item) = line.trim_start().split_once([' ', '\t']).unwrap_or_default();
        let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
        if !is_fenced && (is_number || matches!(mark, "-" | "*" | "+")) {
            let unboxed = ["[ ] ", "[x] ", "[X] "].iter().find_map(|mark| item.strip_prefix(mark));
            bullets.push(unboxed.unwrap_or(item).into());
        } else if let Some(bullet) = bullets.last_mut() {
            let splits_check = line.starts_with("Verify: `") || bullet.ends_with("Verify:") && line.starts_with('`');
            if line.starts_with([' ', '\t']) || splits_check && !is_fenced {
                bullet.extend([" ", line.trim()]);
            }
        }
    }
    bullets
}

/// What a bullet promises, and the commands after its `Verify:`. Code after other words, such as expected output, is not run.
fn check_in(bullet: &str) -> Option<(&str, Vec<String>)> {
    let is_odd = |text: &str| !text.matches('`').count().is_multiple_of(2);
    let is_label = |&start: &usize| {
        let (before, label) = bullet.split_at(start);
        let Some(after) = label["verify".len()..].trim_start_matches('*').strip_prefix(':') else { return false };
        // In lowercase it is also an ordinary word.
        let stands_alone = before.ends_with(". ") && after.trim_start().starts_with('`');
        (label.starts_with('V') || stands_alone) && (!is_odd(before) || is_odd(bullet))
    };
    let labels: Vec<usize> =
        bullet.to_ascii_lowercase().match_indices("verify").map(|(start, _)| start).filter(is_label).collect();
    let mut commands = vec![];
    for (index, &start) in labels.iter().enumerate() {
        let rest = &bullet[start..labels.get(index + 1).copied().unwrap_or(bullet.len())];
        let joins =
            |gap: &&str| matches!(gap.trim_matches([' ', ',']), "and" | "then" | "and then" | "&&") || *gap == ", ";
        let joined = rest.split('`').step_by(2).skip(1).take_while(joins).count();
        commands.extend(markdown::code_spans(rest).into_iter().take(1 + joined));
    }
    (!commands.is_empty()).then(|| (bullet[..labels[0]].trim_end_matches(['*', ' ']), commands))
}
