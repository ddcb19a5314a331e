//! `ubp check`: everything about the plan and the files that a program can know.

mod wiring;

use super::context::{self, TaskContext};
use super::git::Git;
use super::goal::{self, Goal};
use super::intent::{self, Intent};
use super::ledger::{self, Graph, Ledger, Status, Task};
use super::markdown::id_key;
use super::trace::Anchors;
use super::verify::evidence::Evidence;
use super::{Project, change, migrate, test_report};
use crate::support::text;
use anyhow::Result;
use serde::Serialize;
use std::collections::HashSet;

#[derive(Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub file: String,
    pub message: String,
}

#[derive(Default, Serialize)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// Worth a look, but not wrong.
    pub warnings: Vec<Finding>,
}

fn finding(code: &'static str, file: &str, message: String) -> Finding {
    Finding { code, file: file.into(), message }
}

impl Checked {
    fn readable<T>(&mut self, file: &str, result: Result<T>) -> Option<T> {
        let is_new = |checked: &Checked| {
            !checked.findings.iter().any(|known| known.code == "malformed-file" && known.file == file)
        };
        result
            .map_err(|error| {
                self.findings.extend(is_new(self).then(|| finding("malformed-file", file, format!("{error:#}"))))
            })
            .ok()
    }
}

/// `base` is the commit from which changed exports are counted; by default, where the active Change began.
pub fn check(project: &Project, base: Option<&str>) -> Result<Checked> {
    let mut checked = Checked::default();
    if migrate::is_needed(project) {
        checked.findings.push(finding(
            "needs-migration",
            migrate::OLD_LEDGER,
            "This is a Claude-harness project; run `ubp migrate`.".into(),
        ));
    }
    let specs = project
        .list(".ultra/specs")
        .into_iter()
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!(".ultra/specs/{name}"));
    let mut canonical: Vec<String> =
        [goal::BRIEF, goal::NORTH_STAR, "CONTEXT.md"].map(Into::into).into_iter().chain(specs).collect();
    for path in &canonical {
        checked.readable(path, project.text(path));
    }
    checked.readable(test_report::PATH, project.json(test_report::PATH));
    checked.readable(crate::guard::settings::PROJECT_FILE, crate::guard::settings::Settings::check(project));
    let ledger = checked.readable(ledger::PATH, Ledger::read(project));

    let active = intent::active_ids(project);
    let intent = match &active[..] {
        [id] => checked.readable(&format!("{}/intent.md", intent::directory("active", id)), Intent::read(project, id)),
        _ => None,
    };
    if active.len() > 1 {
        checked.findings.push(finding(
            "several-active-changes",
            ".ultra/changes/active",
            format!("{} are all active; only one may be.", active.join(", ")),
        ));
    }
    if let Some(ledger) = &ledger {
        check_ids(project, ledger, &mut checked);
        if let Some(intent) = &intent {
            check_plan(project, intent, ledger, &mut checked);
            canonical.push(intent.path.clone());
            canonical.extend(ledger.of_change(&intent.id).iter().filter_map(|task| task.context_file.clone()));
        }
    }
    if let Some(git) = Git::open(&project.root) {
        canonical.extend([ledger::PATH, test_report::PATH].map(Into::into));
        canonical.extend(project.list(".ultra/decisions").iter().map(|name| format!(".ultra/decisions/{name}")));
        canonical
            .extend(project.list(".ultra/evidence").iter().map(|name| format!(".ultra/evidence/{name}/evidence.json")));
        for path in git.ignored(canonical)?.into_iter().filter(|path| project.is_file(path)) {
            checked.findings.push(finding("ignored-by-git", &path, format!("Git ignores {path}, so it would not be committed; remove the rule that `git check-ignore -v` names.")));
        }
        let base = base
            .map(|revision| {
                if git.empty_tree().to_string().starts_with(revision) {
                    Ok(git.empty_tree())
                } else {
                    git.resolve(revision)
                }
            })
            .transpose()?
            .or(intent.map(|intent| change::base(&git, &intent, &ledger.unwrap_or_default().of_change(&intent.id))));
        // A Change as old as the repository has no earlier state to compare with.
        checked.findings.extend(wiring::unused_exports(&git, base.filter(|base| *base != git.empty_tree()))?);
    }
    Ok(checked)
}

