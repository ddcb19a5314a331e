//! `ubp task` and `ubp change`.

use super::Context;
use super::output::list;
use crate::project::context::TaskContext;
use crate::project::ledger::Ledger;
use crate::project::progress::Progress;
use crate::project::trace::Link;
use crate::project::verify::{Choice, Subject};
use crate::project::{Project, change, task};
use crate::support::json;
use anyhow::Result;
use serde_json::json;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum TaskCommand {
    /// Append a task to the active Change, and write its context file
    #[command(
        after_help = "Example:\n  ubp task add t1 --title 'Count visits' --trace specs/product.md#scope --acceptance AC-1"
    )]
    Add {
        /// Unique across all Changes
        id: String,
        /// One line
        #[arg(long, allow_hyphen_values = true)]
        title: String,
        /// The spec section that it serves
        #[arg(long, value_name = "PATH#ANCHOR")]
        trace: String,
        /// Such as feature, bugfix, refactor or repair
        #[arg(long = "type", value_name = "TYPE", default_value = "feature")]
        kind: String,
        /// How urgent it is; the order of work ignores this
        #[arg(long, default_value = "P1", value_parser = ["P0", "P1", "P2", "P3"])]
        priority: String,
        /// 1 to 7; split anything harder
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=7))]
        complexity: u64,
        /// A task that comes first; may be repeated
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        depends: Vec<String>,
        /// An acceptance id of the Change that it serves; may be repeated
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        acceptance: Vec<String>,
    },
    /// Mark a task as in progress
    Start {
        /// The task
        id: String,
    },
    /// Overwrite a task's Resume Note
    Note {
        /// Where to continue, for someone with no memory of this session
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The task [default: the current one]
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Mark a task as completed. Missing evidence is reported, and does not block
    Done {
        /// The task
        id: String,
        /// What was done
        #[arg(long, allow_hyphen_values = true)]
        summary: String,
    },
    /// Show a task with its criteria, files, note and observed progress
    Show {
        /// The task [default: the current one]
        id: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum ChangeCommand {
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
    },
    /// Archive the active Change, once its tasks are completed and delivery.md is written
    Archive,
    /// Close the active Change unfinished; its tasks and evidence stay
    Abandon {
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

pub fn run_task(command: TaskCommand, context: &Context) -> Result<ExitCode> {
    let project = context.project()?;
    let changed = |id: &str, what: &str, warnings: Vec<String>| {
        context.report(&json!({"task": id, "result": what, "warnings": warnings}), |_| {
            format!("Task {id}: {what}.\n{}", list("Warnings", &warnings))
        })
    };
    match command {
        TaskCommand::Add { id, title, trace, kind, priority, complexity, depends, acceptance } => {
            let (path, is_new) = task::add(
                &project,
                &task::NewTask {
                    id: id.clone(),
                    title,
                    kind,
                    priority,
                    complexity,
                    dependencies: depends,
                    trace_to: trace,
                    acceptance_ids: acceptance,
                },
            )?;
            if !is_new {
                super::output::say(&format!(
                    "{path} was already there and is unchanged; list the acceptance ids in it yourself."
                ));
            }
            context.report(&json!({"task": id, "context_file": path}), |_| format!("Task {id}: added. Fill in {path}"))
        }
        TaskCommand::Start { id } => changed(&id, "in progress", task::start(&project, &id)?),
        TaskCommand::Note { text, task } => {
            changed(&task::note(&project, task.as_deref(), &text)?, "Resume Note written", vec![])
        }
        TaskCommand::Done { id, summary } => {
            task::done(&project, &id, &summary)?;
            changed(
                &id,
                "completed",
                evidence_warnings(&project, &id, context).unwrap_or_else(|error| vec![format!("{error:#}")]),
            )
        }
        TaskCommand::Show { id } => {
            let ledger = Ledger::read(&project)?;
            let task = task::chosen(&project, &ledger, id.as_deref())?;
            let (file, progress) = (TaskContext::require(&project, task)?, Progress::read(&project, &task.id));
            let link = Link { criteria: file.bullets(), ..Link::new(&project, task) };
            let observed = crate::project::progress::DIMENSIONS.map(|name| format!("{name}: {}", progress.get(name)));
            let more = json!({"context_file": file.path, "dependencies": task.dependencies, "acceptance_ids": file.acceptance_ids(), "resume_note": file.resume_note(), "progress": progress});
            context.report(&json::merged(json::to_value(&link), more), |_| {
                let lists = [
                    list("Change acceptance", file.acceptance_ids()),
                    list("After", &task.dependencies),
                    list("Resume Note", file.resume_note()),
                    list("Observed", observed),
                ];
                format!("{}{}Context: {}", super::project::describe_link(&link), lists.concat(), file.path)
            })
        }
    }
}

fn evidence_warnings(project: &Project, id: &str, context: &Context) -> Result<Vec<String>> {
    let subject = Subject::choose(project, &Choice::Task(id.into()), &context.environment)?;
    let (verdict, gaps) = (subject.verdict(project)?, subject.evidence(project)?.gaps());
    let unproven = verdict
        .criteria
        .iter()
        .filter(|criterion| criterion.status != "verified")
        .map(|criterion| format!("{} is {}.", criterion.id, criterion.status));
    Ok(unproven.chain((!gaps.is_empty()).then(|| format!("The evidence has gaps: {}.", gaps.join(", ")))).collect())
}

pub fn run_change(command: ChangeCommand, context: &Context) -> Result<ExitCode> {
    let project = context.project()?;
    let (what, path) = match command {
        ChangeCommand::New { id, title, profile } => ("Drafted", change::new(&project, &id, &title, &profile)?),
        ChangeCommand::Archive => ("Archived in", change::archive(&project)?),
        ChangeCommand::Abandon { reason, decision, reusable, successor } => {
            let closure = [
                ("Owner decision", &*decision),
                ("Reason", &reason),
                ("Reusable evidence", &reusable),
                ("Recovery or successor", &successor),
            ];
            ("Abandoned in", change::abandon(&project, &closure)?)
        }
    };
    context.report(&json!({"path": path}), |_| format!("{what} {path}"))
}
