//! `ubp review`.

use super::Context;
use super::output::list;
use crate::project::review::packet::{self, Scope};
use crate::project::review::{session_directory, summary};
use crate::support::json;
use anyhow::Result;
use serde_json::Value;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Freeze the packet, and write a blank for each lens to fill in
    #[command(
        after_help = "Examples:\n  ubp review start --task t1\n  ubp review start --range main..HEAD --skip 'review-comments=no prose changed'"
    )]
    Start {
        #[command(flatten)]
        scope: ScopeArguments,
        /// Leave a lens out; may be repeated
        #[arg(long, value_name = "LENS=REASON")]
        skip: Vec<String>,
    },
    /// Validate the lens files, and compute the verdict
    Summary {
        /// The session [default: the newest]
        session: Option<String>,
    },
    /// Record what was decided about a finding. Only a rejected P0 or P1 stops counting
    Dispose {
        /// The finding's id
        finding: String,
        /// The decision
        #[arg(long = "as", value_name = "DECISION", value_parser = ["accepted", "rejected", "deferred", "clarification-needed"])]
        decision: String,
        /// Why
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
        /// The session [default: the newest]
        #[arg(long)]
        session: Option<String>,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct ScopeArguments {
    /// The work since this task started
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// The work since the active Change began
    #[arg(long)]
    change: bool,
    /// The active Change's intent and tasks
    #[arg(long)]
    plan: bool,
    /// These commits; needs no Change
    #[arg(long, value_name = "A..B")]
    range: Option<String>,
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let project = context.project()?;
    match command {
        Command::Start { scope, skip } => {
            let whole = if scope.plan { Scope::Plan } else { Scope::Change };
            let scope = scope.task.map(Scope::Task).or(scope.range.map(Scope::Range)).unwrap_or(whole);
            let skipped = skip
                .iter()
                .map(|skip| skip.split_once('=').unwrap_or((skip, "")))
                .map(|(lens, reason)| (lens.into(), reason.into()))
                .collect();
            context.report(&packet::start(&project, &scope, &skipped)?, |started| {
                let lenses = list(
                    &format!("Lenses, each saving its <lens>.template.json as <lens>.json in {}", started.directory),
                    &started.lenses,
                );
                format!(
                    "Session: {}\nPacket: {}\nDigest: {}\nFiles in the diff: {}\n{lenses}",
                    started.session,
                    started.packet,
                    started.packet_digest,
                    started.diff_files.len()
                )
            })
        }
        Command::Summary { session } => {
            context.report(&summary::summarize(&project, &session_directory(&project, session.as_deref())?)?, describe)
        }
        Command::Dispose { finding, decision, reason, session } => context.report(
            &summary::dispose(
                &project,
                &session_directory(&project, session.as_deref())?,
                &finding,
                &decision,
                &reason,
            )?,
            describe,
        ),
    }
}

fn describe(summary: &Value) -> String {
    let finding = |finding: &Value| {
        let [id, severity, file, title] = ["id", "severity", "file", "title"].map(|key| json::text(&finding[key]));
        let ruling =
            finding["disposition"]["decision"].as_str().map(|decision| format!(" ({decision})")).unwrap_or_default();
        format!("{severity} {id} {file}:{} {title}{ruling}", finding["line"])
    };
    let findings = list("Findings", json::elements(&summary["findings"]).iter().map(finding));
    let limitations = list("Limitations", json::elements(&summary["limitations"]).iter().map(json::text));
    format!("{findings}{limitations}{}: {}", json::text(&summary["session"]), json::text(&summary["verdict"]))
}
