//! `ubp verify`.

use super::output::{self, list};
use super::{Context, seconds};
use crate::project::progress::DIMENSIONS;
use crate::project::test_report;
use crate::project::verify::{Choice, Judged, Subject, Verdict, run};
use crate::support::{json, secrets, text};
use anyhow::Result;
use serde_json::{Value, json};
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// This task [default: the one in progress, or else the Change]
    #[arg(long, global = true, value_name = "ID", conflicts_with = "change")]
    task: Option<String>,
    /// The active Change
    #[arg(long, global = true)]
    change: bool,
    /// For each command, and everything it starts
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Judge the criteria from the latest fresh records, and run nothing
    Status,
    /// Record that a criterion cannot be checked here
    Blocked {
        /// Its id
        criterion: String,
        /// What is missing
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
    },
    /// Record a judgment on one of a task's six evidence dimensions
    Dimension {
        /// The dimension
        #[arg(value_parser = DIMENSIONS)]
        name: String,
        /// The judgment
        #[arg(long, value_parser = ["satisfied", "gap", "not_applicable"])]
        status: String,
        /// Why
        #[arg(long, allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        rationale: String,
        /// A file that shows it; may be repeated
        #[arg(long = "ref", value_name = "PATH")]
        references: Vec<String>,
    },
    /// Fill the identities and the recorded commands into test-report.json
    Report,
}

pub fn run(arguments: Arguments, context: &Context) -> Result<ExitCode> {
    let (project, environment) = (context.project()?, &context.environment);
    let choice = match arguments.task {
        _ if arguments.change || matches!(arguments.command, Some(Command::Report)) => Choice::Change,
        Some(id) => Choice::Task(id),
        None => Choice::Current,
    };
    let subject = Subject::choose(&project, &choice, environment)?;
    let verdict = match arguments.command {
        None => run::run(&project, &subject, arguments.timeout, environment, |id, command| {
            output::say(&format!("{id}: $ {command}"))
        })?,
        Some(Command::Status) => subject.verdict(&project)?,
        Some(Command::Blocked { criterion, reason }) => {
            return context.report(&run::record_blocked(&project, &subject, &criterion, &reason)?, describe);
        }
        Some(Command::Dimension { name, status, rationale, references }) => {
            run::record_dimension(&project, &subject, &name, &status, &rationale, &references)?;
            return context
                .report(&json!({"dimension": name, "status": status}), |_| format!("Recorded {name} as {status}."));
        }
        Some(Command::Report) => {
            let verdict = subject.verdict(&project)?;
            let objections =
                test_report::fill(&project, &subject.intent, verdict.criteria.iter().flat_map(report_rows).collect())?;
            return context.report(
                &json!({"path": test_report::PATH, "acceptance": verdict.status, "passed_withdrawn": objections}),
                |_| {
                    format!(
                        "Filled {}; acceptance is {}.\n{}",
                        test_report::PATH,
                        verdict.status,
                        list("`passed` was set to false, because", &objections)
                    )
                },
            );
        }
    };
    let mut shown = json::to_value(&verdict);
    secrets::mask_strings(&mut shown, environment);
    output::with_problems(
        context.report(&shown, |_| describe(&verdict)),
        !matches!(verdict.status, "verified" | "research-only"),
    )
}

/// A row for each command, with no exit code unless it has a fresh record.
fn report_rows(criterion: &Judged) -> Vec<Value> {
    let row = |command: String| match criterion.records.iter().find(|record| record.command == command) {
        Some(record) => {
            json!({"command": command, "exit_code": record.exit_code, "evidence_ref": record.evidence_ref, "criterion": criterion.id})
        }
        None => {
            json!({"command": command, "exit_code": null, "evidence_ref": criterion.status, "criterion": criterion.id})
        }
    };
    criterion.commands.iter().map(|command| row(secrets::mask(command))).collect()
}

fn describe(verdict: &Verdict) -> String {
    let mut text = String::new();
    for criterion in &verdict.criteria {
        text += &format!("{:9} {}  {}\n", criterion.status, criterion.id, text::clip(&criterion.text, 100));
        for record in criterion.records.iter().filter(|record| record.exit_code != Some(0)) {
            let cause =
                record.reason.clone().unwrap_or_else(|| format!("exit {}", record.exit_code.unwrap_or_default()));
            let log =
                if record.evidence_ref == cause { String::new() } else { format!("; see {}", record.evidence_ref) };
            text += &format!("          {cause}{log}\n");
        }
    }
    let subject = verdict.task_id.as_ref().map_or(format!("Change {}", verdict.change_id), |id| format!("Task {id}"));
    let why =
        if verdict.status == "research-only" { " (no criterion has a command, so nothing is claimed)" } else { "" };
    format!("{text}{subject}: {}{why}", verdict.status)
}
