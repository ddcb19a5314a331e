//! Which other tasks a file belongs to.
//!
//! Reading the ledger and every context on each first edit would grow with the project, so what they say is indexed
//! in user state. The index starts with a stamp of the ledger and the number of unfinished tasks, and has a line for
//! each task.

use super::Turn;
use crate::project::context::TaskContext;
use crate::project::ledger::{self, Ledger, Status};
use crate::project::progress::{self, Progress};
use crate::project::{Project, intent, trace};
use crate::support::{disk, text};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;

const SHOWN: usize = 3;
/// Only a context's own stamp shows that it was written in place, with no hook to see it. One call looks at this many,
/// and with more unfinished tasks they take turns.
const STAMPS_PER_CALL: usize = 128;
/// In place of the context's stamp, for a task whose files no longer change.
const FINISHED: &str = "-";

/// One line of the index, with tabs between the fields.
struct Row<'a> {
    context_stamp: &'a str,
    context: &'a str,
    /// Separated by NULs.
    files: &'a str,
    id: &'a str,
    /// A stamp of all that `files` was read from.
    sources: &'a str,
    label: &'a str,
}

impl Row<'_> {
    fn parse(line: &str) -> Option<Row<'_>> {
        let mut fields = line.splitn(6, '\t');
        let mut next = || fields.next();
        Some(Row {
            context_stamp: next()?,
            context: next()?,
            files: next()?,
            id: next()?,
            sources: next()?,
            label: next()?.trim_end(),
        })
    }

    fn line(&self) -> String {
        [self.context_stamp, self.context, self.files, self.id, self.sources, self.label].map(field).join("\t") + "\n"
    }

    fn describe(&self, project: &Project) -> String {
        let bullets = TaskContext::at(project, self.context).ok().flatten().map(|context| context.bullets());
        let criteria =
            bullets.iter().flatten().take(2).map(|criterion| format!("\n  - {}", text::clip(criterion, 140)));
        format!("\n- {} {}{}", self.id, self.label, criteria.collect::<String>())
    }
}

fn field(text: &str) -> String {
    text.replace(['\t', '\n'], " ")
}

/// A note naming the tasks other than `current` that own `file`. `call` counts up through a session.
pub fn note(turn: &Turn, file: &str, current: Option<&str>, call: usize) -> Option<String> {
    let (project, path, current) = (&turn.project, index_path(turn), current.map(field));
    let owns = |row: &Row| {
        Some(row.id) != current.as_deref() && row.files.split_terminator('\0').any(|listed| trace::covers(listed, file))
    };
    let lines = File::open(&path).ok().and_then(|index| search(project, index, call, owns)).unwrap_or_else(|| {
        let index = build(project, &disk::read_text(&path).ok().flatten().unwrap_or_default());
        // Without a writable state, the next call builds it again.
        let _ = disk::write_atomic(&path, index.as_bytes());
        index.lines().filter(|line| Row::parse(line).is_some_and(|row| owns(&row))).map(Into::into).collect()
    });
    // Later tasks first, since the newest owner says most about the file.
    let owners = lines.iter().rev().take(SHOWN).filter_map(|line| Some(Row::parse(line)?.describe(project)));
    let owners: String = owners.collect();
    (!owners.is_empty()).then(|| format!("ubp: {file} also belongs to another task; keep its criteria true:{owners}"))
}

/// For after an edit under `.ultra/`, which may be to a finished task's context. It spoils the ledger's stamp.
pub fn distrust(turn: &Turn) {
    let _ = File::options().write(true).open(index_path(turn)).and_then(|mut index| index.write_all(b"?"));
}

fn index_path(turn: &Turn) -> PathBuf {
    super::session::directory(&turn.environment.state)
        .join(format!("owners-{:016x}", text::fingerprint(&turn.project.root)))
}

fn ledger_stamp(project: &Project) -> String {
    text::fingerprint([ledger::PATH, ".ultra/contexts", ".ultra/changes/active"].map(|path| project.stamp(path)))
        .to_string()
}

/// The lines of the wanted rows; none if the index is out of date.
fn search(project: &Project, index: File, call: usize, is_wanted: impl Fn(&Row) -> bool) -> Option<Vec<String>> {
    let (mut index, mut line) = (BufReader::with_capacity(1 << 14, index.take(disk::FILE_LIMIT)), String::new());
    index.read_line(&mut line).ok()?;
    let (_, unfinished) = line.trim_end().split_once(' ').filter(|(stamp, _)| *stamp == ledger_stamp(project))?;
    let turns = unfinished.parse::<usize>().ok()?.div_ceil(STAMPS_PER_CALL).max(1);
    let (mut stamp, mut wanted) = (project.stamper(), vec![]);
    for position in call.. {
        line.clear();
        if index.read_line(&mut line).ok()? == 0 {
            break;
        }
        let row = Row::parse(&line)?;
        let is_wanted = is_wanted(&row);
        let is_due = row.context_stamp != FINISHED && (is_wanted || position.is_multiple_of(turns));
        if is_due && row.context_stamp.parse() != Ok(stamp(row.context)) {
            return None;
        }
        wanted.extend(is_wanted.then(|| line.clone()));
    }
    Some(wanted)
}

/// A current index, which reads only the files that changed since the `earlier` one.
fn build(project: &Project, earlier: &str) -> String {
    let known: HashMap<&str, &str> =
        earlier.lines().filter_map(Row::parse).map(|row| (row.sources, row.files)).collect();
    let (ledger_stamp, active) = (ledger_stamp(project), intent::active_ids(project));
    let (mut rows, mut unfinished) = (String::new(), 0);
    let (mut stamp_context, mut stamp_progress) = (project.stamper(), project.stamper());
    // What is wrong with the ledger is reported with the briefing.
    for task in &Ledger::read(project).unwrap_or_default().tasks {
        let is_finished = task.status == Status::Completed;
        if !is_finished && !task.change_id.as_ref().is_some_and(|id| active.contains(id)) {
            continue;
        }
        let context = task.context_file.as_deref().unwrap_or_default();
        let stamp = stamp_context(context);
        let sources = text::fingerprint((stamp, stamp_progress(&progress::path(&task.id)))).to_string();
        let read_files = || {
            let targets = TaskContext::read(project, task).ok().flatten().map(|context| context.target_files());
            [targets.unwrap_or_default(), Progress::read(project, &task.id).touched_files].concat().join("\0")
        };
        let row = Row {
            context_stamp: &if is_finished { FINISHED.into() } else { stamp.to_string() },
            context,
            files: &known.get(&*sources).map_or_else(read_files, |&files| files.into()),
            sources: &sources,
            id: &task.id,
            label: &format!("({}): {}", task.status.name(), text::clip(&task.title, 60)),
        };
        rows += &row.line();
        unfinished += usize::from(!is_finished);
    }
    format!("{ledger_stamp} {unfinished}\n{rows}")
}
