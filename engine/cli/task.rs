//! `ubp task`.

use super::context::Context;
use super::output::{self, list};
use crate::store::progress::Dimension;
use crate::workflow::focus::Focus;
use crate::workflow::task::{self, Edited, Listed, Request};
use crate::workflow::trace::{self, Link, Shown};
use anyhow::Result;
use serde::Serialize;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Append a task to the Change, and write its context file
    #[command(
        after_help = "Example:\n  ubp task add t1 --title 'Count visits' --trace specs/product.md#scope --acceptance AC-1"
    )]
    Add {
        /// Unique within the Change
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
        /// A task that comes first, as CHANGE/ID if it is in another Change; may be repeated
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        depends: Vec<String>,
        /// An acceptance id of the Change that it serves; may be repeated
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        acceptance: Vec<String>,
    },
    /// List the Change's tasks, and which are ready
    List,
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
    /// Mark a task as completed. What is still open is recorded, and does not block
    Done {
        /// The task
        id: String,
        /// What was done
        #[arg(long, allow_hyphen_values = true)]
        summary: String,
    },
    /// Take an unfinished task out of the plan; its row and files stay
    Drop {
        /// The task
        id: String,
        /// Why
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
    },
    /// Show a task with its criteria, files, note and observed progress
    Show {
        /// The task, as ID or CHANGE/ID [default: the current one]
        id: Option<String>,
    },
}

#[derive(Serialize)]
struct Added {
    task: String,
    context_file: String,
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let project = &context.project()?;
    match command {
        Command::Add { id, title, trace, kind, priority, complexity, depends, acceptance } => {
            let request = Request {
                id: id.clone(),
                title,
                kind,
                priority,
                complexity,
                dependencies: depends,
                trace_to: trace,
                acceptance_ids: acceptance,
            };
            let task::Added { context_file, is_context_new } = task::add(project, request)?;
            if !is_context_new {
                output::say(&format!(
                    "{context_file} was already there and is unchanged; list the acceptance ids in it yourself."
                ));
            }
            context.report(&Added { task: id, context_file }, |added| {
                format!("Task {}: added. Fill in {}", added.task, added.context_file)
            })
        }
        Command::List => context.report(&task::list(&Focus::require(project)?)?, |tasks| describe_list(tasks)),
        Command::Start { id } => context.report(&task::start(project, &id)?, describe_edit),
        Command::Note { text, task } => context.report(&task::note(project, task.as_deref(), &text)?, describe_edit),
        Command::Done { id, summary } => context.report(&task::done(project, &id, &summary)?, describe_edit),
        Command::Drop { id, reason } => context.report(&task::drop(project, &id, &reason)?, describe_edit),
        Command::Show { id } => {
            let (focus, task) = task::named_or_current(project, id.as_deref())?;
            context.report(&trace::show(&focus, &task)?, describe_task)
        }
    }
}

fn describe_edit(edited: &Edited) -> String {
    format!("Task {}: {}.\n{}", edited.task, edited.result, list("Warnings", &edited.warnings))
}

fn describe_list(tasks: &[Listed]) -> String {
    let width = tasks.iter().map(|task| task.id.len()).max().unwrap_or_default();
    let line = |task: &Listed| {
        let state = if task.ready { "ready" } else { task.status.name() };
        let remark = match &task.started_in {
            Some(place) => format!(" (started in {})", place.display()),
            None if task.waits_for.is_empty() => String::new(),
            None => format!(" (waits for {})", task.waits_for.join(", ")),
        };
        format!("{:width$}  {state:11}  {}{remark}\n", task.id, task.title)
    };
    if tasks.is_empty() {
        "The Change has no task; add one with `ubp task add`.".into()
    } else {
        tasks.iter().map(line).collect()
    }
}

fn describe_task(shown: &Shown) -> String {
    let observed =
        Dimension::ALL.map(|dimension| format!("{}: {}", dimension.name(), shown.progress.get(dimension).name()));
    [
        describe_link(&shown.link),
        list("Change acceptance", shown.acceptance.iter().map(|criterion| criterion.describe())),
        list("Cannot be run", &shown.problems),
        list("After", &shown.dependencies),
        list("Resume Note", &shown.resume_note),
        list("Observed", observed),
        format!("Context: {}", shown.context_file),
    ]
    .concat()
}

pub fn describe_link(link: &Link) -> String {
    [
        format!("Task {} ({}): {}\n", link.id, link.status.name(), link.title),
        list("Change", &link.change_id),
        list("Specs", &link.specs),
        list("Target files", &link.target_files),
        list("Touched files", &link.touched_files),
        list("Criteria", &link.criteria),
    ]
    .concat()
}
