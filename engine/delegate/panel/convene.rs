//! Asks several hosts about one copy of the work, and keeps the record.

use super::record::{Participant, Record, Reply};
use super::view::View;
use crate::delegate::bounds::Bounds;
use crate::delegate::host::Host;
use crate::delegate::worker::Worker;
use crate::git::Git;
use crate::store::{Project, paths};
use crate::support::environment::Environment;
use crate::support::{disk, json, masking, process, text};
use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A copy of the work as it stands, and the means to ask hosts about it.
pub struct Panel<'a> {
    pub(super) project: &'a Project,
    copy: tempfile::TempDir,
    timeout: Duration,
    pub(super) environment: &'a Environment,
}

impl<'a> Panel<'a> {
    /// Refuses an unknown host, or a sandbox, before anything is sent. `withheld` is left out of the copy.
    pub fn convene(
        project: &'a Project,
        hosts: &[&Host],
        withheld: Option<&Path>,
        timeout: Duration,
        environment: &'a Environment,
    ) -> Result<Panel<'a>> {
        hosts.iter().try_for_each(|host| Worker::load(&host.id, environment)?.check_can_run(None, environment))?;
        let copy = disk::private_directory("ubp-panel-")?;
        copy_work(&Git::require(&project.root)?, withheld.map(disk::resolve), &copy.path().join("work"))?;
        Ok(Panel { project, copy, timeout, environment })
    }

    /// Asks each host its prompt at the same time. Answers stay in memory until all are in.
    pub(super) fn ask(&self, questions: &[(&Host, String)]) -> Vec<Result<View>> {
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                questions.iter().map(|(host, prompt)| scope.spawn(move || self.ask_one(host, prompt))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|_| Err(anyhow!("its run crashed"))))
                .collect()
        })
    }

    fn ask_one(&self, host: &Host, prompt: &str) -> Result<View> {
        let worker = Worker::load(&host.id, self.environment)?;
        let bounds = Bounds {
            worktree: self.copy.path().canonicalize()?.join("work"),
            writable_roots: vec![],
            protected: vec![],
        };
        let prompt = format!(
            "You are one independent member of a panel. The working directory is a read-only copy of the project. Change nothing. \
             Cite what you rely on, and say what is missing instead of guessing. Leave `choice` empty, `figure` 0 and `points` empty unless asked for them.\n\n{prompt}"
        );
        let launch = worker.prepare(host, &bounds, prompt, &View::schema(), self.environment)?;
        let ran = worker.run(&launch, &bounds.worktree, self.timeout, process::interruption(), self.environment);
        launch.discard();
        View::parse(&ran?.message.map_err(|failure| anyhow!(failure.summary))?, self.environment)
    }

    pub(super) fn mask(&self, text: &str) -> String {
        masking::mask_output(text, self.environment)
    }

    pub(super) fn participant(&self, id: &str, view: &Result<View>) -> Participant {
        let reply = match view {
            // A view is masked when it is parsed, but its choice may since have become one of the caller's options.
            Ok(view) => Reply::Ok { view: View { choice: self.mask(&view.choice), ..view.clone() } },
            Err(error) => Reply::Error { error: self.mask(&format!("{error:#}")) },
        };
        Participant { id: self.mask(id), reply }
    }

    /// Writes `body` as `name` in a new directory, and returns it with its id and place.
    pub(super) fn publish<Body: Serialize>(&self, kind: &str, name: &str, body: Body) -> Result<Record<Body>> {
        let id = format!("{}-{kind}", text::timestamp_id());
        let directory = format!("{}/{id}", paths::PANELS);
        let record = Record { id, timestamp: text::now(), directory, body };
        self.project.write(&format!("{}/{name}", record.directory), json::pretty(&record))?;
        Ok(record)
    }
}

/// Tracked and untracked files as they are. Ignored ones, and links that could lead to them, are left out.
fn copy_work(git: &Git, withheld: Option<PathBuf>, destination: &Path) -> Result<()> {
    std::fs::create_dir(destination)?;
    for path in git.files()? {
        let from = git.top.join(&path);
        let to = destination.join(&path);
        if from.is_file() && disk::resolve(&from) == from && withheld.as_ref() != Some(&from) {
            std::fs::create_dir_all(to.parent().unwrap_or(destination))?;
            std::fs::copy(&from, to).with_context(|| format!("cannot copy {path} for the panel"))?;
        }
    }
    // Some hosts only work in a repository.
    Git::create(destination)
}