fn check_ids(project: &Project, ledger: &Ledger, checked: &mut Checked) {
    let changes: HashSet<String> =
        intent::STATES.iter().flat_map(|state| project.list(&format!(".ultra/changes/{state}"))).collect();
    let mut seen = HashSet::new();
    for task in &ledger.tasks {
        if task.id.is_empty() {
            checked.findings.push(finding("missing-id", ledger::PATH, format!("Row {} has no id.", task.row + 1)));
        } else if !seen.insert(&task.id) {
            checked.findings.push(finding(
                "duplicate-id",
                ledger::PATH,
                format!("The task id {} is used twice.", task.id),
            ));
        }
        if task.status != Status::Completed && !task.change_id.as_ref().is_some_and(|id| changes.contains(id)) {
            checked.findings.push(finding(
                "unknown-change",
                ledger::PATH,
                format!("Task {} belongs to no Change under .ultra/changes; correct its `change_id`.", task.id),
            ));
        }
    }
}

/// What can be told from the ledger without reading the contexts.
pub fn ledger_findings(project: &Project, tasks: &[&Task], graph: &Graph) -> Vec<Finding> {
    let (mut findings, mut anchors) = (vec![], Anchors::new(project));
    let mut report = |code, message| findings.push(finding(code, ledger::PATH, message));
    for cycle in &graph.cycles {
        report(
            "dependency-cycle",
            format!(
                "Tasks depend on each other in a cycle: {}.",
                cycle.iter().map(|&index| &*tasks[index].id).collect::<Vec<_>>().join(" -> ")
            ),
        );
    }
    let in_progress: Vec<&String> = ledger::in_progress(tasks).into_iter().map(|task| &task.id).collect();
    if in_progress.len() > 1 {
        report("several-in-progress", format!("Several tasks are in progress: {}.", text::some_of(&in_progress, 10)));
    }
    let known: HashSet<&String> = tasks.iter().map(|task| &task.id).collect();
    for (task, below) in tasks.iter().zip(&graph.edges) {
        let id = &task.id;
        if task.status == Status::Unknown {
            report("unknown-status", format!("Task {id} must be pending, in_progress or completed."));
        }
        for dependency in task.dependencies.iter().filter(|dependency| !known.contains(dependency)) {
            report(
                "unknown-dependency",
                format!("Task {id} depends on {dependency}, which is not a task of this Change."),
            );
        }
        for unmet in below
            .iter()
            .map(|&index| tasks[index])
            .filter(|below| below.status != Status::Completed && task.status == Status::InProgress)
        {
            report(
                "unmet-dependency",
                format!("Task {id} is in progress, but its dependency {} is not completed.", unmet.id),
            );
        }
        if !anchors.traces(task) {
            report(
                "broken-trace",
                format!(
                    "The trace_to of task {id} ({}) does not resolve.",
                    if task.trace_to.is_empty() { "none".into() } else { task.trace_to.join(", ") }
                ),
            );
        }
        if !task.context_file.as_ref().is_some_and(|path| project.is_file(path)) {
            report(
                "missing-context",
                format!(
                    "The context_file of task {id} ({}) is not a file in the project.",
                    task.context_file.as_deref().unwrap_or("none")
                ),
            );
        }
    }
    findings
}

pub fn status_mismatch(ledger: &Ledger, task: &Task, context: &TaskContext) -> Option<Finding> {
    let header = context.status().filter(|header| *header != task.status && !ledger.is_v2())?;
    let message = format!(
        "Task {} is {} in the ledger but {} in {}; settle it with `ubp task start` or `done`.",
        task.id,
        task.status.name(),
        header.name(),
        context.path
    );
    Some(finding("status-mismatch", &context.path, message))
}

