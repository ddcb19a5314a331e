//! What happens around an edit: sensors, ownership and progress. They inform; the edit stands.

use super::sensors::{self, Hit};
use super::session::Session;
use super::{Turn, briefing, continuity, owners};
use crate::adapter::wire::FileEdit;
use crate::project::ledger::{Status, Task};
use crate::project::progress::{MISSING, OBSERVED, Progress, UNKNOWN};
use crate::project::trace::Anchors;
use crate::project::{Found, source};
use crate::support::{disk, text};
use anyhow::Result;
use serde_json::json;

const SHOWN: usize = 8;

struct Edited<'a> {
    /// Relative to the project.
    path: String,
    edit: &'a FileEdit,
}

fn inside<'a>(turn: &Turn, edits: &'a [FileEdit]) -> Vec<Edited<'a>> {
    let place = |edit: &'a FileEdit| {
        let path = turn.project.relative(&turn.directory.join(&edit.path))?;
        let is_ours = !path.contains('/')
            || matches!(Found::from(turn.project.root.join(&path).parent()?), Some(Found::Inside(root)) if root == turn.project.root);
        is_ours.then_some(Edited { path, edit })
    };
    edits.iter().filter_map(place).collect()
}

fn content(turn: &Turn, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&turn.project.bytes(path, sensors::SIZE_LIMIT).ok()??).into())
}

fn scan(turn: &Turn, path: &str, added: &str, removed: &str) -> Vec<Hit> {
    let is_own = |package: &str| {
        ["", "src/"]
            .iter()
            .any(|base| ["", ".py"].iter().any(|ending| turn.project.exists(&format!("{base}{package}{ending}"))))
    };
    [sensors::scan(path, added, removed), sensors::own_module_patches(path, added, removed, is_own)]
        .into_iter()
        .flatten()
        .collect()
}

/// Hits on lines that read alike are told apart by how many such lines come before.
fn is_new_hit(session: &mut Session, path: &str, hit: &Hit, file: &str, position: usize) -> bool {
    let earlier = file[..position].lines().filter(|line| line.trim() == hit.line.trim()).count();
    session.is_new((path, hit.tag, hit.line.trim(), earlier))
}

/// A file that is about to be written whole: what it already holds is not news afterwards.
pub fn before(turn: &Turn, edits: &[FileEdit], session: &mut Session) -> Result<()> {
    for Edited { path, edit } in inside(turn, edits).iter().filter(|edited| edited.edit.removed.is_none()) {
        let old = content(turn, path).unwrap_or_default();
        for hit in scan(turn, path, &old, "") {
            is_new_hit(session, path, &hit, &old, hit.start);
        }
        if let Some(hit) = sensors::weakened_test(path, &edit.added, &old) {
            session.owed.extend(remark(&[format!("[{}] {path}: {}", hit.tag, hit.reason)]));
        }
    }
    Ok(())
}

pub fn after(turn: &Turn, edits: &[FileEdit], session: &mut Session) -> Result<()> {
    let (edited, task) = (inside(turn, edits), session.task.clone());
    let (mut hits, mut lines) = (vec![], vec![]);
    for Edited { path, edit } in &edited {
        if disk::is_under(path, ".ultra") {
            continuity::watch_note(&turn.project, session);
            owners::distrust(turn);
            continue;
        }
        let found = scan(turn, path, &edit.added, edit.removed.as_deref().unwrap_or_default());
        let file = (!found.is_empty() && edit.removed.is_some()).then(|| content(turn, path)).flatten();
        let file = file.as_deref().unwrap_or(&edit.added);
        for hit in found.into_iter().take(200) {
            let position = file.find(&edit.added).map(|start| start + hit.start).or_else(|| file.find(&hit.line));
            let at = position.unwrap_or_default();
            if !sensors::is_excused(path, &hit, file, at) && is_new_hit(session, path, &hit, file, at) {
                let number = position.map(|position| format!(":{}", file[..position].matches('\n').count() + 1));
                lines.push(format!("[{}] {path}{}: {}", hit.tag, number.unwrap_or_default(), hit.reason));
                hits.push((path, hit));
            }
        }
        if session.edited.insert(path.clone()) && session.has_other_tasks {
            session.owed.extend(owners::note(turn, path, task.as_ref().map(|task| &*task.id), session.edited.len()));
        }
    }
    session.owed.extend(remark(&lines));
    if !edited.is_empty() {
        briefing::count_edit(session);
    }
    // A task that is merely next in line gets no credit.
    match task.filter(|task| task.status == Status::InProgress && !edited.is_empty()) {
        Some(task) => record_progress(turn, &task, &edited, &hits, &lines, session),
        None => Ok(()),
    }
}

