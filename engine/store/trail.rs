//! Trails: one line per session, for each task and for work outside any task. Git ignores them.

use super::project::Project;
use super::task::Task;
use crate::support::text;
use anyhow::Result;

const DIRECTORY: &str = ".ultra/.runtime/trails";
const LENGTH_LIMIT: usize = 100;
const NO_TASK: &str = "_no-task";

/// Puts `summary` at the top, in place of this session's earlier line.
pub fn record(project: &Project, task: Option<&Task>, session: &str, summary: &str) -> Result<()> {
    let path = format!("{DIRECTORY}/{}.md", task.map_or(NO_TASK.into(), |task| task.unique_stem().replace('/', "+")));
    // Hosts' ids often share their first characters, so the tag comes from a hash.
    let tag = format!("[sid:{}]", &text::sha256(session)[..8]);
    let _lock = project.lock()?;
    let earlier = project.text(&path).ok().flatten().unwrap_or_default();
    let line = format!("- {}Z {tag} {}", &text::now()[..16], text::one_line(summary));
    let lines: Vec<&str> =
        [&*line].into_iter().chain(earlier.lines().filter(|line| !line.contains(&tag))).take(LENGTH_LIMIT).collect();
    project.write(&path, lines.join("\n") + "\n")
}

pub struct Entry {
    pub time: String,
    pub task: Option<String>,
    pub summary: String,
}

/// The newest entries of all trails.
pub fn recent(project: &Project, count: usize) -> Vec<Entry> {
    let mut entries = vec![];
    for name in project.list(DIRECTORY) {
        let task = name.strip_suffix(".md").filter(|stem| *stem != NO_TASK);
        let content = project.text(&format!("{DIRECTORY}/{name}")).ok().flatten().unwrap_or_default();
        entries.extend(content.lines().filter_map(|line| {
            let (time, rest) = line.strip_prefix("- ")?.split_once(' ')?;
            Some(Entry {
                time: time.into(),
                task: task.map(|stem| stem.replace('+', "/")),
                summary: rest.split_once("] ")?.1.into(),
            })
        }));
    }
    entries.sort_by(|left, right| right.time.cmp(&left.time));
    entries.truncate(count);
    entries
}
