//! `ubp change`.

use super::context::Context;
use super::output::list;
use crate::store::change::State;
use crate::workflow::change::{self, Accepted, Ended, Listed};
use anyhow::Result;
use serde::Serialize;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the draft intent of a new Change
    New {
        /// Unique across active, archived and abandoned Changes
        id: String,
        /// One line
        #[arg(long, allow_hyphen_values = true)]
        title: String,
        /// The smallest that fits
        #[arg(long, default_value = "standard", value_parser = ["quick", "standard", "major", "incident"])]
        profile: String,
        /// Open it although another is active, and switch to it
        #[arg(long)]
        beside: bool,
    },
    /// Record that the owner accepts the Change and its criteria as they stand
    Accept {
        /// The Change [default: the one that this checkout works on]
        id: Option<String>,
        /// Why, if criteria were removed or changed; `ubp gate` shows it to the reviewer
        #[arg(long, allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// List the Changes; a star marks the one that this checkout works on
    List,
    /// Choose the active Change that this checkout works on
    Switch {
        /// The Change
        id: String,
    },
    /// Archive a Change, once delivery.md is written and nothing is open
    Archive {
        /// The Change [default: the one that this checkout works on]
        id: Option<String>,
        /// The owner's reason to archive it with something open; both are recorded in delivery.md
        #[arg(long, allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Close a Change unfinished; its tasks and evidence stay
    Abandon {
        /// The Change [default: the one that this checkout works on]
        id: Option<String>,
        /// Why
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
        /// What the owner decided
        #[arg(long, allow_hyphen_values = true, default_value = "Abandon")]
        decision: String,
        /// Evidence that can be used again
        #[arg(long, allow_hyphen_values = true, default_value = "None")]
        reusable: String,
        /// How to recover, or the Change that follows
        #[arg(long, allow_hyphen_values = true, default_value = "None")]
        successor: String,
    },
}

#[derive(Serialize)]
struct Opened {
    path: String,
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let project = &context.project()?;
    match command {
        Command::New { id, title, profile, beside } => {
            let path = change::new(project, &id, &title, &profile, beside)?;
            context.report(&Opened { path }, |opened| format!("Drafted {}", opened.path))
        }
        Command::Accept { id, reason } => {
            context.report(&change::accept(project, id.as_deref(), reason)?, describe_acceptance)
        }
        Command::List => context.report(&change::list(project), |changes| describe_list(changes)),
        Command::Switch { id } => {
            let path = change::switch(project, &id)?;
            context.report(&Opened { path }, |opened| format!("Now working on {}", opened.path))
        }
        Command::Archive { id, reason } => context
            .report(&change::archive(project, id.as_deref(), reason.as_deref())?, |ended| {
                describe_end("Archived", ended)
            }),
        Command::Abandon { id, reason, decision, reusable, successor } => {
            let closure = [
                ("Owner decision", &*decision),
                ("Reason", &reason),
                ("Reusable evidence", &reusable),
                ("Recovery or successor", &successor),
            ];
            context
                .report(&change::abandon(project, id.as_deref(), &closure)?, |ended| describe_end("Abandoned", ended))
        }
    }
}

fn describe_acceptance(accepted: &Accepted) -> String {
    let criteria = if accepted.criteria.is_empty() {
        "as research only".into()
    } else {
        format!("with {}", accepted.criteria.join(", "))
    };
    format!("Change {}: accepted {criteria}.\n{}", accepted.change, list("Given up", &accepted.given_up))
}

fn describe_list(changes: &[Listed]) -> String {
    let width = changes.iter().map(|change| change.id.len()).max().unwrap_or_default();
    let line = |change: &Listed| {
        let mark = if change.current { '*' } else { ' ' };
        let state = match change.state {
            State::Active if change.accepted => "active",
            State::Active => "draft",
            State::Archive => "archived",
            State::Abandoned => "abandoned",
        };
        let about = change
            .error
            .clone()
            .unwrap_or_else(|| format!("{}/{} tasks  {}", change.completed, change.tasks, change.title));
        format!("{mark} {:width$}  {state:9}  {about}\n", change.id)
    };
    if changes.is_empty() {
        "There is no Change; start one with `ubp change new`.".into()
    } else {
        changes.iter().map(line).collect()
    }
}

fn describe_end(verb: &str, ended: &Ended) -> String {
    let resumed = ended.resumed.as_ref().map(|id| format!("\nNow working on the Change {id}.")).unwrap_or_default();
    format!("{verb} in {}{resumed}", ended.path)
}
