//! Which skill comes next. The first rule that applies wins; what needs judgment comes back as a question.

use super::goal::Goal;
use super::intent::{self, Intent};
use super::ledger::{self, Status, Task};
use super::test_report::{Rulings, TestReport};
use super::{Project, markdown, stored_path};
use crate::support::text;

/// The rulings on a finding that mean more work: each with its skill and the reason to give.
const FOLLOW_UPS: [(&str, &str, &str); 3] = [
    ("fix", "ultra-dev", "The owner chose to repair a finding."),
    ("research", "ultra-research", "The owner asked for more evidence on a finding."),
    ("change-scope", "ultra-change", "The owner chose to alter the scope."),
];

#[derive(Default)]
pub struct Route {
    pub skill: Option<&'static str>,
    pub evidence: String,
    pub question: Option<String>,
}

impl Route {
    pub fn to(skill: &'static str, evidence: impl Into<String>) -> Route {
        Route { skill: Some(skill), evidence: evidence.into(), question: None }
    }

    pub fn undecided(evidence: impl Into<String>) -> Route {
        Route { evidence: evidence.into(), ..Route::default() }
    }

    pub fn asking(self, question: impl Into<String>) -> Route {
        Route { question: Some(question.into()), ..self }
    }
}

/// The route while the project lacks a brief or a north star.
pub fn for_baseline(goal: &Goal, intent: Option<&Intent>) -> Option<Route> {
    if goal.one_line().is_none() {
        return Some(Route::to("ultra-init", "The project brief has no settled One-line."));
    }
    let is_emergency =
        intent.is_some_and(|intent| intent.header("Profile") == "incident" && intent.header("Status") == "accepted");
    (!goal.is_accepted() && !is_emergency).then(|| Route::to("ultra-research", "There is no accepted north star."))
}

/// The route until every task of the Change is completed.
pub fn for_change(project: &Project, intent: &Intent, tasks: &[&Task]) -> Option<Route> {
    let (blocking, in_progress) = (intent.blocking_decisions(), ledger::in_progress(tasks));
    Some(if intent.header("Status") != "accepted" {
        Route::to("ultra-change", format!("{} is not accepted yet.", intent.path))
    } else if !blocking.is_empty() {
        Route::to("ultra-change", format!("{} has a blocking decision.", intent.path))
            .asking(format!("What does the owner decide? {}", blocking.join("; ")))
    } else if tasks.is_empty() {
        before_planning(project, intent)
    } else if let Some(task) = ledger::current(tasks) {
        let state = if task.status == Status::InProgress { "is in progress" } else { "is the first that is ready" };
        Route::to("ultra-dev", format!("Task {} {state}.", task.id))
    } else if !in_progress.is_empty() {
        let ids = text::some_of(&in_progress.iter().map(|task| &task.id).collect::<Vec<_>>(), 10);
        Route::to("ultra-dev", "Several tasks are in progress.")
            .asking(format!("Which of {ids} goes on? Set the others back to pending."))
    } else if tasks.iter().any(|task| task.status != Status::Completed) {
        Route::to("ultra-plan", "Tasks remain, but none is ready; `ubp check` shows why.")
    } else {
        return None;
    })
}

fn before_planning(project: &Project, intent: &Intent) -> Route {
    let section = intent.document.section(&["Research Disposition"]);
    let plan = Route::to("ultra-plan", format!("The Change {} is accepted and has no tasks.", intent.id));
    if !matches!(&*intent::first_word(&section, "Disposition"), "bounded" | "required") {
        return plan;
    }
    let field = |name| markdown::field(&section, name).unwrap_or("not stated");
    let cited =
        section.split(|letter: char| letter.is_whitespace() || "`()#,;".contains(letter)).filter_map(stored_path);
    let cites_report = cited
        .filter(|path| path.contains("research/"))
        .any(|path| project.exists(&path) || project.exists(&format!(".ultra/{path}")));
    let question = format!(
        "Is this exit evidence in hand: {}? If not, ultra-research; if the intent does not reflect it, ultra-change; else ultra-plan.",
        field("Required exit evidence")
    );
    let research = Route::to(
        "ultra-research",
        format!(
            "The intent asks for research and cites no report. Question: {} Lenses: {}",
            field("Question"),
            field("Selected lenses")
        ),
    );
    if cites_report { plan } else { research }.asking(question)
}

/// The route once every task is completed.
pub fn for_report(report: Option<&TestReport>, stale: &[&str]) -> Route {
    let Some(report) = report else {
        return Route::to("ultra-test", "All tasks are completed, and there is no test report.");
    };
    if !stale.is_empty() {
        return Route::to(
            "ultra-test",
            format!("All tasks are completed, and the test report is stale ({}).", stale.join(", ")),
        );
    }
    let rulings = report.rulings();
    let chose = |decision: &str| rulings.iter().flat_map(|rulings| &rulings.decisions).any(|made| made == decision);
    if let Some((_, skill, evidence)) = FOLLOW_UPS.into_iter().find(|(decision, ..)| chose(decision)) {
        return Route::to(skill, evidence);
    }
    if report.passed() && !report.has_serious_finding_open() {
        return Route::to("ultra-deliver", "The test report is fresh and passes.");
    }
    let question = match rulings {
        Some(Rulings { open, .. }) if !open.is_empty() => {
            format!("Does the owner fix, accept, research or change the scope for: {}?", text::some_of(&open, 5))
        }
        Some(Rulings { decisions, .. }) if decisions.is_empty() => {
            "It lists no finding. Is the audit unfinished (ultra-test), or what does the owner choose?".into()
        }
        Some(Rulings { decisions, .. }) if decisions.iter().all(|decision| decision == "accept-risk") => {
            return Route::to("ultra-deliver", "The owner accepted the risk of every finding.");
        }
        _ => {
            "Read `owner_disposition`: a repair is ultra-dev, more evidence ultra-research, other scope ultra-change, \
              and every finding accepted ultra-deliver."
                .into()
        }
    };
    Route::undecided("The test report is fresh and does not pass.").asking(question)
}
