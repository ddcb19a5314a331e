//! The command line. Home, working directory and environment are read here, once, and passed in.

mod adapters;
mod delegate;
mod flags;
mod guard;
mod hook;
mod install;
mod output;
mod panel;
mod project;
mod review;
mod scaffold;
mod task;
mod verify;

use crate::project::Project;
use crate::support::environment::{Environment, State};
use anyhow::{Context as _, Result};
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;

/// "It ran, and found problems."
const PROBLEMS: u8 = 2;

/// One file-first engineering workflow for any AI coding CLI
#[derive(Parser)]
#[command(
    name = "ubp",
    version,
    after_help = "\
Examples:
  ubp install --host codex    Put the skills, hooks and guard into Codex
  ubp doctor                  Check that they work
  ubp status                  See where a project stands and what comes next

Exit 0 is success, 1 a failure or bad usage, and 2 means that doctor, check or verify found problems."
)]
pub struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the workflow into hosts: those named, or those on PATH
    #[command(after_help = "Examples:\n  ubp install\n  ubp install --host claude --local --dry-run")]
    Install(install::Install),
    /// Refresh whatever is installed, in every project too
    Update(install::Change),
    /// Remove the workflow from hosts; projects keep their .ultra/
    Uninstall(install::Change),
    /// Check that installs work, and say how to mend those that do not
    Doctor(install::Place),
    /// List, inspect, add and write host adapters
    #[command(subcommand)]
    Adapters(adapters::Command),
    /// Answer a host's hook; its payload comes on standard input
    Hook(hook::Arguments),
    /// Ask the command guard, or approve a denied command
    #[command(subcommand)]
    Guard(guard::Command),
    #[command(flatten)]
    Project(project::Command),
    /// Add, start, annotate and complete tasks
    #[command(subcommand)]
    Task(task::TaskCommand),
    /// Start or end a Change
    #[command(subcommand)]
    Change(task::ChangeCommand),
    /// Run acceptance commands and record the evidence
    #[command(after_help = "Examples:\n  ubp verify --task t1\n  ubp verify status --change")]
    Verify(verify::Arguments),
    /// Freeze a review, and compute its verdict
    #[command(subcommand)]
    Review(review::Command),
    /// Hand one bounded job to another host
    #[command(subcommand)]
    Delegate(delegate::Command),
    /// Ask several hosts one question
    #[command(subcommand)]
    Panel(panel::Command),
    /// Print a completion script
    #[command(after_help = "Example:\n  ubp completions bash > ~/.local/share/bash-completion/completions/ubp")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// What every command is given.
struct Context {
    environment: Environment,
    json: bool,
}

impl Context {
    fn project(&self) -> Result<Project> {
        Project::require(&self.environment.directory)
    }
}

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // Building the whole command tree would cost a tenth of a hook's time.
    if let Some(hook) = hook::Arguments::registered(&arguments) {
        return environment(arguments).map_or(ExitCode::SUCCESS, |environment| hook::run(&hook, &environment));
    }
    let result = flags::translate(&arguments).and_then(|translated| match Cli::try_parse_from(translated) {
        Ok(cli) => run(cli.command, &Context { environment: environment(arguments)?, json: cli.json }),
        Err(usage) => {
            let _ = usage.print();
            Ok(ExitCode::from(u8::from(usage.use_stderr())))
        }
    });
    result.unwrap_or_else(|error| {
        output::fail(&error);
        ExitCode::FAILURE
    })
}

fn run(command: Command, context: &Context) -> Result<ExitCode> {
    match command {
        Command::Install(arguments) => install::install(&arguments, context),
        Command::Update(arguments) => install::update(&arguments, context),
        Command::Uninstall(arguments) => install::uninstall(&arguments, context),
        Command::Doctor(arguments) => install::doctor(&arguments, context),
        Command::Adapters(command) => adapters::run(command, context),
        Command::Hook(arguments) => Ok(hook::run(&arguments, &context.environment)),
        Command::Guard(command) => guard::run(command, context),
        Command::Project(command) => project::run(command, context),
        Command::Task(command) => task::run_task(command, context),
        Command::Change(command) => task::run_change(command, context),
        Command::Verify(arguments) => verify::run(arguments, context),
        Command::Review(command) => review::run(command, context),
        Command::Delegate(command) => delegate::run(command, context),
        Command::Panel(command) => panel::run(command, context),
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), "ubp", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
    }
}

fn environment(arguments: Vec<OsString>) -> Result<Environment> {
    let home = std::env::home_dir()
        .filter(|home| home.is_absolute())
        .context("there is no home directory; set HOME to an absolute path")?;
    let mut environment = Environment {
        state: State(home.join(State::DEFAULT)),
        usual_state: State(home.join(State::DEFAULT)),
        directory: std::env::current_dir().unwrap_or_else(|_| "/".into()),
        executable: std::env::current_exe().context("cannot find this program's own file")?,
        variables: std::env::vars_os().collect(),
        home,
        arguments,
    };
    let data_home = environment
        .variable("XDG_DATA_HOME")
        .filter(|_| cfg!(target_os = "linux"))
        .map(|data| environment.absolute(data).join("ubp"));
    if let Some(moved) = environment.variable("UBP_HOME").map(|state| environment.absolute(state)).or(data_home) {
        environment.usual_state = State(moved);
    }
    // The copy that hooks run belongs to its own state, whatever the host's environment says.
    let own = State::holding(&environment.executable)
        .filter(|own| crate::support::disk::resolve(&environment.usual_state.0) != own.0);
    Ok(Environment { state: own.unwrap_or(environment.usual_state.clone()), ..environment })
}

/// A positive number of seconds, up to a day.
fn seconds(text: &str) -> Result<std::time::Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    seconds.map(std::time::Duration::from_secs_f64).ok_or("give seconds above 0 and at most 86400".into())
}
