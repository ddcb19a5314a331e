//! Which other tasks a file belongs to.
//!
//! Reading every context on each first edit would grow with the ledger, so the target files are
//! indexed in user state, under a stamp of the ledger and of the contexts that can still change.

use super::Turn;
use crate::project::context::TaskContext;
use crate::project::ledger::{self, Ledger, Status, Task};
use crate::project::progress::Progress;
use crate::project::trace::{self, Link};
use crate::project::{Project, intent};
use crate::support::{disk, text};
use anyhow::Result;

const SHOWN: usize = 3;

/// A note naming the tasks other than `current` that own `file`.
pub fn note(turn: &Turn, file: &str, current: Option<&str>) -> Result<Option<String>> {
    let index = index(turn)?;
    let mut owners: Vec<Task> = vec![];
    // Later tasks first, since the newest owner says most about the file.
    for (listed, task) in
        index.lines().skip(2).collect::<Vec<_>>().iter().rev().filter_map(|line| line.split_once('\t'))
    {
        if owners.len() < SHOWN && listed.split('\0').any(|listed| trace::covers(listed, file)) {
            owners.extend(serde_json::from_str(task).ok().filter(|task: &Task| Some(&*task.id) != current));
        }
    }
    let describe = |task: &Task| {
        let criteria: Vec<String> = Link::new(&turn.project, task)
            .criteria
            .iter()
            .map(|criterion| format!("\n  - {}", text::clip(criterion, 140)))
            .collect();
        format!("\n- {} ({}): {}{}", task.id, task.status.name(), text::clip(&task.title, 60), criteria.concat())
    };
    Ok((!owners.is_empty()).then(|| {
        format!(
            "ubp: {file} also belongs to another task; keep its criteria true:{}",
            owners.iter().map(describe).collect::<String>()
        )
    }))
}

/// For after an edit under `.ultra/`, which may be to a context that the stamp does not cover.
pub fn forget(turn: &Turn) {
    let _ = std::fs::remove_file(index_path(turn));
}

fn index_path(turn: &Turn) -> std::path::PathBuf {
    turn.environment.state.cache().join(format!("sessions/owners-{:016x}", text::fingerprint(&turn.project.root)))
}

/// Line 1 is the stamp, line 2 the contexts that it covers, and then each task's files and row.
fn index(turn: &Turn) -> Result<String> {
    let project = &turn.project;
    let path = index_path(turn);
    let stored = disk::read_text(&path).ok().flatten().unwrap_or_default();
    let mut lines = stored.lines();
    if lines.next().zip(lines.next()).is_some_and(|(recorded, watched)| recorded == stamp(project, watched)) {
        return Ok(stored);
    }
    // What is wrong with the ledger is reported with the briefing.
    let (ledger, active) = (Ledger::read(project).unwrap_or_default(), intent::active_ids(project));
    let is_open = |task: &&Task| {
        task.status != Status::Completed && task.change_id.as_ref().is_some_and(|id| active.contains(id))
    };
    let watched = ledger
        .tasks
        .iter()
        .filter(is_open)
        .filter_map(|task| task.context_file.as_deref())
        .collect::<Vec<_>>()
        .join("\0")
        .replace('\n', "");
    let mut index = format!("{}\n{watched}\n", stamp(project, &watched));
    for task in ledger.tasks.iter().filter(|task| task.status == Status::Completed || is_open(task)) {
        let targets =
            TaskContext::read(project, task).ok().flatten().map(|context| context.target_files()).unwrap_or_default();
        let files = [targets, Progress::read(project, &task.id).touched_files].concat();
        if !files.is_empty() {
            index += &format!("{}\t{}\n", files.join("\0").replace(['\t', '\n'], " "), serde_json::to_string(task)?);
        }
    }
    // Without a writable state, the next call builds it again.
    let _ = disk::write_atomic(&path, index.as_bytes());
    Ok(index)
}

fn stamp(project: &Project, watched: &str) -> String {
    let paths =
        [ledger::PATH, ".ultra/contexts", ".ultra/changes/active"].into_iter().chain(watched.split_terminator('\0'));
    text::fingerprint(paths.map(|path| project.stamp(path)).collect::<Vec<_>>()).to_string()
}
