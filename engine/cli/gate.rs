//! `ubp gate`, with its annotations and job summary for GitHub Actions.

use super::context::{Context, seconds};
use super::output::{self, list};
use crate::support::{json, text};
use crate::workflow::gate::{self, Finding, Outcome};
use anyhow::{Context as _, Result};
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// The branch that the work is to be merged into [default: the repository's main branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// For each command, and everything it starts
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let environment = &context.environment;
    let announce =
        |purpose: &str, command: &str| output::say(&inert(&format!("{purpose}: $ {}", text::one_line(command))));
    let outcome = gate::gate(arguments.base.as_deref(), arguments.timeout, environment, &announce)?;
    if environment.variable("GITHUB_ACTIONS").is_some() {
        for line in outcome.findings.iter().map(annotation) {
            // The runner reads both streams, and JSON must have its own to itself.
            if context.json {
                output::say(&line);
            } else {
                output::print(&line)?;
            }
        }
    }
    if let Some(path) = environment.variable("GITHUB_STEP_SUMMARY") {
        let file = std::fs::File::options().create(true).append(true).open(path);
        let written = file.and_then(|mut file| file.write_all(summary(&outcome).as_bytes()));
        written
            .with_context(|| format!("cannot write the job summary {}; check GITHUB_STEP_SUMMARY", path.display()))?;
    }
    output::with_problems(context.report(&outcome, describe), !outcome.passed)
}

fn verdict(outcome: &Outcome) -> &'static str {
    if outcome.passed { "passed" } else { "failed" }
}

fn describe(outcome: &Outcome) -> String {
    let line = |finding: &Finding| {
        let output: String =
            finding.output.iter().flat_map(|output| output.lines()).map(|line| format!("\n  | {line}")).collect();
        inert(&format!("[{}] {}{output}", json::name_of(&finding.code), text::one_line(&finding.message)))
    };
    let with = |fails: bool| outcome.findings.iter().filter(move |finding| finding.fails == fails).map(line);
    let passes = outcome.checked.iter().filter(|checked| checked.passed).count();
    format!(
        "{}{}Gate against {}: {}, with {passes} of {} checks passing",
        list("Failures", with(true)),
        list("For the reviewer", with(false)),
        outcome.base,
        verdict(outcome),
        outcome.checked.len()
    )
}

/// A pull request's text must not be taken for a command to the runner. The newer form counts only at the start of a
/// line, where such text never stands, but the older one counts anywhere.
fn inert(text: &str) -> String {
    text.replace("##[", "## [")
}

fn annotation(finding: &Finding) -> String {
    let escaped = |text: &str| inert(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let mut properties = vec![format!("title=ubp gate ({})", json::name_of(&finding.code))];
    properties.extend(
        finding.file.as_ref().map(|file| format!("file={}", escaped(file).replace(':', "%3A").replace(',', "%2C"))),
    );
    properties.extend(finding.line.map(|line| format!("line={line}")));
    format!(
        "::{} {}::{}",
        if finding.fails { "error" } else { "warning" },
        properties.join(","),
        escaped(&finding.message)
    )
}

fn summary(outcome: &Outcome) -> String {
    let mut page = format!("## ubp gate: {}\n\nAgainst {}.\n\n", verdict(outcome), as_words(&outcome.base));
    if !outcome.checked.is_empty() {
        page += "| Change | Check | Result | |\n|---|---|---|---|\n";
    }
    for checked in &outcome.checked {
        let change = checked.change.as_deref().unwrap_or("standing");
        let result = if checked.passed { "passed" } else { "**not passed**" };
        page +=
            &format!("| {} | {} | {result} | {} |\n", as_words(change), as_words(&checked.id), as_words(&checked.text));
    }
    page += "\n";
    for finding in &outcome.findings {
        let weight = if finding.fails { "**Fails**" } else { "Note" };
        page += &format!("- {weight} (`{}`): {}\n", json::name_of(&finding.code), as_words(&finding.message));
    }
    page
}

/// `text` on one line, with nothing in it that Markdown or HTML would act on.
fn as_words(text: &str) -> String {
    let mut words = String::new();
    for letter in text::one_line(text).chars() {
        if "\\`*_[]<>|&~!$#".contains(letter) {
            words.push('\\');
        }
        words.push(letter);
    }
    words
}
