//! `ubp status`: where things stand, worked out afresh from the files and Git.

use super::context::TaskContext;
use super::git::Git;
use super::goal::Goal;
use super::intent::{self, Intent};
use super::ledger::{self, Graph, Ledger, Status, Task};
use super::route::{self, Route};
use super::test_report::{self, TestReport};
use super::{Project, check, digest, markdown, migrate, stored_path};
use crate::support::text;
use anyhow::Result;
use serde::Serialize;

const STALLED_AFTER_SECONDS: i64 = 3 * 24 * 3600;
const WARNING_LIMIT: usize = 12;

#[derive(Default, Serialize)]
pub struct Standing {
    pub route: Option<&'static str>,
    pub evidence: String,
    pub question: Option<String>,
    pub change: Option<String>,
    pub change_title: Option<String>,
    pub task: Option<String>,
    pub task_title: Option<String>,
    pub tasks: Counts,
    pub resume_note: Option<String>,
    pub stale: Vec<String>,
    pub risks: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub total: usize,
    pub completed: usize,
    pub in_progress: usize,
    pub pending: usize,
    pub longest_chain: usize,
}

pub fn standing(project: Option<&Project>) -> Standing {
    let mut standing = Standing::default();
    let route = match project {
        None => Route::to("ultra-init", "There is no .ultra/ directory."),
        Some(project) => survey(project, &mut standing).unwrap_or_else(|error| {
            standing.warnings.push(format!("{error:#}"));
            Route::undecided("The project's files do not give one answer.").asking(format!("{error:#}"))
        }),
    };
    if standing.warnings.len() > WARNING_LIMIT {
        let more = standing.warnings.split_off(WARNING_LIMIT).len();
        standing.warnings.push(format!("{more} more; `ubp check` lists them."));
    }
    Standing { route: route.skill, evidence: route.evidence, question: route.question, ..standing }
}

fn survey(project: &Project, standing: &mut Standing) -> Result<Route> {
    anyhow::ensure!(!migrate::is_needed(project), "this is a Claude-harness project; run `ubp migrate`");
    let goal = Goal::read(project)?;
    standing.stale.extend(stale_distillate(project)?);
    let intent = match Intent::active(project) {
        Ok(intent) => intent,
        Err(error) => {
            let Some(route) = route::for_baseline(&goal, None) else { return Err(error) };
            standing.warnings.push(format!("{error:#}"));
            return Ok(route);
        }
    };
    let baseline = route::for_baseline(&goal, intent.as_ref());
    let Some(intent) = intent else {
        let idle = Route::undecided("There is no active Change.").asking(
            "Is there a new request? If so, ultra-change; if the north star does not cover it, ultra-research first.",
        );
        return Ok(baseline.unwrap_or(idle));
    };
    (standing.change, standing.change_title) = (Some(intent.id.clone()), Some(intent.title().into()));
    let ledger = Ledger::read(project)?;
    let tasks = ledger.of_change(&intent.id);
    describe_tasks(project, &ledger, &tasks, standing)?;
    let flags = markdown::field_paragraph(intent.document.preamble(), "Risk flags")
        .filter(|flags| markdown::slug(flags) != "none" && !markdown::is_placeholder(flags));
    standing.risks.extend(flags.map(|flags| format!("Risk flags: {flags}")));

    let (mut report, mut stale) = (TestReport::read(project)?, vec![]);
    report.take_if(|report| report.other_change(&intent.id).is_some());
    match Git::open(&project.root) {
        Some(git) => {
            let status = git.status()?;
            standing
                .warnings
                .extend(git.require_head().err().map(|error| format!("Reviews and reports need a commit: {error}.")));
            if !status.is_empty() {
                standing
                    .warnings
                    .push(format!("Uncommitted: {}.", text::some_of(&status.keys().collect::<Vec<_>>(), 3)));
            }
            if let Some(report) = &report {
                stale = report.stale_fields(project, &intent, &ledger, &git, &status)?;
                standing.risks.extend(report.risks());
            }
        }
        None => {
            standing.warnings.push("This is not a Git repository; run `git init`.".into());
            stale.extend(report.iter().map(|_| "no repository"));
        }
    }
    standing.stale.extend((!stale.is_empty()).then(|| format!("{} ({})", test_report::PATH, stale.join(", "))));
    let revised = north_star_was_revised(project, &intent)
        .then(|| Route::to("ultra-change", "The north star changed after this intent was traced to it."));
    Ok(baseline
        .or(revised)
        .or_else(|| route::for_change(project, &intent, &tasks))
        .unwrap_or_else(|| route::for_report(report.as_ref(), &stale)))
}

fn describe_tasks(project: &Project, ledger: &Ledger, tasks: &[&Task], standing: &mut Standing) -> Result<()> {
    let count = |status| tasks.iter().filter(|task| task.status == status).count();
    let graph = Graph::new(tasks);
    standing.tasks = Counts {
        total: tasks.len(),
        completed: count(Status::Completed),
        in_progress: count(Status::InProgress),
        pending: count(Status::Pending),
        longest_chain: graph.depths.iter().max().map_or(0, |depth| depth + 1),
    };
    if let Some(task) = ledger::current(tasks) {
        (standing.task, standing.task_title) = (Some(task.id.clone()), Some(task.title.clone()));
        let context = TaskContext::read(project, task)?;
        standing.resume_note = context.as_ref().and_then(TaskContext::resume_note);
        standing.warnings.extend(
            context.and_then(|context| check::status_mismatch(ledger, task, &context)).map(|finding| finding.message),
        );
    }
    standing.warnings.extend(check::ledger_findings(project, tasks, &graph).into_iter().map(|finding| finding.message));
    let now = jiff::Timestamp::now().as_second();
    for task in ledger::in_progress(tasks) {
        if task.started_second().is_some_and(|started| now - started > STALLED_AFTER_SECONDS) {
            standing.warnings.push(format!("Task {} has been in progress for over 3 days.", task.id));
        }
    }
    let is_hard = |task: &&Task| task.status != Status::Completed && task.complexity >= Some(6);
    if let Some(run) = tasks.windows(3).find(|run| run.iter().all(is_hard)) {
        standing.risks.push(format!("Tasks {} to {} are all of complexity 6 or more.", run[0].id, run[2].id));
    }
    Ok(())
}

fn stale_distillate(project: &Project) -> Result<Option<String>> {
    const PATH: &str = ".ultra/specs/research-distillate.md";
    let revisions = project.document(PATH)?.map(|document| document.section(&["Source Revisions"])).unwrap_or_default();
    let moved_on = |row: &markdown::Row| {
        let name = row.cells().next()?.text.trim();
        let path =
            [stored_path(name)?, format!(".ultra/specs/{name}")].into_iter().find(|path| project.is_file(path))?;
        let hash = row.cells().map(|cell| cell.text.trim()).find(|text| is_hash(text))?;
        digest::has_moved_on(project, &path, hash).then(|| name.to_owned())
    };
    let changed: Vec<String> = markdown::table_rows(&revisions).iter().filter_map(moved_on).collect();
    Ok((!changed.is_empty()).then(|| format!("{PATH} ({} changed)", changed.join(", "))))
}

/// An intent in the 3.0 form records the north star that it was traced to.
fn north_star_was_revised(project: &Project, intent: &Intent) -> bool {
    let recorded = intent::first_word(&intent.document.section(&["North Star Trace"]), "North Star digest");
    is_hash(&recorded) && digest::has_moved_on(project, super::goal::NORTH_STAR, &recorded)
}

fn is_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
