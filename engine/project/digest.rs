//! Identities of the work: the v1 digest that existing reports hold, and one that depends on content alone.

use super::context::TaskContext;
use super::git::{Difference, Differences, Git};
use super::intent::{self, Intent};
use super::ledger::Ledger;
use super::{Project, markdown};
use crate::support::{disk, text};
use anyhow::{Context, Result};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Mode;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

const SCHEMA: &str = "ultra-worktree-digest-v1";
/// Under `.ultra/`: what records the work, as against being part of it.
const RECORDS: [&str; 8] =
    ["test-report.json", "changes", "evidence", "reviews", ".runtime", "progress", "tasks.json", "contexts"];

#[derive(Serialize)]
pub struct Identities {
    #[serde(rename = "$schema")]
    schema: &'static str,
    pub change_id: Option<String>,
    pub intent_digest: Option<String>,
    #[serde(flatten)]
    pub worktree: Worktree,
    pub content_digest: String,
}

#[derive(Serialize)]
pub struct Worktree {
    pub head: String,
    pub dirty: bool,
    pub diff_digest: String,
    pub untracked_files: Vec<String>,
}

pub fn identities(project: &Project, change_id: Option<&str>, is_v2: bool) -> Result<Identities> {
    let git = Git::require(&project.root)?;
    let intent = change_id.map(|id| Intent::read(project, id)).transpose()?;
    let status = git.status()?;
    Ok(Identities {
        schema: SCHEMA,
        change_id: change_id.map(Into::into),
        intent_digest: intent.map(|intent| intent.digest()),
        worktree: worktree(&git, &status, is_v2)?,
        content_digest: content(project, &Ledger::read(project)?, &git, &status)?,
    })
}

/// The v1 digest. With `is_v2` it leaves out what 3.0 left out.
pub fn worktree(git: &Git, status: &Differences, is_v2: bool) -> Result<Worktree> {
    let commit = git.require_head()?;
    let head = commit.to_string();
    let states = intent::STATES.map(|state| format!(".ultra/changes/{state}"));
    let also = ["evidence", "reviews", ".runtime", "progress"]
        .into_iter()
        .filter(|_| is_v2)
        .map(|name| format!(".ultra/{name}"));
    let excluded: Vec<String> = states.into_iter().chain(also).chain([".ultra/test-report.json".into()]).collect();
    let is_included = |path: &&String| !excluded.iter().any(|place| disk::is_under(path, place));
    let differing: Vec<&String> = status.keys().filter(is_included).collect();
    let (untracked, tracked): (Vec<&String>, Vec<&String>) =
        differing.iter().partition(|path| status[**path] == Difference::Untracked);

    // Naming the few paths that differ spares Git a second scan of the whole tree.
    let is_in_head = |path: &&&String| git.blob(commit, path).is_some();
    let changed: Vec<&&String> = tracked.iter().chain(untracked.iter().filter(is_in_head)).collect();
    let pathspecs: Vec<String> = match changed.len() {
        0..200 => changed.iter().map(|path| format!(":(literal){path}")).collect(),
        _ => [".".into()].into_iter().chain(excluded.iter().map(|place| format!(":(exclude){place}"))).collect(),
    };
    let diff = match &pathspecs[..] {
        [] => vec![],
        _ => super::git::output_of(git.command(&["diff", "--binary", "--no-ext-diff", "HEAD", "--"]).args(&pathspecs))?,
    };

    let mut untracked_files: Vec<String> = untracked.into_iter().cloned().collect();
    untracked_files.sort_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
    let mut hasher = Sha256::new();
    [SCHEMA.as_bytes(), b"\0", head.as_bytes(), b"\0", &diff].iter().for_each(|part| hasher.update(part));
    for path in &untracked_files {
        hasher.update(format!("{path}\0"));
        // A dangling link or a nested repository counts by its name.
        let file = git.top.join(path);
        if file.is_file() {
            feed(&file, |chunk| hasher.update(chunk))?;
        }
        hasher.update(b"\0");
    }
    Ok(Worktree {
        head,
        dirty: !diff.is_empty() || !untracked_files.is_empty(),
        diff_digest: text::hex(&hasher.finalize()),
        untracked_files,
    })
}

