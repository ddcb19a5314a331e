//! `ubp hook`. Whatever goes wrong, the host gets exit 0 and silence, and the log gets the cause.

use crate::adapter::Adapter;
use crate::adapter::wire::Output;
use crate::hook::{self, failures};
use crate::install::Site;
use crate::support::{disk, environment::Environment};
use anyhow::{Context, Result, anyhow};
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// The adapter that reads the payload
    #[arg(long, value_name = "ID")]
    host: String,
    /// This is a project's registration, which stays silent if the host also has a global one
    #[arg(long)]
    local: bool,
}

impl Arguments {
    /// The two command lines that installs register.
    pub fn registered(arguments: &[OsString]) -> Option<Arguments> {
        let words: Vec<&str> = arguments.iter().skip(1).map(|word| word.to_str()).collect::<Option<_>>()?;
        let ["hook", "--host", host, ref rest @ ..] = words[..] else { return None };
        matches!(rest, [] | ["--local"]).then(|| Arguments { host: host.into(), local: !rest.is_empty() })
    }
}

pub fn run(arguments: &Arguments, environment: &Environment) -> ExitCode {
    std::panic::set_hook(Box::new(|_| {}));
    let answered = std::panic::catch_unwind(|| answer(arguments, environment)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("ubp crashed ({}); please report this", cause.unwrap_or("no message")))
    });
    match answered {
        Ok(Some(Output { stdout, stderr, exit_code })) => {
            let _ = std::io::stdout()
                .write_all(stdout.as_bytes())
                .and(std::io::stdout().flush())
                .and(std::io::stderr().write_all(stderr.as_bytes()));
            ExitCode::from(exit_code)
        }
        Ok(None) => ExitCode::SUCCESS,
        Err(error) => {
            if hook::is_inert(environment) {
                super::output::fail(&error);
            } else {
                failures::log(&environment.state, &arguments.host, &error);
            }
            ExitCode::SUCCESS
        }
    }
}

fn answer(arguments: &Arguments, environment: &Environment) -> Result<Option<Output>> {
    let payload =
        disk::read_bounded(std::io::stdin().lock(), 4096, hook::PAYLOAD_LIMIT).context("cannot read the payload")?;
    let adapter = Adapter::find(&environment.state, &arguments.host)?;
    if arguments.local && Site::has_global(&adapter, environment) {
        return Ok(None);
    }
    hook::run(&adapter, &payload, environment)
}
