//! `ubp report`: one self-contained page. The template escapes every value.

mod graph;

use super::git::{Commit, Git};
use super::goal::Goal;
use super::intent::Intent;
use super::ledger::{Ledger, Task};
use super::status::{self, Standing};
use super::verify::{Choice, Subject, Verdict};
use super::{Project, markdown, review, trace, trail};
use crate::support::environment::Environment;
use crate::support::{disk, json, text};
use anyhow::Result;
use askama::Template;
use std::collections::HashMap;

pub const DEFAULT_PATH: &str = ".ultra/.runtime/report.html";

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    name: &'a str,
    generated: String,
    standing: Standing,
    goal: Vec<(&'static str, String)>,
    outcome: Option<String>,
    tasks: Vec<&'a Task>,
    picture: graph::Picture,
    specs: Vec<Spec>,
    verdict: Result<Verdict, String>,
    review: Option<Review>,
    trail: Vec<trail::Entry>,
    commits: Vec<Commit>,
}

struct Spec {
    name: String,
    /// Each heading, with the tasks that trace to it.
    sections: Vec<(String, String)>,
    covered: usize,
}

struct Review {
    session: String,
    verdict: String,
    /// Id, severity, title, place and disposition.
    findings: Vec<[String; 5]>,
}

pub fn render(project: &Project, environment: &Environment) -> Result<String> {
    let (ledger, intent) = (Ledger::read(project)?, Intent::active(project).ok().flatten());
    let tasks = intent.as_ref().map_or_else(|| ledger.tasks.iter().collect(), |intent| ledger.of_change(&intent.id));
    let page = Page {
        name: disk::file_name(&project.root),
        generated: text::now(),
        standing: status::standing(Some(project)),
        goal: Goal::read(project)?.parts().0,
        outcome: intent.and_then(|intent| intent.document.settled(&["Outcome"])),
        picture: graph::draw(&tasks),
        tasks,
        specs: specs(project, &ledger)?,
        verdict: Subject::choose(project, &Choice::Change, environment)
            .and_then(|subject| subject.verdict(project))
            .map_err(|error| format!("{error:#}")),
        review: latest_review(project),
        trail: trail::recent(project, 12),
        commits: Git::open(&project.root).map(|git| git.recent_commits(8)).unwrap_or_default(),
    };
    Ok(page.render()?)
}

fn specs(project: &Project, ledger: &Ledger) -> Result<Vec<Spec>> {
    let mut tracing: HashMap<(String, String), Vec<&str>> = HashMap::new();
    for task in &ledger.tasks {
        task.trace_to
            .iter()
            .filter_map(|reference| trace::split(reference))
            .for_each(|place| tracing.entry(place).or_default().push(&task.id));
    }
    let mut specs = vec![];
    for name in project.list(".ultra/specs").into_iter().filter(|name| name.ends_with(".md")) {
        let path = format!(".ultra/specs/{name}");
        let Some(document) = project.document(&path)? else { continue };
        let tasks_of = |title: &str| {
            tracing
                .get(&(path.clone(), markdown::anchor_key(title)))
                .map(|ids| text::some_of(ids, 8))
                .unwrap_or_default()
        };
        let sections: Vec<_> = document
            .headings
            .iter()
            .filter(|heading| heading.level > 1)
            .map(|heading| (heading.title.clone(), tasks_of(&heading.title)))
            .collect();
        specs.push(Spec { name, covered: sections.iter().filter(|(_, tasks)| !tasks.is_empty()).count(), sections });
    }
    Ok(specs)
}

fn latest_review(project: &Project) -> Option<Review> {
    let summary = project.json(&review::summary::path(&review::session_directory(project, None).ok()?)).ok()??;
    let row = |finding: &serde_json::Value| {
        let field = |key: &str| json::text(&finding[key]).to_owned();
        let ruling = ["decision", "reason"]
            .iter()
            .filter_map(|key| finding["disposition"][key].as_str())
            .collect::<Vec<_>>()
            .join(": ");
        [field("id"), field("severity"), field("title"), format!("{}:{}", field("file"), finding["line"]), ruling]
    };
    let findings = json::elements(&summary["findings"]).iter().map(row).collect();
    Some(Review {
        session: json::text(&summary["session"]).into(),
        verdict: json::text(&summary["verdict"]).into(),
        findings,
    })
}

/// Markdown as runs of text, each marked as code or not, so that the page can show code spans without any raw HTML.
fn runs(source: &str) -> Vec<(bool, String)> {
    let is_balanced = source.matches('`').count().is_multiple_of(2);
    let bulleted = format!("\n{source}").replace("\n- ", "\n• ");
    let run =
        |(index, run): (usize, &str)| if index % 2 == 1 { (true, run.into()) } else { (false, run.replace("**", "")) };
    if is_balanced {
        bulleted[1..].split('`').enumerate().map(run).collect()
    } else {
        vec![(false, bulleted[1..].into())]
    }
}