fn feed(path: &Path, mut consume: impl FnMut(&[u8])) -> Result<()> {
    let mut read = || -> std::io::Result<()> {
        let (mut file, mut buffer) = (std::fs::File::open(path)?, [0; 1 << 16]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(()),
                length => consume(&buffer[..length]),
            }
        }
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The files, and what the tasks promise. Status, notes and ticked boxes are left out.
pub fn content(project: &Project, ledger: &Ledger, git: &Git, status: &Differences) -> Result<String> {
    let mut hasher = Sha256::new_with_prefix(files(git, status)?);
    for task in &ledger.tasks {
        hasher.update(serde_json::to_vec(&(
            &task.id,
            &task.title,
            &task.dependencies,
            &task.trace_to,
            &task.change_id,
        ))?);
        if let Some(context) = TaskContext::read(project, task)? {
            hasher.update(markdown::unticked(&context.acceptance()));
        }
    }
    Ok(text::hex(&hasher.finalize()))
}

/// The identity of the files as they are now.
pub fn files_now(git: &Git) -> Result<String> {
    files(git, &git.status()?)
}

/// Every file that is not ignored, as Git would store it: the same whether unstaged, staged or committed.
pub fn files(git: &Git, status: &Differences) -> Result<String> {
    let records = RECORDS.map(|name| format!("{}.ultra/{name}", git.prefix));
    let ultra = format!("{}.ultra/", git.prefix);
    let is_work = |path: &BStr| {
        !path.starts_with(ultra.as_bytes())
            || !path.contains_str(disk::TEMPORARY_PREFIX)
                && !records.iter().any(|record| disk::is_under(&path.to_str_lossy(), record))
    };
    let index = git.repository.index_or_empty()?;
    let mut fresh: BTreeMap<BString, Option<(Mode, ObjectId)>> = BTreeMap::new();
    let mut unstaged =
        status.iter().filter(|(path, kind)| **kind != Difference::Staged && is_work(path.as_str().into())).peekable();
    if unstaged.peek().is_some() {
        let (mut filters, _) = git.repository.filter_pipeline(None)?;
        for (path, _) in unstaged {
            fresh.insert(
                path.as_str().into(),
                stored_form(git, &mut filters, &index, path).with_context(|| format!("cannot read {path}"))?,
            );
        }
    }
    let unchanged = index
        .entries()
        .iter()
        .map(|entry| (entry.path(&index), (entry.mode, entry.id)))
        .filter(|(path, _)| is_work(path) && !fresh.contains_key(*path));
    let mut entries: Vec<(&BStr, (Mode, ObjectId))> =
        unchanged.chain(fresh.iter().filter_map(|(path, stored)| Some((path.as_bstr(), (*stored)?)))).collect();
    entries.sort_by_key(|(path, _)| *path);
    let mut hasher = Sha256::new_with_prefix("ubp-content-v1\0");
    for (path, (mode, id)) in entries {
        [path.as_bytes(), b"\0", &mode.bits().to_be_bytes(), id.as_bytes()].iter().for_each(|part| hasher.update(part));
    }
    Ok(text::hex(&hasher.finalize()))
}

/// The mode and object id that `git add` would give, without writing anything.
fn stored_form(
    git: &Git,
    filters: &mut gix::filter::Pipeline,
    index: &gix::index::State,
    path: &str,
) -> Result<Option<(Mode, ObjectId)>> {
    let file = git.top.join(path);
    let Some(metadata) = disk::optional(file.symlink_metadata())? else { return Ok(None) };
    let blob_id = |bytes: &[u8]| gix::objs::compute_hash(git.repository.object_hash(), gix::objs::Kind::Blob, bytes);
    if metadata.is_symlink() {
        return Ok(Some((Mode::SYMLINK, blob_id(file.read_link()?.as_os_str().as_encoded_bytes())?)));
    }
    if metadata.is_dir() {
        let Some(nested) = Git::open(&file).filter(|nested| nested.prefix.is_empty()) else { return Ok(None) };
        let status = nested.status()?;
        let clean_head = nested.head().filter(|_| status.is_empty());
        return Ok(Some((
            Mode::COMMIT,
            clean_head.map_or_else(|| anyhow::Ok(blob_id(files(&nested, &status)?.as_bytes())?), Ok)?,
        )));
    }
    let mode = match index.entry_by_path(path.into()) {
        Some(entry) if git.repository.config_snapshot().boolean("core.fileMode") == Some(false) => entry.mode,
        _ if cfg!(unix) && disk::is_executable(&file) => Mode::FILE_EXECUTABLE,
        _ => Mode::FILE,
    };
    let id = match filters.convert_to_git(std::fs::File::open(&file)?, path.as_ref(), index)? {
        gix::filter::plumbing::pipeline::convert::ToGitOutcome::Unchanged(_) => {
            let mut hasher = gix::hash::hasher(git.repository.object_hash());
            hasher.update(&gix::objs::encode::loose_header(gix::objs::Kind::Blob, metadata.len()));
            feed(&file, |chunk| hasher.update(chunk))?;
            hasher.try_finalize()?
        }
        mut converted => {
            let mut bytes = vec![];
            converted.read_to_end(&mut bytes)?;
            blob_id(&bytes)?
        }
    };
    Ok(Some((mode, id)))
}

/// Whether `git hash-object` no longer gives `hash` for a text file, however Git converts its line ends.
pub fn has_moved_on(project: &Project, path: &str, hash: &str) -> bool {
    let kind = if hash.len() > 40 { gix::hash::Kind::Sha256 } else { gix::hash::Kind::Sha1 };
    let gives = |text: &str| {
        gix::objs::compute_hash(kind, gix::objs::Kind::Blob, text.as_bytes())
            .is_ok_and(|id| id.to_string().starts_with(hash))
    };
    project.text(path).ok().flatten().is_some_and(|text| !gives(&text) && !gives(&text.replace("\r\n", "\n")))
}
