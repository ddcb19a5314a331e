//! What we ask of Git. It runs in process; the `git` program is used only for patches and sparse checkouts.

mod status;

pub use status::{Difference, Differences, Extent};

use crate::support::disk;
use anyhow::{Context, Result, ensure};
use gix::ObjectId;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How far back a search through history goes.
const HISTORY_LIMIT: usize = 5_000;

pub struct Git {
    pub repository: gix::Repository,
    /// The top of the worktree.
    pub top: PathBuf,
    /// From there to where the repository was opened, ending in `/` unless empty.
    pub prefix: String,
}

#[derive(serde::Serialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    pub seconds: i64,
}

impl Git {
    pub fn open(directory: &Path) -> Option<Git> {
        Git::open_with(directory, |existing| gix::discover(existing).ok())
    }

    /// For refs and commits only. It skips the user's settings, which makes it quicker.
    pub fn open_history(directory: &Path) -> Option<Git> {
        Git::open_with(directory, |existing| gix::open_opts(top_above(existing)?, gix::open::Options::isolated()).ok())
    }

    fn open_with(directory: &Path, open: impl FnOnce(&Path) -> Option<gix::Repository>) -> Option<Git> {
        let directory = disk::resolve(directory);
        let repository = open(directory.ancestors().find(|existing| existing.is_dir())?)?;
        let top = disk::resolve(&std::path::absolute(repository.workdir()?).ok()?);
        let prefix = disk::relative(&directory, &top)
            .filter(|prefix| !prefix.is_empty())
            .map(|prefix| prefix + "/")
            .unwrap_or_default();
        Some(Git { repository, top, prefix })
    }

    pub fn require(directory: &Path) -> Result<Git> {
        Git::open(directory)
            .with_context(|| format!("{} is not in a Git repository; run `git init` there", directory.display()))
    }

    /// Moving a ref is logged under a name, and the user may have set none.
    pub fn for_writing(mut self) -> Result<Git> {
        let fallback = ["gitoxide.committer.nameFallback=ubp", "gitoxide.committer.emailFallback=ubp@localhost"];
        self.repository = gix::open_opts(&self.top, gix::open::Options::default().config_overrides(fallback))?;
        Ok(self)
    }

    pub fn branch(&self) -> Option<String> {
        Some(self.repository.head_name().ok()??.shorten().to_string())
    }

    pub fn head(&self) -> Option<ObjectId> {
        let head = self.repository.head().ok()?;
        // Peeling reads the object, and a branch never needs it.
        let is_branch = head.referent_name().is_some_and(|name| name.as_bstr().starts_with(b"refs/heads/"));
        Some(if is_branch { head.id()? } else { head.into_peeled_id().ok()? }.detach())
    }

    pub fn require_head(&self) -> Result<ObjectId> {
        self.head().context("the repository has no commit yet; make the first one")
    }

    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        let id = self.repository.rev_parse_single(&*format!("{revision}^{{commit}}")).ok();
        Ok(id.with_context(|| format!("`{revision}` is not a commit of this repository"))?.detach())
    }

    pub fn empty_tree(&self) -> ObjectId {
        ObjectId::empty_tree(self.repository.object_hash())
    }

    /// HEAD and its first parents.
    fn history(&self) -> impl Iterator<Item = gix::Commit<'_>> {
        // Unlike `successors`, this reads no commit before it is asked for.
        let mut next = self.head();
        let commits = std::iter::from_fn(move || {
            let commit = self.repository.find_commit(next?).ok()?;
            next = commit.parent_ids().next().map(gix::Id::detach);
            Some(commit)
        });
        commits.take(HISTORY_LIMIT)
    }

    pub fn recent_commits(&self, count: usize) -> Vec<Commit> {
        self.history().take(count).map(|commit| summary(&commit)).collect()
    }

    /// The last commit that changed `path`, within `depth` commits. Paths here start at the top.
    pub fn last_commit_of(&self, path: &str, depth: usize) -> Option<Commit> {
        let wanted = self.entry(self.head()?, path)?;
        let (index, oldest) = self
            .history()
            .take(depth)
            .take_while(|commit| self.entry(commit.id, path) == Some(wanted))
            .enumerate()
            .last()?;
        (index + 1 < depth).then(|| summary(&oldest))
    }

    /// The last commit without `path`, or the empty tree: what work that began with that file started from.
    /// If one of `starts` comes earlier in the history, it is that.
    pub fn base_before(&self, path: &str, mut starts: HashSet<ObjectId>) -> ObjectId {
        let mut history = self.history().map(|commit| commit.id);
        let is_before = |commit: &ObjectId| {
            starts.remove(commit);
            self.entry(*commit, path).is_none()
        };
        let Some(mut base) = history.find(is_before) else { return self.empty_tree() };
        while let Some(commit) = history.next().filter(|_| !starts.is_empty()) {
            if starts.remove(&commit) {
                base = commit;
            }
        }
        base
    }

    /// `revision` is a commit or the empty tree.
    fn tree_id(&self, revision: ObjectId) -> Result<ObjectId> {
        Ok(if revision.is_empty_tree() { revision } else { self.repository.find_commit(revision)?.tree_id()?.detach() })
    }

    fn entry(&self, revision: ObjectId, path: &str) -> Option<ObjectId> {
        let tree = self.repository.find_tree(self.tree_id(revision).ok()?).ok()?;
        Some(tree.lookup_entry_by_path(path).ok()??.object_id())
    }

    pub fn blob(&self, revision: ObjectId, path: &str) -> Option<Vec<u8>> {
        Some(self.repository.find_blob(self.entry(revision, path)?).ok()?.take_data())
    }

    /// Those of `paths`, relative to the prefix, that are ignored and not tracked.
    pub fn ignored(&self, paths: Vec<String>) -> Result<Vec<String>> {
        let index = self.repository.index_or_empty()?;
        let mut rules = self.repository.excludes(&index, None, Default::default())?;
        let is_ignored = |path: &String| {
            let path = format!("{}{path}", self.prefix);
            index.entry_by_path(path.as_str().into()).is_none()
                && rules.at_path(&path, None).is_ok_and(|entry| entry.is_excluded())
        };
        Ok(paths.into_iter().filter(is_ignored).collect())
    }

    /// The `git` program, started at the top and taking no lock that it can do without.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.top).args(arguments).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
        command
    }

    /// The paths that differ between the ends of a range of commits.
    pub fn changed_in(&self, range: &str) -> Result<Vec<String>> {
        listed_by(&mut self.patch_command(&["--name-only", "-z", range]))
    }

    /// A patch that does not depend on the user's diff settings.
    pub fn patch_command(&self, arguments: &[&str]) -> Command {
        let neutral = [
            "diff",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--no-renames",
            "-U3",
            "--src-prefix=a/",
            "--dst-prefix=b/",
        ];
        self.command(&[&neutral, arguments].concat())
    }
}

/// The nearest directory with a `.git`, found without opening anything.
pub fn top_above(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|directory| directory.join(".git").exists())
}

pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run `git`; install it and put it on PATH")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

/// The output of a command that was given `-z`.
fn listed_by(command: &mut Command) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&output_of(command)?).split_terminator('\0').map(Into::into).collect())
}

fn summary(commit: &gix::Commit) -> Commit {
    let subject = commit.message().map(|message| message.summary().to_string()).unwrap_or_default();
    Commit {
        id: commit.id.to_hex_with_len(7).to_string(),
        subject: crate::support::text::clip(&subject, 80),
        seconds: commit.time().map_or(0, |time| time.seconds),
    }
}
