//! Telling the commits that a merge, rebase or pull brought in from those of the work itself.
//!
//! In doubt a commit is the work's own, since a review that shows too much hides nothing.

use super::history::HISTORY_LIMIT;
use super::repository::Git;
use crate::support::disk;
use gix::ObjectId;
use std::collections::HashSet;

const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];
/// How many of the branch's latest moves are looked at.
const REFLOG_LIMIT: &str = "--max-count=200";

pub(super) struct Upstream<'a> {
    git: &'a Git,
    /// A commit that changes one of these paths is part of the work.
    marks: &'a [String],
    /// The first parents of the branches that everyone builds on.
    trunk: HashSet<ObjectId>,
    /// What came into this branch without being committed on it.
    arrived: HashSet<ObjectId>,
}

impl<'a> Upstream<'a> {
    pub fn since(git: &'a Git, base: ObjectId, marks: &'a [String]) -> Upstream<'a> {
        let mut upstream = Upstream { git, marks, trunk: HashSet::new(), arrived: HashSet::new() };
        let floor = if base.is_empty_tree() { vec![] } else { vec![format!("^{base}")] };
        let trunks = git.trunks();
        if !trunks.is_empty() {
            upstream.trunk =
                upstream.commits(&[&["--first-parent".into()], &trunks[..], &floor].concat()).into_iter().collect();
        }
        if !upstream.trunk.is_empty() {
            upstream.arrived = upstream.arrivals(&floor);
        }
        upstream
    }

    /// If `commit` brings in others' work, the two commits between which that work lies.
    pub fn brought_in_by(&self, commit: &gix::Commit) -> Option<(ObjectId, ObjectId)> {
        let parents: Vec<ObjectId> = commit.parent_ids().map(gix::Id::detach).collect();
        let range = match parents[..] {
            [parent, ..] if self.arrived.contains(&commit.id) && self.trunk.contains(&commit.id) => (parent, commit.id),
            [ours, theirs] if self.trunk.contains(&theirs) => (self.git.merge_base(ours, theirs)?, theirs),
            _ => return None,
        };
        (!self.is_marked(range.0, range.1)).then_some(range)
    }

    fn is_marked(&self, from: ObjectId, to: ObjectId) -> bool {
        let Ok(paths) = self.git.changed_between(from, to) else { return true };
        paths.iter().any(|path| self.marks.iter().any(|mark| disk::is_under(path, mark)))
    }

    fn commits(&self, revisions: &[String]) -> Vec<ObjectId> {
        let limit = format!("--max-count={HISTORY_LIMIT}");
        let arguments: Vec<&str> =
            ["rev-list", &limit].into_iter().chain(revisions.iter().map(String::as_str)).collect();
        self.git.ask(&arguments).unwrap_or_default().iter().filter_map(|line| line.parse().ok()).collect()
    }

    /// Only the branch's own log tells a colleague's commit from one of ours that has since been pushed.
    fn arrivals(&self, floor: &[String]) -> HashSet<ObjectId> {
        let mut arrived = HashSet::new();
        let Some(branch) = self.git.symbolic_ref("HEAD") else { return arrived };
        let log = self.git.ask(&[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            REFLOG_LIMIT,
            "--format=%H %gs",
            &branch,
            "--",
        ]);
        let log = log.unwrap_or_default();
        let moves: Vec<(&str, &str)> = log.iter().filter_map(|line| line.split_once(' ')).collect();
        for pair in moves.windows(2) {
            let [(new, action), (old, _)] = *pair else { continue };
            if !["rebase", "pull", "merge"].iter().any(|name| action.starts_with(name)) {
                continue;
            }
            let mut gained = self.commits(&[&[new.into(), format!("^{old}")], floor].concat());
            if gained.is_empty() {
                break;
            }
            let rewritten: HashSet<_> = self
                .commits(&[old.into(), format!("^{new}")])
                .into_iter()
                .map(|commit| self.likeness(commit))
                .collect();
            gained.retain(|&commit| !rewritten.contains(&self.likeness(commit)));
            // A branch of the same work may be brought in too.
            if !gained.iter().any(|&commit| self.parent(commit).is_none_or(|parent| self.is_marked(parent, commit))) {
                arrived.extend(gained);
            }
        }
        arrived
    }

    fn parent(&self, commit: ObjectId) -> Option<ObjectId> {
        Some(self.git.repository.find_commit(commit).ok()?.parent_ids().next()?.detach())
    }

    /// What is the same in a commit and in its rebased copy.
    fn likeness(&self, commit: ObjectId) -> (Option<String>, Option<Vec<String>>) {
        let paths = self.parent(commit).and_then(|parent| self.git.changed_between(parent, commit).ok());
        (self.git.authorship(commit), paths)
    }
}

impl Git {
    /// The full names of the branches that everyone builds on, other than the present one. Remote ones come first.
    pub fn trunks(&self) -> Vec<String> {
        let mut patterns = vec!["refs/remotes/*/HEAD".to_owned()];
        for name in TRUNKS {
            patterns.extend([format!("refs/remotes/*/{name}"), format!("refs/heads/{name}")]);
        }
        let mut arguments = vec!["for-each-ref", "--format=%(refname)"];
        arguments.extend(patterns.iter().map(String::as_str));
        let mut names = self.ask(&arguments).unwrap_or_default();
        let present = self.symbolic_ref("HEAD");
        names.retain(|name| Some(name) != present.as_ref());
        let rank = |name: &str| TRUNKS.iter().position(|trunk| name.rsplit('/').next() == Some(trunk));
        names.sort_by_key(|name| (rank(name), !name.starts_with("refs/remotes/")));
        names
    }
}
