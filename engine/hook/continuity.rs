//! Carrying work across compactions and sessions.

use super::Turn;
use super::session::Session;
use crate::project::context::TaskContext;
use crate::project::git::{Difference, Git};
use crate::project::ledger::Status;
use crate::project::markdown::Document;
use crate::project::progress::{self, Progress};
use crate::project::{Project, trail};
use crate::support::{disk, text};
use anyhow::Result;
use std::time::{Duration, SystemTime};

const SNAPSHOT: &str = ".ultra/.runtime/compact-snapshot.md";
const SNAPSHOT_LIFETIME: Duration = Duration::from_secs(3600);
/// File times come from a coarser clock than ours.
const CLOCK_SLACK: f64 = 0.02;

fn context_of(project: &Project, session: &Session) -> Option<TaskContext> {
    TaskContext::read(project, session.task.as_ref()?).ok()?
}

pub fn save_snapshot(project: &Project, session: &Session) -> Result<()> {
    let (git, context) = (Git::open(&project.root), context_of(project, session));
    let or_none = |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("_(none)_".into());
    let line = |(path, kind): (&String, &Difference)| {
        let mark = match kind {
            Difference::Staged => "M ",
            Difference::Deleted => " D",
            Difference::Untracked | Difference::Ignored => "??",
            Difference::Unstaged => " M",
        };
        format!("{mark} {path}\n")
    };
    let worktree = git
        .as_ref()
        .and_then(|git| git.status().ok())
        .map_or("unavailable\n".into(), |status| status.iter().take(200).map(line).collect::<String>());
    let snapshot = format!(
        "# Ultra Compact Snapshot\n\nGenerated: {}\nHEAD: {}\nTask: {}\n\n## Acceptance Criteria\n\n{}\n\n## Resume Note\n\n{}\n\n## Worktree\n\n```\n{worktree}```\n",
        text::now(),
        git.and_then(|git| git.head()).map_or("unavailable".into(), |head| head.to_string()),
        session.task.as_ref().map_or("none", |task| &task.id),
        or_none(context.as_ref().map(TaskContext::acceptance)),
        or_none(context.as_ref().and_then(TaskContext::resume_note)),
    );
    project.write(SNAPSHOT, snapshot)
}

/// The uncommitted files from a recent snapshot. The rest of it is read afresh from the canonical files.
pub fn snapshot_summary(project: &Project) -> Option<String> {
    (disk::age(&project.root.join(SNAPSHOT).metadata().ok()?) < SNAPSHOT_LIFETIME).then_some(())?;
    let worktree = Document::new(project.text(SNAPSHOT).ok()??).section(&["Worktree"]);
    let files: Vec<&str> = worktree
        .lines()
        .filter(|line| !line.starts_with("```") && *line != "unavailable")
        .filter_map(|line| line.get(3..))
        .collect();
    (!files.is_empty()).then(|| format!("Uncommitted at compaction: {} (all in {SNAPSHOT})", text::some_of(&files, 10)))
}

/// Starts a new stretch of work if the Resume Note is not the one that was last seen.
pub fn watch_note(project: &Project, session: &mut Session) {
    let note = text::fingerprint(context_of(project, session).and_then(|context| context.resume_note()));
    match session.note_before_work {
        Some((seen, _)) if seen == note => {}
        Some(_) => {
            (session.note_before_work, session.was_reminded) =
                (Some((note, disk::seconds_since_epoch(SystemTime::now()) + CLOCK_SLACK)), false)
        }
        None => session.note_before_work = Some((note, session.started)),
    }
}

/// Writes the trail, and returns the reminder if one is due.
pub fn at_stop(turn: &Turn, session: &mut Session, is_repeated: bool) -> Result<Option<String>> {
    let project = &turn.project;
    watch_note(project, session);
    let git = Git::open(&project.root);
    let dirty = git.iter().flat_map(|git| {
        git.status().unwrap_or_default().into_keys().filter_map(|path| Some(path.strip_prefix(&git.prefix)?.to_owned()))
    });
    let task = session.task.as_ref().filter(|task| task.status == Status::InProgress);
    let candidates: std::collections::BTreeSet<String> = dirty.chain(session.edited.iter().cloned()).collect();
    let changed_since = |since: f64| {
        let modified = |path: &&String| {
            project
                .root
                .join(path)
                .symlink_metadata()
                .and_then(|metadata| metadata.modified())
                .map(disk::seconds_since_epoch)
        };
        let was_edited = |path: &&String| session.edited.contains(*path) && since <= session.started;
        candidates
            .iter()
            .filter(|path| !disk::is_under(path, ".ultra"))
            .filter(|path| was_edited(path) || modified(path).is_ok_and(|time| time >= since - CLOCK_SLACK))
            .collect::<Vec<_>>()
    };
    let files = changed_since(session.started);
    if files.is_empty() {
        return Ok(None);
    }
    let detail = match (task.map(|task| Progress::read(project, &task.id)), &git) {
        (Some(progress), _) => format!(
            "{} advisories; {} of 6 dimensions observed",
            progress.advisories.len(),
            progress.dimensions_in(progress::OBSERVED).len()
        ),
        (None, Some(git)) => {
            let last = git
                .recent_commits(1)
                .pop()
                .map_or("none".into(), |commit| format!("{} {}", commit.id, text::clip(&commit.subject, 60)));
            format!("branch:{}; last commit: {last}", git.branch().unwrap_or_default())
        }
        (None, None) => "no repository".into(),
    };
    trail::record(
        project,
        task.map(|task| &*task.id),
        &turn.event.session,
        &format!("{} file(s): {}; {detail}", files.len(), text::some_of(&files, 3)),
    )?;

    let unnoted = changed_since(session.note_before_work.map_or(session.started, |(_, since)| since));
    let Some(task) =
        task.filter(|_| !unnoted.is_empty() && !is_repeated && !session.was_reminded && turn.event.agent.is_none())
    else {
        return Ok(None);
    };
    let reminder = format!(
        "ubp: work on task {} changed ({}), but its Resume Note did not. Record where to continue with `ubp task note \"...\"`, then stop. This is said once.",
        task.id,
        text::some_of(&unnoted, 5),
    );
    session.was_reminded = true;
    Ok(Some(reminder))
}
