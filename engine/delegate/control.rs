//! What a caller does with a delegation once it has started: watch, cancel, apply and clean.

use super::backup::Backup;
use super::worker::Ran;
use super::{CANCEL_REQUEST, Delegation, LOCK, RECEIPT, RESULT, WORKTREES, supervisor, work};
use crate::project::Project;
use crate::project::git::{self, Git};
use crate::support::environment::Environment;
use crate::support::{disk, json, process, text};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::io::{Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

impl Delegation {
    /// The result, if there is one. If the supervisor died, this ends what it left and publishes that.
    fn outcome(&self, environment: &Environment) -> Result<Option<Value>> {
        if let Some(result) = self.result()? {
            return Ok(Some(result));
        }
        let lock = disk::optional(std::fs::File::open(self.file(LOCK)))?;
        let Some(spec) = self.spec()?.filter(|_| lock.as_ref().is_none_or(|lock| lock.try_lock().is_ok())) else {
            return Ok(None);
        };
        let failure = match self.file(CANCEL_REQUEST).exists() {
            true => ("cancelled", "It was cancelled.".into()),
            false => {
                ("supervisor_died", "The supervisor died before the host finished; start again under a new id.".into())
            }
        };
        self.result()?.map_or_else(|| supervisor::publish(self, &spec, Ran::never(failure), environment), Ok).map(Some)
    }

    /// The result, or else a status object.
    pub fn status(&self, environment: &Environment) -> Result<Value> {
        if !self.directory.is_dir() {
            let kept = Git::open(&environment.directory)
                .and_then(|git| work::kept_result(&work::find(&git, &work::saved_ref(&self.id))?));
            return kept
                .with_context(|| format!("there is no delegation at {}; check the id", self.directory.display()));
        }
        if let Some(result) = self.outcome(environment)? {
            return Ok(result);
        }
        let receipt: Option<Value> = json::read_file(&self.file(RECEIPT))?;
        let status = [(CANCEL_REQUEST, "cancelling"), (LOCK, "running"), (RECEIPT, "stalled")]
            .into_iter()
            .find(|(name, _)| self.file(name).exists());
        // The supervisor may have finished since the first look.
        if let Some(result) = self.result()? {
            return Ok(result);
        }
        Ok(json!({
            "$schema": "ultra-delegation-status-v1", "status": status.map_or("not_started", |(_, status)| status), "delegation_id": self.id,
            "worker_pid": receipt.as_ref().map(|receipt| &receipt["worker_pid"]), "result_file": self.file(RESULT), "repair": receipt.map(|_| self.cancel_command()),
        }))
    }

    /// `tick` is given the time waited so far.
    pub fn wait(&self, timeout: Duration, environment: &Environment, mut tick: impl FnMut(Duration)) -> Result<Value> {
        let started = Instant::now();
        loop {
            let status = self.status(environment)?;
            match json::text(&status["status"]) {
                "not_started" | "stalled" => {
                    bail!("the delegation `{}` is not running; start one with `ubp delegate run`", self.id)
                }
                "running" | "cancelling" => ensure!(
                    started.elapsed() < timeout,
                    "`{}` is still running; wait again, or use `{}`",
                    self.id,
                    self.cancel_command()
                ),
                _ => return Ok(status),
            }
            tick(started.elapsed());
            process::pause(started);
        }
    }

    pub fn cancel(&self, environment: &Environment) -> Result<Value> {
        if let Some(result) = self.result()? {
            return Ok(json!({"status": "already_terminal", "result": result}));
        }
        self.spec()?.with_context(|| format!("the delegation `{}` was never started; check the id", self.id))?;
        disk::write_atomic(&self.file(CANCEL_REQUEST), json::pretty(&json!({"requested_at": text::now()})).as_bytes())?;
        self.outcome(environment)?;
        Ok(
            json!({"$schema": "ultra-delegation-cancel-v1", "status": "cancel_requested", "delegation_id": self.id, "result_file": self.file(RESULT)}),
        )
    }

    /// Brings the checked changes into the main checkout's files: all of them, or none.
    pub fn apply(&self, project: &Project, environment: &Environment) -> Result<Value> {
        let (git, id) = (Git::require(&project.root)?.for_writing()?, &self.id);
        // The ref is written before the result, so it is looked up after it.
        let outcome = self.outcome(environment)?;
        let saved = work::find(&git, &work::saved_ref(id));
        let kept_result = saved.as_ref().and_then(work::kept_result);
        let result = kept_result
            .or(outcome)
            .with_context(|| format!("`{id}` has no result; check the id, or use `ubp delegate wait {id}`"))?;
        if result["status"] == "failed" {
            let kind = result["failure_type"].as_str().unwrap_or("by its own account");
            bail!(
                "`{id}` failed ({kind}), so nothing is applied; any changes are in `git show {}`",
                work::saved_ref(id)
            );
        }
        if let Some(commit) = saved {
            apply_commit(&git, &commit, id)?;
            work::set_ref(&git, &work::applied_ref(id), commit.id)?;
        }
        Ok(json!({"status": "applied", "delegation_id": id, "changed_files": result["changed_files"]}))
    }

    /// Removes the files, the worktree if we keep it, and the refs.
    pub fn clean(&self, project: &Project, force: bool, environment: &Environment) -> Result<Value> {
        let (git, id) = (Git::require(&project.root)?.for_writing()?, &self.id);
        let (spec, saved) = (self.spec()?, work::find(&git, &work::saved_ref(id)));
        let worktree = project.root.join(WORKTREES).join(id);
        let is_by_convention = self.directory == Delegation::named(project, id)?.directory;
        ensure!(
            spec.is_some()
                || saved.is_some()
                || git.repository.prepare_remove_worktree(&worktree).is_ok()
                || is_by_convention && self.directory.is_dir(),
            "there is no delegation `{id}`; check the id"
        );
        ensure!(
            spec.is_none() || self.outcome(environment)?.is_some(),
            "`{id}` is still running; use `{}` first",
            self.cancel_command()
        );

        let saved = work::find(&git, &work::saved_ref(id));
        let is_unapplied = saved.is_some() && work::find(&git, &work::applied_ref(id)).is_none();
        let has_later_edits = || -> Result<bool> {
            let Ok(checkout) = work::open(&worktree) else { return Ok(worktree.exists()) };
            let Some(spec) = &spec else { return Ok(!checkout.status()?.is_empty()) };
            let changed = work::changed_files(&checkout, spec)?;
            Ok(!changed.is_empty()
                && Some(work::tree(&checkout, spec, &changed)?)
                    != saved.as_ref().and_then(|commit| Some(commit.tree_id().ok()?.detach())))
        };
        ensure!(
            force || !is_unapplied,
            "`{id}` has work that was never applied; use `ubp delegate apply {id}`, or --force to discard it"
        );
        ensure!(
            force || !has_later_edits()?,
            "{} has edits made after the run; save them, or use --force to discard them",
            worktree.display()
        );
        ensure!(disk::resolve(&worktree) == worktree, "{WORKTREES} leads elsewhere through a link; remove the link");
        remove_worktree(&git, &worktree)?;
        // A directory of the caller's choosing may hold more than our files.
        if is_by_convention && disk::resolve(&self.directory) == self.directory {
            disk::remove(&self.directory)?;
        }
        for name in [work::saved_ref(id), work::applied_ref(id)] {
            git.repository.try_find_reference(&name)?.map(|reference| reference.delete()).transpose()?;
        }
        Ok(json!({"status": "cleaned", "delegation_id": id}))
    }
}

fn apply_commit(git: &Git, commit: &gix::Commit, id: &str) -> Result<()> {
    let base = git.resolve(&format!("{}^", commit.id))?;
    let range = format!("{base}..{}", commit.id);
    let paths = git.changed_in(&range)?;
    // A patch can fit a second place that reads the same, so it is applied again only to the untouched files.
    if work::find(git, &work::applied_ref(id)).is_some() {
        let changed = git.differences(Some(base), git::Extent::Untracked)?;
        ensure!(
            !paths.iter().any(|path| changed.contains_key(path)),
            "`{id}` is already applied, so nothing was changed"
        );
    }
    let mut patch = tempfile::tempfile()?;
    patch.write_all(&git::output_of(&mut git.patch_command(&["--binary", &range]))?)?;
    patch.rewind()?;
    let backup = Backup::of(git, &paths)?;
    let Err(error) = git::output_of(git.command(&["apply", "--whitespace=nowarn"]).stdin(patch)) else {
        return backup.keep_modes();
    };
    backup.restore()?;
    Err(error.context(format!(
        "nothing was changed, because the work conflicts with this checkout; commit your own edits and use `git cherry-pick -n {}`",
        work::saved_ref(id)
    )))
}

pub(super) fn remove_worktree(git: &Git, worktree: &Path) -> Result<()> {
    if let Ok(target) = git.repository.prepare_remove_worktree(worktree) {
        target.remove(gix::worktree::remove::Force::DiscardChanges, gix::progress::Discard)?;
    }
    disk::remove(worktree)
}
