//! The index of the completed tasks of ended Changes, which is built again only when a Change ends.
//!
//! It is a hash table in a file, so that a lookup costs the same whatever the history: a stamp, where each bucket
//! starts, and the buckets. Each line of a bucket has a task with one of its paths.

use super::row::{self, Row};
use crate::store::change::{Change, State};
use crate::store::task::Status;
use crate::store::{Project, history};
use crate::support::{disk, text};
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

const BUCKETS: usize = 512;
/// The width of a number in the header.
const WORD: usize = size_of::<u64>();
/// Every glob lies under this key.
const GLOBS: &str = "*";

/// The lines of the tasks that own `file`, the latest first.
pub fn search(project: &Project, path: &Path, file: &str) -> Vec<String> {
    let stamp = text::fingerprint([State::Archive, State::Abandoned].map(|state| project.stamp(&state.directory())));
    let mut lines = File::open(path).ok().and_then(|index| look_up(index, stamp, file)).unwrap_or_else(|| {
        let index = build(project, stamp);
        // Without a writable state, the next call builds it again.
        let _ = disk::write_atomic(path, &index);
        look_up(Cursor::new(index), stamp, file).unwrap_or_default()
    });
    lines.sort_by(|left, right| right.cmp(left));
    lines.dedup_by(|left, right| left.split('\t').next() == right.split('\t').next());
    lines
}

fn bucket(key: &str) -> usize {
    text::fingerprint(key) as usize % BUCKETS
}

/// None if the index is out of date.
fn look_up(mut index: impl Read + Seek, stamp: u64, file: &str) -> Option<Vec<String>> {
    let mut header = [0; (BUCKETS + 2) * WORD];
    index.read_exact(&mut header).ok()?;
    let numbers: Vec<u64> = header.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes)).collect();
    let (_, starts) = numbers.split_first().filter(|(written, _)| **written == stamp)?;
    let directories = file.match_indices('/').map(|(end, _)| &file[..end]);
    let mut found = vec![];
    for number in directories.chain([file, GLOBS]).map(bucket).filter(|&number| starts[number] < starts[number + 1]) {
        let mut lines = String::new();
        index.seek(SeekFrom::Start(starts[number])).ok()?;
        index.by_ref().take(starts[number + 1] - starts[number]).read_to_string(&mut lines).ok()?;
        found.extend(lines.lines().filter(|line| Row::parse(line).is_some_and(|row| row.owns(file))).map(String::from));
    }
    Some(found)
}

fn build(project: &Project, stamp: u64) -> Vec<u8> {
    let active = Change::in_state(project, State::Active);
    let mut buckets = vec![String::new(); BUCKETS];
    for (position, task) in history::all_tasks(project).unwrap_or_default().iter().enumerate() {
        if task.status != Status::Completed || active.iter().any(|change| task.change_id.as_ref() == Some(&change.id)) {
            continue;
        }
        for listed in row::files_of(project, task) {
            // The first field orders the tasks.
            buckets[bucket(if listed.contains('*') { GLOBS } else { &listed })] +=
                &row::line(task, &format!("{position:09}"), &listed, "");
        }
    }
    let mut index = stamp.to_le_bytes().to_vec();
    let mut start = (BUCKETS + 2) * WORD;
    for length in buckets.iter().map(String::len).chain([0]) {
        index.extend((start as u64).to_le_bytes());
        start += length;
    }
    index.extend(buckets.concat().into_bytes());
    index
}
