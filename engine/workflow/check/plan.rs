//! One Change: its acceptance, its tasks and their contexts.

use super::checked::Checked;
use crate::store::acceptance::{Criterion, Problem};
use crate::store::context::TaskContext;
use crate::store::evidence::Evidence;
use crate::store::goal::Goal;
use crate::store::ids;
use crate::store::references::{self, References};
use crate::store::task::{Status, Task};
use crate::store::test_report::TestReport;
use crate::workflow::findings::{self, Code};
use crate::workflow::focus::Focus;
use crate::workflow::graph::Graph;
use crate::workflow::promise;
use crate::workflow::schedule::Schedule;
use crate::workflow::verify::command::problems_before_running;
use crate::workflow::verify::subject::{self, Subject};
use std::collections::HashSet;

const TASK_LIMIT: usize = 20;
const FILE_LIMIT: usize = 8;
const COMPLEXITY_LIMIT: u64 = 7;

/// Gives the paths of the Change's files that are meant to be committed.
pub fn check(focus: &Focus, checked: &mut Checked) -> Vec<String> {
    let (project, plan) = (focus.project, &focus.plan);
    let mut files = vec![focus.intent.path.clone(), plan.ledger_path()];
    if let Some(schedule) = checked.readable(&plan.ledger_path(), Schedule::new(project, plan)) {
        checked.findings.extend(findings::in_ledger(focus, &schedule, &Graph::new(&plan.tasks)));
    }
    files
        .extend(checked.readable(&focus.change().directory(), TestReport::of(project, plan)).map(|report| report.path));
    for (path, evidence) in Evidence::all(project, plan) {
        checked.readable(&path, evidence);
        files.push(path);
    }
    files.extend(plan.tasks.iter().filter_map(|task| task.context_file.clone()));

    let criteria = focus.intent.acceptance().criteria;
    let constraints = Goal::read(project).map(|goal| goal.constraint_ids()).unwrap_or_default();
    let tasks: Vec<&Task> =
        plan.tasks.iter().filter(|task| !task.is_history && task.status != Status::Dropped).collect();
    let mut covered = HashSet::new();
    for task in &tasks {
        covered.extend(check_task(focus, task, &criteria, &constraints, checked));
    }
    check_acceptance(focus, &criteria, checked);
    for criterion in criteria.iter().filter(|criterion| !tasks.is_empty() && !covered.contains(&criterion.id)) {
        checked.find(
            Code::UncoveredAcceptance,
            &focus.intent.path,
            format!("No task lists {} under Change Acceptance IDs.", criterion.id),
        );
    }
    if tasks.len() > TASK_LIMIT {
        checked.warn(
            Code::ManyTasks,
            &plan.ledger_path(),
            format!("The Change has {} tasks; consider splitting it.", tasks.len()),
        );
    }
    files
}

/// Gives the ids of the criteria that the task serves.
fn check_task(
    focus: &Focus,
    task: &Task,
    criteria: &[Criterion],
    constraints: &[String],
    checked: &mut Checked,
) -> Vec<String> {
    let id = &task.id;
    if task.complexity > Some(COMPLEXITY_LIMIT) && !task.status.is_finished() {
        checked.warn(
            Code::TooComplex,
            &task.ledger,
            format!("Task {id} has a complexity above {COMPLEXITY_LIMIT}; split it."),
        );
    }
    let path = task.context_file.as_deref().unwrap_or_default();
    let Some(Some(context)) = checked.readable(path, TaskContext::read(focus.project, task)) else { return vec![] };
    checked.findings.extend(findings::status_mismatch(task, &context));
    let own = context.acceptance();
    report_problems(&problems_before_running(&own), checked);
    for unknown in subject::undefined_ids(&own, criteria) {
        checked.find(
            Code::UnknownAcceptance,
            path,
            format!("Task {id} names {unknown}, which {} does not define.", focus.intent.path),
        );
    }
    for named in
        context.constraint_ids().iter().filter(|named| !constraints.iter().any(|known| ids::same(known, named)))
    {
        checked.find(
            Code::UnknownConstraint,
            path,
            format!("Task {id} names {named}, which the north star does not define."),
        );
    }
    if !task.status.is_finished() && context.is_unfilled() {
        checked.warn(Code::UnfilledContext, path, format!("The Context of task {id} still has placeholders."));
    }
    if !task.status.is_finished() && context.target_files().len() > FILE_LIMIT {
        checked.warn(
            Code::ManyFiles,
            path,
            format!("Task {id} targets over {FILE_LIMIT} files; consider splitting it."),
        );
    }
    subject::served(criteria, &own).into_iter().map(|criterion| criterion.id.clone()).collect()
}

fn check_acceptance(focus: &Focus, criteria: &[Criterion], checked: &mut Checked) {
    let path = &focus.intent.path;
    if let Some(subject) = checked.readable(&focus.change().directory(), Subject::of_intent(focus)) {
        report_problems(&problems_before_running(&focus.intent.acceptance()), checked);
        if let Some(warning) = promise::warning(&subject.losses) {
            checked.find(Code::AcceptanceShrank, path, warning);
        }
        if focus.intent.is_accepted() && !subject.has_commands() && !subject.is_research_only {
            let problem = subject::nothing_to_run(&focus.intent.acceptance());
            checked.find(Code::NoAcceptance, path, format!("Line {}: {}", problem.line, problem.message));
        }
    }
    let mut references = References::new(focus.project);
    for Criterion { id, commands, trace, .. } in criteria {
        for reference in
            references::mentioned(trace).into_iter().filter(|reference| references.resolve(reference).is_none())
        {
            checked.find(Code::BrokenTrace, path, format!("The Trace of {id} ({reference}) does not resolve."));
        }
        if commands.is_empty() {
            checked.warn(
                Code::NoCommand,
                path,
                format!("{id} has no command in backticks, so `ubp verify` cannot check it."),
            );
        }
    }
}

fn report_problems(problems: &[Problem], checked: &mut Checked) {
    for problem in problems {
        checked.find(Code::UnreadableAcceptance, &problem.file, format!("Line {}: {}", problem.line, problem.message));
    }
}
