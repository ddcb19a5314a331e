//! One piece of work: the files that it changed, and what they would be without it.

use super::files::Files;
use super::history::Stored;
use super::repository::Git;
use super::upstream::Upstream;
use anyhow::Result;
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::diff::blob::{Algorithm, InternedInput};
use gix::index::entry::Mode;
use gix::merge::blob::builtin_driver::text::{Conflict, Merge};
use std::collections::BTreeMap;

pub enum Version {
    Absent,
    Stored(Stored),
    /// With others' later changes merged in, so that no commit holds it.
    Merged(Mode, Vec<u8>),
}

pub struct Work {
    /// A commit, or the empty tree.
    pub base: ObjectId,
    /// By path from the top of the worktree.
    pub before: BTreeMap<BString, Version>,
}

impl Work {
    /// Everything that differs from `base`.
    pub fn all_since(git: &Git, files: &Files, base: ObjectId) -> Result<Work> {
        Work { base, before: BTreeMap::new() }.finish(git, files, base)
    }

    /// What was done since `base`, a first parent of HEAD, without what was brought in from the trunk since.
    /// A commit that changes one of `marks` is always part of the work.
    pub fn own_since(git: &Git, files: &Files, base: ObjectId, marks: &[String]) -> Result<Work> {
        let mut work = Work { base, before: BTreeMap::new() };
        let commits: Vec<gix::Commit> = git.history().take_while(|commit| commit.id != base).collect();
        let mut reached = base;
        if !commits.is_empty() {
            let upstream = Upstream::since(git, base, marks);
            for commit in commits.iter().rev() {
                let Some((from, to)) = upstream.brought_in_by(commit) else { continue };
                // Whatever a merge changed besides what it brought in stays part of the work.
                work.claim(git, reached, commit.id)?;
                for step in git.steps(from, to)? {
                    if let Some(version) = work.before.get_mut(&step.path) {
                        *version = version.following(git, step.old, step.new)?;
                    }
                }
                reached = commit.id;
            }
        }
        work.finish(git, files, reached)
    }

    fn claim(&mut self, git: &Git, from: ObjectId, to: ObjectId) -> Result<()> {
        for step in git.steps(from, to)? {
            self.before.entry(step.path).or_insert(step.old.into());
        }
        Ok(())
    }

    fn finish(mut self, git: &Git, files: &Files, reached: ObjectId) -> Result<Work> {
        let head = files.moment.head.unwrap_or(git.empty_tree());
        self.claim(git, reached, head)?;
        for path in files.moment.apart.keys() {
            let committed = || git.entry(head, path.as_bstr()).filter(|(mode, _)| *mode != Mode::DIR).into();
            self.before.entry(path.clone()).or_insert_with(committed);
        }
        self.before.retain(|path, version| version.stored(git) != files.get(path.as_bstr()));
        Ok(self)
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&BStr) -> bool) {
        self.before.retain(|path, _| is_wanted(path.as_bstr()));
    }

    pub fn paths(&self) -> Vec<String> {
        self.before.keys().map(ToString::to_string).collect()
    }
}

impl From<Option<Stored>> for Version {
    fn from(stored: Option<Stored>) -> Version {
        stored.map_or(Version::Absent, Version::Stored)
    }
}

impl Version {
    pub(super) fn stored(&self, git: &Git) -> Option<Stored> {
        match self {
            Version::Absent => None,
            Version::Stored(stored) => Some(*stored),
            Version::Merged(mode, content) => Some((*mode, git.blob_id(content).ok()?)),
        }
    }

    /// As Git stores it. A submodule has none.
    pub fn content(&self, git: &Git) -> Result<Vec<u8>> {
        match self {
            Version::Absent | Version::Stored((Mode::COMMIT, _)) => Ok(vec![]),
            Version::Stored((_, id)) => git.content(*id),
            Version::Merged(_, content) => Ok(content.clone()),
        }
    }

    /// This version once someone else's change from `old` to `new` is made to it too. Theirs wins a conflict.
    fn following(&self, git: &Git, old: Option<Stored>, new: Option<Stored>) -> Result<Version> {
        let own = self.stored(git);
        let Some((mode, _)) = new.filter(|(mode, _)| own != old && own.is_some() && *mode != Mode::COMMIT) else {
            return Ok(new.into());
        };
        let ours = self.content(git)?;
        let ancestor = Version::from(old).content(git)?;
        let theirs = Version::from(new).content(git)?;
        let mut input = InternedInput::default();
        let mut merged = vec![];
        let merge = Merge::new(&mut input, &ours, &ancestor, &theirs, Algorithm::Myers);
        merge.run(&mut merged, Default::default(), Conflict::ResolveWithTheirs);
        Ok(Version::Merged(mode, merged))
    }
}