fn remark(lines: &[String]) -> Option<String> {
    let more = if lines.len() > SHOWN { format!("\nand {} more", lines.len() - SHOWN) } else { String::new() };
    (!lines.is_empty()).then(|| {
        format!(
            "ubp noticed in this edit, which stands (mend it, or tell the owner why it is right):\n{}{more}",
            lines[..lines.len().min(SHOWN)].join("\n")
        )
    })
}

fn record_progress(
    turn: &Turn,
    task: &Task,
    edited: &[Edited],
    hits: &[(&String, Hit)],
    lines: &[String],
    session: &mut Session,
) -> Result<()> {
    let specs: Vec<u64> = task
        .trace_to
        .iter()
        .filter_map(|reference| crate::project::trace::split(reference))
        .map(|(path, _)| turn.project.stamp(&path))
        .collect();
    let trace_is_news = session.is_new((&task.id, &task.trace_to, specs));
    let (before, after) = Progress::update(&turn.project, &task.id, |progress| {
        if trace_is_news || progress.get("spec_trace") == UNKNOWN {
            progress.set("spec_trace", if Anchors::new(&turn.project).traces(task) { OBSERVED } else { MISSING });
        }
        edited.iter().for_each(|edited| observe(progress, edited));
        for ((file, hit), line) in hits.iter().zip(lines) {
            progress.advisories.push(json!({"at": text::now(), "file": file, "msg": text::clip(line, 240)}));
            match hit.tag {
                sensors::DEFAULT_OFF => progress.set("feature_flags_audit", MISSING),
                sensors::INTERNAL_MOCK if sensors::names_storage(&hit.line) => {
                    progress.set("persistence_real", MISSING)
                }
                _ => {}
            }
        }
    })?;
    let known = before.dimensions_in(MISSING);
    let opened: Vec<&str> =
        after.dimensions_in(MISSING).into_iter().filter(|dimension| !known.contains(dimension)).collect();
    session.owed.extend(
        (!opened.is_empty()).then(|| format!("ubp: task {} now lacks evidence for {}.", task.id, opened.join(", "))),
    );
    Ok(())
}

fn observe(progress: &mut Progress, Edited { path, edit }: &Edited) {
    progress.touch(path);
    if source::language(path).is_none() || disk::is_under(path, ".ultra") {
        return;
    }
    let mut advance = |dimension, from: &[&str], to| {
        if from.contains(&progress.get(dimension)) {
            progress.set(dimension, to);
        }
    };
    // A run from before this edit says nothing about the code as it is now.
    advance("tests_passed", &[OBSERVED], UNKNOWN);
    if source::is_test(path) || edit.added.contains("#[test]") || edit.added.contains("::test]") {
        if !edit.added.trim().is_empty() {
            advance("tests_written", &[UNKNOWN, MISSING], OBSERVED);
        }
        if sensors::uses_real_store(&edit.added) {
            advance("persistence_real", &[UNKNOWN, MISSING], OBSERVED);
        }
        if sensors::uses_entry_point(&edit.added) {
            advance("vertical_slice", &[UNKNOWN, MISSING], OBSERVED);
        }
    } else {
        // Scanning backwards finds what the edit took out.
        let taken_out = sensors::scan(path, edit.removed.as_deref().unwrap_or_default(), &edit.added);
        let is_switched_on = taken_out.iter().any(|hit| hit.tag == sensors::DEFAULT_OFF);
        advance("feature_flags_audit", if is_switched_on { &[UNKNOWN, MISSING] } else { &[UNKNOWN] }, OBSERVED);
    }
}
