//! Three-way verification: three separate views, and how far they agree. Agreement is not proof.

use super::{Panel, Point, View, participant};
use crate::delegate::Host;
use crate::project::markdown::slug;
use crate::support::environment::Environment;
use crate::support::{disk, json};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::Path;

/// Points this close together in one file are about the same place.
const SAME_PLACE_LINES: u64 = 5;
const SAME_FIGURE_RATIO: f64 = 1.2;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Choose among the options
    Decision,
    /// Find the likely causes
    Diagnose,
    /// Find defects
    Audit,
    /// Give a figure
    Estimate,
}

pub struct Question {
    mode: Mode,
    text: String,
    options: Vec<String>,
    own: Option<View>,
}

impl Question {
    /// `own` is the caller's answer, which has to exist before anyone else is asked.
    pub fn new(
        mode: Mode,
        text: String,
        options: Vec<String>,
        own: Option<&Path>,
        hosts: &[Host],
        environment: &Environment,
    ) -> Result<Question> {
        ensure!(
            hosts.len() + usize::from(own.is_some()) == 3,
            "three views are needed: three --with, or two and --own"
        );
        ensure!(
            mode != Mode::Decision || options.len() >= 2,
            "a decision needs two or more --option, so that choices can be compared"
        );
        let mut question = Question { mode, text, options, own: None };
        if let Some(path) = own {
            let view = disk::read_text(path)?
                .context("it does not exist")
                .and_then(|text| question.checked(View::parse(&text, environment)?));
            question.own = Some(view.with_context(|| format!("{} cannot be used as your own answer", path.display()))?);
        }
        Ok(question)
    }

    fn prompt(&self) -> String {
        let ask = match self.mode {
            Mode::Decision => format!("Put exactly one of these options in `choice`, and its trade-offs and risks in `answer`: {}", json!(self.options)),
            Mode::Diagnose => "Give the three likeliest causes as `points`, each at its file and line, with the evidence and a test that would confirm it.".into(),
            Mode::Audit => "Give each finding as one of `points`, at its file and line, starting the claim with its severity.".into(),
            Mode::Estimate => "Put your estimate in `figure`, in the question's unit, and the breakdown in `answer`.".into(),
        };
        format!("{ask}\n\nThe question:\n\n{}", self.text)
    }

    fn checked(&self, mut view: View) -> Result<View> {
        if self.mode == Mode::Decision {
            let is_exact = |option: &&String| option.trim().eq_ignore_ascii_case(view.choice.trim());
            let option = self
                .options
                .iter()
                .find(is_exact)
                .or_else(|| self.options.iter().find(|option| slug(option) == slug(&view.choice)));
            view.choice =
                option.with_context(|| format!("its choice {:?} is none of the options", view.choice))?.clone();
        }
        ensure!(self.mode != Mode::Estimate || view.figure > 0.0, "it gave no figure");
        Ok(view)
    }

    /// What is claimed, with who claims it, the best supported first.
    fn claims<'a>(&self, views: &[(&'a str, &View)]) -> Vec<(String, Vec<&'a str>)> {
        let supporters = |agrees: &dyn Fn(&View) -> bool| {
            views.iter().filter(|(_, view)| agrees(view)).map(|(id, _)| *id).collect::<Vec<_>>()
        };
        let mut claims = vec![];
        let mut places: Vec<&Point> = vec![];
        for (_, view) in views {
            match self.mode {
                Mode::Decision => claims.push((view.choice.clone(), supporters(&|other| other.choice == view.choice))),
                Mode::Estimate => {
                    let is_near =
                        |other: &View| (view.figure..=view.figure * SAME_FIGURE_RATIO).contains(&other.figure);
                    let near: Vec<f64> =
                        views.iter().filter(|(_, other)| is_near(other)).map(|(_, other)| other.figure).collect();
                    claims.push((
                        format!("about {:.2}", near.iter().sum::<f64>() / near.len() as f64),
                        supporters(&is_near),
                    ));
                }
                Mode::Diagnose | Mode::Audit if view.points.is_empty() => {
                    claims.push(("nothing found".into(), supporters(&|other| other.points.is_empty())))
                }
                Mode::Diagnose | Mode::Audit => {
                    for point in &view.points {
                        if !places.iter().any(|known| is_same_place(known, point)) {
                            claims.push((
                                format!("{}:{} {}", point.file, point.line, point.claim),
                                supporters(&|other| other.points.iter().any(|theirs| is_same_place(point, theirs))),
                            ));
                            places.push(point);
                        }
                    }
                }
            }
        }
        claims.sort_by(|left, right| right.1.len().cmp(&left.1.len()).then_with(|| left.0.cmp(&right.0)));
        claims.dedup();
        claims
    }
}