fn check_plan(project: &Project, intent: &Intent, ledger: &Ledger, checked: &mut Checked) {
    let (tasks, criteria) = (ledger.of_change(&intent.id), intent.criteria());
    checked.findings.extend(ledger_findings(project, &tasks, &Graph::new(&tasks)));
    let constraints = Goal::read(project).map(|goal| goal.constraint_keys()).unwrap_or_default();
    let defined: HashSet<String> = criteria.iter().map(|criterion| id_key(&criterion.id)).collect();
    let mut covered = HashSet::new();
    for task in &tasks {
        if task.complexity > Some(7) {
            checked.warnings.push(finding(
                "too-complex",
                ledger::PATH,
                format!("Task {} has a complexity above 7; split it.", task.id),
            ));
        }
        let Some(Some(context)) =
            checked.readable(task.context_file.as_deref().unwrap_or_default(), TaskContext::read(project, task))
        else {
            continue;
        };
        checked.findings.extend(status_mismatch(ledger, task, &context));
        for id in context.acceptance_ids() {
            if !defined.contains(&id_key(&id)) {
                checked.findings.push(finding(
                    "unknown-acceptance",
                    &context.path,
                    format!("Task {} names {id}, which {} does not define.", task.id, intent.path),
                ));
            }
            covered.insert(id_key(&id));
        }
        for id in context.constraint_ids().iter().filter(|id| !constraints.contains(&id_key(id))) {
            checked.findings.push(finding(
                "unknown-constraint",
                &context.path,
                format!("Task {} names {id}, which the north star does not define.", task.id),
            ));
        }
        if task.status != Status::Completed
            && context.document.section(&["Context"]).lines().any(super::markdown::is_placeholder)
        {
            checked.warnings.push(finding(
                "unfilled-context",
                &context.path,
                format!("The Context of task {} still has placeholders.", task.id),
            ));
        }
        if context.target_files().len() > 8 {
            checked.warnings.push(finding(
                "many-files",
                &context.path,
                format!("Task {} targets over 8 files; consider splitting it.", task.id),
            ));
        }
    }
    let with_evidence: HashSet<String> = project.list(".ultra/evidence").into_iter().collect();
    for id in tasks.iter().filter(|task| with_evidence.contains(&task.id)).map(|task| Some(&*task.id)).chain([None]) {
        checked.readable(
            &format!("{}/evidence.json", Evidence::directory(&intent.id, id)),
            Evidence::read(project, &intent.id, id),
        );
    }
    check_acceptance_table(intent, &criteria, checked);
    let mut anchors = Anchors::new(project);
    for criterion in &criteria {
        let id = &criterion.id;
        if !tasks.is_empty() && !covered.contains(&id_key(id)) {
            checked.findings.push(finding(
                "uncovered-acceptance",
                &intent.path,
                format!("No task lists {id} under Change Acceptance IDs."),
            ));
        }
        let references = criterion.trace.split([' ', ',', ';']).filter(|word| word.contains(".md#"));
        for reference in references.filter(|reference| !anchors.resolves(reference)) {
            checked.findings.push(finding(
                "broken-trace",
                &intent.path,
                format!("The Trace of {id} ({reference}) does not resolve."),
            ));
        }
        if criterion.verification.code.is_empty() {
            checked.warnings.push(finding(
                "no-command",
                &intent.path,
                format!("{id} has no command in backticks, so `ubp verify` cannot check it."),
            ));
        }
    }
    if tasks.len() > 20 {
        checked.warnings.push(finding(
            "many-tasks",
            ledger::PATH,
            format!("The Change has {} tasks; consider splitting it.", tasks.len()),
        ));
    }
}

fn check_acceptance_table(intent: &Intent, criteria: &[intent::Criterion], checked: &mut Checked) {
    let written = intent.document.settled(context::ACCEPTANCE).unwrap_or_default();
    let first_cells = written.lines().filter_map(|line| line.trim_start().strip_prefix('|')?.split('|').next());
    for id in first_cells.flat_map(|cell| super::markdown::ids(cell, "AC-")) {
        if !criteria.iter().any(|criterion| criterion.id.contains(&id)) {
            let message = format!("The row of {id} is in no table, so `ubp verify` skips it; join it to the table.");
            checked.warnings.push(finding("stray-row", &intent.path, message));
        }
    }
    let has_only_a_table = written.lines().all(|line| line.starts_with('|'));
    if criteria.is_empty() && has_only_a_table && intent.header("Status") == "accepted" {
        checked.findings.push(finding(
            "no-acceptance",
            &intent.path,
            "The Change is accepted and has no acceptance criterion; add a row under Acceptance.".into(),
        ));
    }
}
