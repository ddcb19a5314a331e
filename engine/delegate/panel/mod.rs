//! Panels: several hosts answer one question, read-only and in parallel. Code keeps them apart and labels the outcome.

pub mod agreement;
pub mod fusion;

use super::answer::{self, strict};
use super::worker::{Bounds, Host, Worker};
use crate::project::Project;
use crate::project::git::Git;
use crate::support::environment::Environment;
use crate::support::{disk, json, process, secrets, text};
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Duration;

const SCHEMA_NAME: &str = "ultra-panel-answer-v1";

/// One participant's answer, in any mode or round.
#[derive(Clone, Serialize, Deserialize)]
pub struct View {
    pub answer: String,
    pub choice: String,
    pub figure: f64,
    pub points: Vec<Point>,
    pub citations: Vec<String>,
    pub assumptions: Vec<String>,
    pub uncertainty: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    pub file: String,
    pub line: u64,
    pub claim: String,
}

impl View {
    fn parse(message: &str, environment: &Environment) -> Result<View> {
        let mut object =
            answer::extract(message, SCHEMA_NAME).with_context(|| format!("it gave no {SCHEMA_NAME} object"))?;
        secrets::mask_strings(&mut object, environment);
        let view: View = serde_json::from_value(object).context("its answer is invalid")?;
        ensure!(!view.answer.trim().is_empty(), "its answer is blank");
        Ok(view)
    }

    fn schema() -> Value {
        let (string, strings) = (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
        let point = strict(json!({"file": string, "line": {"type": "integer"}, "claim": string}));
        strict(json!({
            "$schema": {"type": "string", "enum": [SCHEMA_NAME]}, "answer": string, "choice": string, "figure": {"type": "number"},
            "points": {"type": "array", "items": point}, "citations": strings, "assumptions": strings, "uncertainty": string,
        }))
    }
}

impl Host {
    fn label(&self) -> String {
        self.model.as_ref().map_or(self.id.clone(), |model| format!("{}:{model}", self.id))
    }
}

/// A copy of the work as it stands, and the means to ask hosts about it.
pub struct Panel<'a> {
    project: &'a Project,
    copy: tempfile::TempDir,
    timeout: Duration,
    environment: &'a Environment,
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
        let copy = tempfile::Builder::new().prefix("ubp-panel-").tempdir()?;
        copy_work(&Git::require(&project.root)?, withheld.map(disk::resolve), &copy.path().join("work"))?;
        Ok(Panel { project, copy, timeout, environment })
    }

    /// Asks each host its prompt at the same time. Answers stay in memory until all are in.
    fn ask(&self, questions: &[(&Host, String)]) -> Vec<Result<View>> {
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
        View::parse(&ran?.message.map_err(|(_, reason)| anyhow!(reason))?, self.environment)
    }

    /// Writes `record` as `name` in a new directory, and returns it with its id and place.
    fn publish(&self, kind: &str, name: &str, record: Value) -> Result<Value> {
        let id = format!("{}-{kind}", text::timestamp_id());
        let directory = format!(".ultra/.runtime/panels/{id}");
        let mut record = json::merged(json!({"id": id, "timestamp": text::now(), "directory": directory}), record);
        secrets::mask_strings(&mut record, self.environment);
        self.project.write(&format!("{directory}/{name}"), json::pretty(&record))?;
        Ok(record)
    }
}

fn participant(id: &str, view: &Result<View>) -> Value {
    match view {
        Ok(view) => json!({"id": id, "status": "ok", "view": view}),
        Err(error) => json!({"id": id, "status": "error", "error": format!("{error:#}")}),
    }
}

/// Tracked and untracked files as they are. Ignored ones, and links that could lead to them, are left out.
fn copy_work(git: &Git, withheld: Option<PathBuf>, destination: &Path) -> Result<()> {
    std::fs::create_dir(destination)?;
    for path in git.files(&git.status()?)? {
        let (from, to) = (git.top.join(&path), destination.join(&path));
        if from.is_file() && disk::resolve(&from) == from && withheld.as_ref() != Some(&from) {
            std::fs::create_dir_all(to.parent().unwrap_or(destination))?;
            std::fs::copy(&from, to).with_context(|| format!("cannot copy {path} for the panel"))?;
        }
    }
    // Some hosts only work in a repository.
    gix::init(destination)?;
    Ok(())
}
