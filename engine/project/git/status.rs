//! What differs between a commit, the index and the worktree.

use super::{Git, listed_by};
use anyhow::Result;
use gix::ObjectId;
use gix::bstr::BStr;
use gix::index::{State as Index, entry::Mode};
use gix::status::index_worktree::{BuiltinSubmoduleStatus, Options};
use gix::status::plumbing::index_as_worktree::traits::{FastEq, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree_with_renames::{Entry, Recorder, Summary};
use gix::status::tree_index::TrackRenames;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// With fewer tracked files, starting more threads costs more than it saves.
const THREADS_PAY_FROM: usize = 2_000;

/// By path from the top of the worktree.
pub type Differences = BTreeMap<String, Difference>;

#[derive(Clone, Copy, PartialEq)]
pub enum Difference {
    /// Only the index differs from the commit.
    Staged,
    /// The file differs from the index.
    Unstaged,
    Deleted,
    Untracked,
    Ignored,
}

/// Which files a comparison looks at. Each takes in the ones before.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Tracked,
    Untracked,
    Ignored,
}

impl Git {
    /// What differs from HEAD, untracked files included.
    pub fn status(&self) -> Result<Differences> {
        self.differences(None, Extent::Untracked)
    }

    /// What differs from `base`, or from HEAD. A rename counts as both of its paths.
    pub fn differences(&self, base: Option<ObjectId>, extent: Extent) -> Result<Differences> {
        let index = self.repository.index_or_empty()?;
        let tree = match base.or_else(|| self.head()) {
            Some(base) => self.tree_id(base)?,
            None => self.repository.head_tree_id_or_empty()?.detach(),
        };
        if index.is_sparse() || self.repository.config_snapshot().boolean("core.sparseCheckout") == Some(true) {
            return self.in_sparse_checkout(tree, extent);
        }
        // As Git does, trust the index's own record of the tree that it would commit.
        if index.tree().is_some_and(|known| known.id == tree && known.num_entries.is_some()) {
            return self.unstaged(&index, extent);
        }
        std::thread::scope(|scope| {
            let (repository, index) = (self.repository.clone().into_sync(), &index);
            let staged = scope.spawn(move || staged(&repository.to_thread_local(), tree, index));
            let unstaged = self.unstaged(index, extent)?;
            let mut found = staged.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            found.extend(unstaged);
            Ok(found)
        })
    }

    fn unstaged(&self, index: &Index, extent: Extent) -> Result<Differences> {
        let each = gix::dir::walk::EmissionMode::Matching;
        // The walk is set here, so that a user's `status.showUntrackedFiles = no` hides nothing from us.
        let walk = self.repository.dirwalk_options()?.emit_untracked(each);
        let walk = walk.emit_ignored((extent == Extent::Ignored).then_some(each));
        let options = Options {
            dirwalk_options: (extent != Extent::Tracked).then_some(walk),
            thread_limit: (index.entries().len() < THREADS_PAY_FROM).then_some(1),
            ..Options::default()
        };
        let mut seen = Recorder::default();
        self.repository.index_worktree_status(
            index,
            [":/"],
            &mut seen,
            FastEq,
            Submodules::of(&self.repository, index)?,
            &mut gix::progress::Discard,
            &false.into(),
            options,
        )?;
        let described = |entry: &Entry<_, _>| Some((entry.destination_rela_path().to_string(), difference(entry)?));
        Ok(seen.records.iter().filter_map(described).collect())
    }

    /// gix does not see files that were written outside the sparse patterns, so the `git` program is asked.
    fn in_sparse_checkout(&self, tree: ObjectId, extent: Extent) -> Result<Differences> {
        let lines = |arguments: &[&str]| listed_by(&mut self.command(arguments));
        let staged = lines(&["diff", "--cached", "--name-only", "-z", "--no-renames", &tree.to_string(), "--"])?;
        let untracked = if extent == Extent::Tracked { "-uno" } else { "-uall" };
        let ignored = if extent == Extent::Ignored { "--ignored=matching" } else { "--ignored=no" };
        let unstaged = lines(&["status", "--porcelain", "-z", "--no-renames", untracked, ignored])?;
        let unstaged = unstaged.iter().filter_map(|line| {
            let kind = match line.get(..2)?.as_bytes() {
                [_, b' '] => return None,
                b"??" => Difference::Untracked,
                b"!!" => Difference::Ignored,
                [first, b'D'] if *first != b'U' => Difference::Deleted,
                _ => Difference::Unstaged,
            };
            Some((line.get(3..)?.trim_end_matches('/').to_owned(), kind))
        });
        Ok(staged.into_iter().map(|path| (path, Difference::Staged)).chain(unstaged).collect())
    }

    /// Tracked and untracked files, without ignored ones.
    pub fn files(&self, status: &Differences) -> Result<Vec<String>> {
        let index = self.repository.index_or_empty()?;
        let untracked = status.iter().filter(|(_, kind)| **kind == Difference::Untracked).map(|(path, _)| path.clone());
        Ok(index.entries().iter().map(|entry| entry.path(&index).to_string()).chain(untracked).collect())
    }
}

fn staged(repository: &gix::Repository, tree: ObjectId, index: &Index) -> Result<Differences> {
    let mut everything = repository.pathspec(false, [":/"], false, index, Default::default())?;
    let mut found = Differences::new();
    repository.tree_index_status(&tree, index, Some(&mut everything), TrackRenames::Disabled, |change, _, _| {
        found.insert(change.location().to_string(), Difference::Staged);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(found)
}

fn difference<Content, Submodule>(entry: &Entry<Content, Submodule>) -> Option<Difference> {
    match entry {
        Entry::DirectoryContents { entry, .. } => match entry.status {
            gix::dir::entry::Status::Untracked => Some(Difference::Untracked),
            gix::dir::entry::Status::Ignored(_) => Some(Difference::Ignored),
            _ => None,
        },
        _ if entry.summary()? == Summary::Removed => Some(Difference::Deleted),
        _ => Some(Difference::Unstaged),
    }
}

/// Setting up to check submodules reads objects, so a repository that has none skips it.
#[derive(Clone)]
struct Submodules(Option<BuiltinSubmoduleStatus>);

impl Submodules {
    fn of(repository: &gix::Repository, index: &Index) -> Result<Submodules> {
        let has_any = index.entries().iter().any(|entry| entry.mode == Mode::COMMIT);
        let checker = has_any.then(|| BuiltinSubmoduleStatus::new(repository.clone().into_sync(), Default::default()));
        Ok(Submodules(checker.transpose()?))
    }
}

impl SubmoduleStatus for Submodules {
    type Output = gix::submodule::Status;

    fn status(&mut self, entry: &gix::index::Entry, path: &BStr) -> gix::Result<Option<Self::Output>> {
        self.0.as_mut().map_or(Ok(None), |checker| checker.status(entry, path))
    }
}
