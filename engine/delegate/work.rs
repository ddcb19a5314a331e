//! What a worker really changed. It is kept as a commit under a Git ref, so it survives deleting `.ultra/.runtime/`.

use super::outcome::Outcome;
use super::spec::Spec;
use crate::project::git::{Difference, Differences, Extent, Git};
use crate::support::disk;
use anyhow::{Context, Result};
use gix::ObjectId;
use std::collections::BTreeMap;
use std::path::Path;

pub fn saved_ref(id: &str) -> String {
    format!("refs/ubp/delegations/{id}")
}

pub fn applied_ref(id: &str) -> String {
    format!("refs/ubp/applied/{id}")
}

/// A directory that is not the top of a worktree would be taken for the checkout around it.
pub fn open(worktree: &Path) -> Result<Git> {
    let git = Git::open(worktree).filter(|git| git.top == disk::resolve(worktree));
    git.with_context(|| {
        format!("{} is not the top of a Git worktree; make one with `git worktree add`", worktree.display())
    })?
    .for_writing()
}

/// The stamps of the ignored files and of everything called `.git`, the link to the repository included.
pub fn unseen(git: &Git, differences: &Differences) -> BTreeMap<String, u64> {
    // Git's own walk passes over everything called `.git`.
    let everything = walkdir::WalkDir::new(&git.top).into_iter().flatten();
    let git_directories = everything.filter(|entry| entry.file_name() == ".git").map(|entry| entry.path().to_owned());
    let ignored = differences
        .iter()
        .filter(|(_, kind)| **kind == Difference::Ignored)
        .flat_map(|(path, _)| walkdir::WalkDir::new(git.top.join(path)).follow_root_links(false));
    let files = ignored
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| entry.path().to_owned())
        .chain(git_directories);
    files.filter_map(|path| Some((disk::relative(&path, &git.top)?, disk::stamp(&path)))).collect()
}

/// Every path that differs from the base, committed or not, ignored or not, sorted.
pub fn changed_files(git: &Git, spec: &Spec) -> Result<Vec<String>> {
    let differences = git.differences(Some(git.resolve(&spec.base_head)?), Extent::Ignored)?;
    let now = unseen(git, &differences);
    let touched = now.keys().chain(spec.unseen.keys()).filter(|path| now.get(*path) != spec.unseen.get(*path));
    let is_hosts_own = |path: &&String| {
        differences.get(*path).is_none_or(|kind| *kind == Difference::Untracked)
            && spec.leaves.iter().any(|left| disk::is_under(path, left))
    };
    let seen = differences.iter().filter(|(_, kind)| **kind != Difference::Ignored).map(|(path, _)| path);
    Ok(seen
        .chain(touched)
        .filter(|path| !is_hosts_own(path))
        .cloned()
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect())
}

pub fn uncommitted(git: &Git) -> Result<BTreeMap<String, u64>> {
    Ok(git.status()?.into_keys().map(|path| (path.clone(), disk::stamp(&git.top.join(path)))).collect())
}

/// The files of the main checkout that changed during the run. Usually that is the owner at work.
pub fn changed_in_checkout(spec: &Spec) -> Vec<String> {
    let (top, before) = &spec.checkout;
    let now = Git::open(top).and_then(|git| uncommitted(&git).ok()).unwrap_or_default();
    now.into_iter()
        .filter(|(path, stamp)| before.get(path) != Some(stamp) && !path.contains(".ultra/"))
        .map(|(path, _)| path)
        .collect()
}

/// The base's tree with the changed files as they now are.
pub fn tree(git: &Git, spec: &Spec, changed: &[String]) -> Result<ObjectId> {
    let repository = &git.repository;
    let mut editor = repository.edit_tree(repository.find_commit(git.resolve(&spec.base_head)?)?.tree_id()?)?;
    let (mut filters, index) = repository.filter_pipeline(None)?;
    for path in changed.iter().filter(|path| !path.split('/').any(|part| part == ".git")) {
        match filters.worktree_file_to_object(path.as_str().into(), &index)? {
            Some((id, kind, _)) => editor.upsert(path.as_str(), kind, id)?,
            None if path.contains(char::REPLACEMENT_CHARACTER) => {
                anyhow::bail!("the name of {path} is not UTF-8; take the work from {}", git.top.display())
            }
            None => editor.remove(path.as_str())?,
        };
    }
    Ok(editor.write()?.detach())
}

/// Commits the changes on top of the base, with the result as the message. No branch moves.
pub fn save(git: &Git, spec: &Spec, changed: &[String], id: &str, result: &str) -> Result<()> {
    let signature =
        gix::actor::Signature { name: "ubp".into(), email: "ubp@localhost".into(), time: gix::date::Time::now_utc() };
    let commit = gix::objs::Commit {
        tree: tree(git, spec, changed)?,
        parents: [git.resolve(&spec.base_head)?].into_iter().collect(),
        author: signature.clone(),
        committer: signature,
        encoding: None,
        message: format!("Delegation {id}\n\n{result}").into(),
        extra_headers: vec![],
    };
    set_ref(git, &saved_ref(id), git.repository.write_object(&commit)?.detach())
}

/// The result that [`save`] put in a commit's message.
pub fn kept_result(commit: &gix::Commit) -> Option<Outcome> {
    serde_json::from_str(commit.message_raw_sloppy().to_string().split_once("\n\n")?.1).ok()
}

pub fn set_ref(git: &Git, name: &str, commit: ObjectId) -> Result<()> {
    git.repository.reference(name, commit, gix::refs::transaction::PreviousValue::Any, "ubp delegate")?;
    Ok(())
}

pub fn find<'a>(git: &'a Git, name: &str) -> Option<gix::Commit<'a>> {
    git.repository.try_find_reference(name).ok()??.peel_to_commit().ok()
}

pub fn remove_worktree(git: &Git, worktree: &Path) -> Result<()> {
    if let Ok(target) = git.repository.prepare_remove_worktree(worktree) {
        target.remove(gix::worktree::remove::Force::DiscardChanges, gix::progress::Discard)?;
    }
    disk::remove(worktree)
}