fn is_same_place(left: &Point, right: &Point) -> bool {
    let (ours, theirs) =
        (Path::new(left.file.trim_start_matches("./")), Path::new(right.file.trim_start_matches("./")));
    !left.file.is_empty()
        && !right.file.is_empty()
        && (ours.ends_with(theirs) || theirs.ends_with(ours))
        && left.line.abs_diff(right.line) <= SAME_PLACE_LINES
}

pub fn verify(panel: &Panel, question: &Question, hosts: &[Host]) -> Result<Value> {
    let asked = panel.ask(&hosts.iter().map(|host| (host, question.prompt())).collect::<Vec<_>>());
    let answers = hosts.iter().map(Host::label).zip(asked.into_iter().map(|view| question.checked(view?)));
    let answers: Vec<(String, Result<View>)> =
        question.own.iter().map(|own| ("caller".into(), Ok(own.clone()))).chain(answers).collect();
    let views: Vec<(&str, &View)> =
        answers.iter().filter_map(|(id, view)| Some((&**id, view.as_ref().ok()?))).collect();
    let claims = question.claims(&views);
    let confidence = match (views.len(), claims.first().map_or(0, |(_, supporters)| supporters.len())) {
        (0 | 1, _) => None,
        (_, 3) => Some("consensus"),
        (_, 2) => Some("majority"),
        _ => Some("no_consensus"),
    };
    let mut warnings: Vec<String> = answers
        .iter()
        .filter_map(|(id, view)| Some(format!("The view of {id} is missing: {:#}", view.as_ref().err()?)))
        .collect();
    warnings.extend((views.len() == 1).then(|| "This is one source, so there is no score.".into()));
    let is_repeated =
        |(index, host): (usize, &Host)| hosts[..index].iter().any(|earlier| earlier.label() == host.label());
    warnings.extend(
        hosts
            .iter()
            .enumerate()
            .any(is_repeated)
            .then(|| "One model answered more than once, so the views are not independent.".into()),
    );
    let mode = json::to_value(&question.mode);
    let record = panel.publish(&format!("verify-{}", json::text(&mode)), "metadata.json", json!({
        "mode": mode, "scope": question.text, "confidence": confidence, "degraded": views.len() < 3, "agents_responded": views.len(),
        "claims": claims.iter().map(|(claim, supporters)| json!({"claim": claim, "supported_by": supporters})).collect::<Vec<_>>(),
        "participants": answers.iter().map(|(id, view)| participant(id, view)).collect::<Vec<_>>(), "warnings": warnings,
    }))?;
    panel.project.write(&format!("{}/synthesis.md", json::text(&record["directory"])), synthesis(&record))?;
    Ok(record)
}

/// The record as Markdown.
pub fn synthesis(record: &Value) -> String {
    let list = |key: &str, line: &dyn Fn(&Value) -> String| {
        json::elements(&record[key])
            .iter()
            .map(|item| format!("- {}\n", crate::support::text::one_line(&line(item))))
            .collect::<String>()
    };
    let names =
        |claim: &Value| json::elements(&claim["supported_by"]).iter().map(json::text).collect::<Vec<_>>().join(", ");
    format!(
        "# Three-way {}: {}{}\n\n{}\n\n## Claims, best supported first\n\n{}\n## Views\n\n{}\n## Warnings\n\n{}- Agreement is not proof; check a claim before acting on it.\n",
        json::text(&record["mode"]),
        record["confidence"].as_str().unwrap_or("no score"),
        if record["degraded"] == true { " (degraded)" } else { "" },
        crate::project::markdown::as_text(json::text(&record["scope"])),
        list("claims", &|claim| format!("{} ({})", json::text(&claim["claim"]), names(claim))),
        list("participants", &|who| format!(
            "{}: {}",
            json::text(&who["id"]),
            who["view"]["answer"].as_str().unwrap_or("no answer")
        )),
        list("warnings", &|warning| json::text(warning).into()),
    )
}
