//! `ubp review`.

use super::context::Context;
use super::output::list;
use crate::store::finding::Decision;
use crate::store::review::LensFinding;
use crate::workflow::focus::Focus;
use crate::workflow::review::packet::{self, Scope, Started};
use crate::workflow::review::sessions;
use crate::workflow::review::summary::{self, Summary};
use anyhow::{Context as _, Result};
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
    /// The work since the Change began
    #[arg(long)]
    change: bool,
    /// The Change's intent and tasks
    #[arg(long)]
    plan: bool,
    /// These commits; needs no Change
    #[arg(long, value_name = "A..B")]
    range: Option<String>,
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let project = &context.project()?;
    match command {
        Command::Start { scope, skip } => {
            let pairs = skip.iter().map(|skip| skip.split_once('=').unwrap_or((skip, "")));
            let skipped = pairs.map(|(lens, reason)| (lens.into(), reason.into())).collect();
            let started = if let Some(range) = &scope.range {
                packet::start(project, &Scope::Range(range), skipped)?
            } else if let Some(reference) = &scope.task {
                let (focus, task) = Focus::of_task(project, reference)?;
                packet::start(project, &Scope::Task(&focus, &task), skipped)?
            } else {
                let focus = Focus::require(project)?;
                packet::start(project, &if scope.plan { Scope::Plan(&focus) } else { Scope::Change(&focus) }, skipped)?
            };
            context.report(&started, describe_start)
        }
        Command::Summary { session } => {
            context.report(&summary::summarize(project, &sessions::find(project, session.as_deref())?)?, describe)
        }
        Command::Dispose { finding, decision, reason, session } => {
            let session = sessions::find(project, session.as_deref())?;
            let decision = Decision::parse(&decision).context("there is no such decision")?;
            context.report(&summary::dispose(project, &session, &finding, decision, &reason)?, describe)
        }
    }
}

fn describe_start(started: &Started) -> String {
    let heading = format!("Lenses, each saving its <lens>.template.json as <lens>.json in {}", started.directory);
    format!(
        "Session: {}\nPacket: {}\nDigest: {}\nFiles in the diff: {}\n{}{}",
        started.session,
        started.packet,
        started.packet_digest,
        started.diff_files.len(),
        list("Warnings", &started.warnings),
        list(&heading, &started.lenses)
    )
}

fn describe(summary: &Summary) -> String {
    let line = |found: &LensFinding| {
        let ruling =
            found.disposition.as_ref().map(|ruling| format!(" ({})", ruling.decision.name())).unwrap_or_default();
        format!("{} {} {}:{} {}{ruling}", found.severity.name(), found.id, found.file, found.line, found.title)
    };
    let findings = list("Findings", summary.findings.iter().map(line));
    format!("{findings}{}{}: {}", list("Limitations", &summary.limitations), summary.session, summary.verdict.name())
}
