//! `ubp delegate`. Each command prints one line of JSON, and exits 0 if it worked, whatever the worker's status.

use super::{Context, output, seconds};
use crate::delegate::launch::{Envelope, Launcher};
use crate::delegate::{Delegation, Host, supervisor};
use crate::support::json;
use anyhow::Result;
use serde_json::Value;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a worker in its own worktree, and print the receipt
    #[command(after_help = "Example:\n  ubp delegate run --to codex --write src --wait 'Add a --quiet flag'")]
    Run(Run),
    /// Print the result, or that there is none yet
    Status(Which),
    /// Wait for the result, and print it
    Wait {
        #[command(flatten)]
        which: Which,
        /// Give up waiting after this long; the worker goes on
        #[arg(long, value_name = "SECONDS", default_value = "86400", value_parser = seconds)]
        timeout: Duration,
    },
    /// End the worker and everything it started
    Cancel(Which),
    /// Bring the checked changes into this checkout: all of them, or none
    Apply(Which),
    /// Remove the delegation's files, worktree and refs
    Clean {
        #[command(flatten)]
        which: Which,
        /// Discard work that was never applied
        #[arg(long)]
        force: bool,
    },
    #[command(hide = true)]
    Supervise { directory: PathBuf, spec_digest: String },
}

#[derive(clap::Args)]
pub struct Run {
    /// What the worker should do
    #[arg(required_unless_present = "instruction", conflicts_with = "instruction")]
    task: Option<String>,
    /// The host that does it
    #[arg(long, value_name = "HOST")]
    to: String,
    /// A directory that it may write; may be repeated. With none it is read-only
    #[arg(long, value_name = "DIR", conflicts_with = "instruction")]
    write: Vec<PathBuf>,
    /// Wait, and print the result instead of the receipt
    #[arg(long)]
    wait: bool,
    /// Use this model instead of the host's own
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// Ask for this reasoning effort
    #[arg(long, value_parser = ["low", "medium", "high"])]
    effort: Option<String>,
    /// End the worker after this long
    #[arg(long, value_name = "SECONDS", default_value = "1800", value_parser = seconds)]
    timeout: Duration,
    /// Name the delegation [default: the time]
    #[arg(long, conflicts_with = "instruction")]
    id: Option<String>,
    /// The task as a file, whose directory is the delegation's
    #[arg(long, value_name = "FILE", requires_all = ["permission", "worktree"])]
    instruction: Option<PathBuf>,
    /// The permission file beside the instruction
    #[arg(long, value_name = "FILE", requires = "instruction")]
    permission: Option<PathBuf>,
    /// A clean worktree inside the project
    #[arg(long, value_name = "DIR", requires = "instruction")]
    worktree: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    /// The delegation's id
    id: Option<String>,
    /// Its directory, instead of the id
    #[arg(long, value_name = "DIR")]
    delegation: Option<PathBuf>,
}

impl Which {
    fn find(&self, context: &Context) -> Result<Delegation> {
        match &self.delegation {
            Some(directory) => Delegation::at(&crate::support::disk::resolve(&context.environment.absolute(directory))),
            None => Delegation::named(&context.project()?, self.id.as_deref().unwrap_or_default()),
        }
    }
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let environment = &context.environment;
    let answer = match command {
        Command::Run(run) => start(run, context)?,
        Command::Status(which) => which.find(context)?.status(environment)?,
        Command::Wait { which, timeout } => wait(&which.find(context)?, timeout, context)?,
        Command::Cancel(which) => which.find(context)?.cancel(environment)?,
        Command::Apply(which) => which.find(context)?.apply(&context.project()?, environment)?,
        Command::Clean { which, force } => which.find(context)?.clean(&context.project()?, force, environment)?,
        Command::Supervise { directory, spec_digest } => {
            return supervisor::supervise(&Delegation::at(&directory)?, &spec_digest, environment)
                .map(|()| ExitCode::SUCCESS);
        }
    };
    output::print(&answer.to_string())
}

fn start(run: Run, context: &Context) -> Result<Value> {
    let (project, environment) = (context.project()?, &context.environment);
    let launcher =
        Launcher::new(&project, Host { id: run.to, model: run.model, effort: run.effort }, run.timeout, environment)?;
    let (delegation, receipt) =
        match [run.instruction, run.permission, run.worktree].map(|path| path.map(|path| environment.absolute(path))) {
            [Some(instruction), Some(permission), Some(worktree)] => {
                launcher.run(&Envelope { instruction, permission, worktree })?
            }
            _ => launcher.run_task(
                run.id.as_deref(),
                &run.task.unwrap_or_default(),
                &run.write.iter().map(|path| environment.absolute(path)).collect::<Vec<_>>(),
            )?,
        };
    json::elements(&receipt["notices"])
        .iter()
        .for_each(|notice| output::say(&format!("notice: {}", json::text(notice))));
    if !run.wait {
        return Ok(receipt);
    }
    output::say(&format!("Started {} on {}.", delegation.id, json::text(&receipt["host"])));
    let result = wait(&delegation, Duration::MAX, context)?;
    if result["status"] != "failed" && !json::elements(&result["changed_files"]).is_empty() {
        output::say(&format!("To bring its changes in: ubp delegate apply {}", delegation.id));
    }
    Ok(result)
}

fn wait(delegation: &Delegation, timeout: Duration, context: &Context) -> Result<Value> {
    let (is_watched, mut shown) = (std::io::stderr().is_terminal(), 0);
    let result = delegation.wait(timeout, &context.environment, |waited| {
        if is_watched && waited.as_secs() > shown {
            shown = waited.as_secs();
            eprint!("\rWorking, {}:{:02}", shown / 60, shown % 60);
        }
    });
    if shown > 0 {
        output::say("");
    }
    result
}
