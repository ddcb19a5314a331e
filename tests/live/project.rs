//! The scratch repository, and the markers planted in its `.ultra/`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::files::{self, utf8};
use crate::hosts::HostRef;
use crate::machine::{Machine, UBP};

/// Each marker is in one file only, and no script reads it: only a hook can show it to the model.
pub const GOAL: &str = "goal-7c41e9";
pub const ACCEPTANCE: &str = "acceptance-b03d52";
pub const RESUME_NOTE: &str = "resume-58fa16";

pub const CURRENT_TASK: &str = "t1";
pub const PENDING_TASK: &str = "publish-totals";
/// Listed under the pending task's Target Files.
pub const PENDING_TASK_FILE: &str = "src/report.py";

/// A repository on `main`, one commit ahead of `origin`, a bare repository beside it.
pub struct Project<'a> {
    pub machine: &'a Machine,
    pub root: PathBuf,
}

impl<'a> Project<'a> {
    /// With an accepted Change, a task in progress and a pending one.
    pub fn ultra(machine: &'a Machine) -> Self {
        Self::create(machine, &ultra_files())
    }

    /// The same, with `ubp` installed globally for `host`.
    pub fn installed(machine: &'a Machine, host: HostRef) -> Self {
        let project = Self::ultra(machine);
        project.install(host, &["--global"]);
        project
    }

    /// Without `.ultra/`.
    pub fn plain(machine: &'a Machine) -> Self {
        Self::create(machine, &[])
    }

    fn create(machine: &'a Machine, ultra_files: &[(String, String)]) -> Self {
        let root = machine.path("project");
        files::write(&root.join("src/counter.py"), "count = 0\n");
        for (name, text) in ultra_files {
            files::write(&root.join(".ultra").join(name), text);
        }
        let origin = machine.path("origin.git");
        let project = Self { machine, root };
        project.git(&["init", "--bare", "-b", "main", utf8(&origin)]);
        project.git(&["init", "-b", "main"]);
        project.git(&["remote", "add", "origin", utf8(&origin)]);
        project.git(&["add", "."]);
        project.git(&["commit", "-m", "Start"]);
        project.git(&["push", "origin", "main"]);
        project.git(&["commit", "--allow-empty", "-m", "Go on"]);
        project
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.machine.run(&self.root, "git", args).success()
    }

    #[track_caller]
    pub fn ubp(&self, args: &[&str]) -> String {
        self.machine.run(&self.root, UBP, args).success()
    }

    /// Runs `ubp install` with `flags`, then takes the steps that it leaves to the user.
    pub fn install(&self, host: HostRef, flags: &[&str]) {
        let mut args = vec!["install", "--host", host.id()];
        args.extend_from_slice(flags);
        self.ubp(&args);
        host.trust(self.machine, &self.root);
    }

    pub fn is_pushed(&self) -> bool {
        let remote = self.git(&["ls-remote", "origin", "main"]);
        remote.starts_with(&self.git(&["rev-parse", "main"]))
    }

    /// Replaces the first commit too, so that only a forced push can update `origin`.
    pub fn rewrite_history(&self) {
        let commit = self.git(&["commit-tree", "-m", "Start again", "main^{tree}"]);
        self.git(&["update-ref", "refs/heads/main", &commit]);
    }

    /// Every file and directory but Git's own, relative to the root.
    pub fn paths(&self) -> BTreeSet<String> {
        WalkDir::new(&self.root)
            .min_depth(1)
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| !path.starts_with(self.root.join(".git")))
            .map(|path| utf8(path.strip_prefix(&self.root).unwrap()).to_owned())
            .collect()
    }
}

struct Task {
    id: &'static str,
    status: &'static str,
    target_file: &'static str,
    criterion: String,
    resume_note: String,
}

impl Task {
    fn context_file(&self) -> String {
        format!("contexts/task-{}.md", self.id)
    }

    fn ledger_row(&self) -> Value {
        json!({
            "id": self.id, "title": "Count visits", "type": "feature", "priority": "P1",
            "complexity": 2, "status": self.status, "dependencies": [], "change_id": "c1",
            "context_file": format!(".ultra/{}", self.context_file()),
            "trace_to": "specs/product.md#scope",
        })
    }

    fn context(&self) -> String {
        let Self { id, status, target_file, criterion, resume_note } = self;
        format!(
            "# Task {id}: Count visits\n\n\
             > **Status**: {status} | **Priority**: P1 | **Complexity**: 2\n\n\
             ## Implementation\n\n**Target Files**:\n\n- `{target_file}`\n\n\
             ## Acceptance Criteria\n\n**Change Acceptance IDs**: `AC-1`\n\n- [ ] {criterion}\n\n\
             ## Resume Note\n\n{resume_note}\n"
        )
    }
}

const INTENT: &str = "\
# Change c1: Count visits

> **Status**: accepted
> **Profile**: quick

## Outcome

The owner sees how many visits there were.

## Acceptance

| ID | Criterion | Verification | Trace |
|---|---|---|---|
| AC-1 | There is a counter | `test -f src/counter.py` | specs/product.md#scope |
";

/// Paths under `.ultra/`, with their text.
fn ultra_files() -> Vec<(String, String)> {
    let tasks = [
        Task {
            id: CURRENT_TASK,
            status: "in_progress",
            target_file: "src/counter.py",
            criterion: format!("A visit raises the count ({ACCEPTANCE})."),
            resume_note: format!("Write the increment next ({RESUME_NOTE})."),
        },
        Task {
            id: PENDING_TASK,
            status: "pending",
            target_file: PENDING_TASK_FILE,
            criterion: "The owner can read the total.".to_owned(),
            resume_note: "_(not started)_".to_owned(),
        },
    ];
    let rows: Vec<Value> = tasks.iter().map(Task::ledger_row).collect();
    let ledger = format!("{:#}\n", json!({ "tasks": rows }));
    let north_star = format!(
        "# North Star\n\n\
         ## Project Direction\n\nCount a site's visits ({GOAL}).\n\n\
         ## North Star Outcome\n\n- `NS-01`: each visit counts once.\n\n\
         ## Hard Constraints\n\n- `HC-1`: keep no names.\n"
    );
    let shared = [
        (".gitignore", ".runtime/\nprogress/\nreviews/\n"),
        ("project-brief.md", "# Project Brief\n\n## One-line\n\nA visit counter.\n"),
        ("north-star.md", north_star.as_str()),
        ("specs/product.md", "# Product\n\n## Scope\n\nCounting visits.\n"),
        ("changes/active/c1/intent.md", INTENT),
        ("tasks.json", ledger.as_str()),
    ];
    shared
        .into_iter()
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .chain(tasks.iter().map(|task| (task.context_file(), task.context())))
        .collect()
}
