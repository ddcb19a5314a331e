//! A child process with a deadline and logs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use serde_json::Value;

const TIME_LIMIT: Duration = Duration::from_secs(240);

/// Killed, with its process group, if it still runs when dropped.
pub struct Process {
    child: Child,
    logs: PathBuf,
    started: Instant,
}

impl Process {
    /// Starts a command that will lead its own process group.
    ///
    /// Output goes to `logs` plus `.stdout` and `.stderr`; a detached child would hold a pipe open.
    pub fn spawn(command: &mut Command, logs: PathBuf) -> Self {
        command
            .stdin(Stdio::null())
            .stdout(File::create(logs.with_extension("stdout")).unwrap())
            .stderr(File::create(logs.with_extension("stderr")).unwrap());
        Self { child: command.spawn().unwrap(), logs, started: Instant::now() }
    }

    /// Panics once the process has outlived the time limit.
    pub fn is_running(&mut self) -> bool {
        let running = self.child.try_wait().unwrap().is_none();
        assert!(
            !running || self.started.elapsed() < TIME_LIMIT,
            "{} is still running after {TIME_LIMIT:?}",
            self.logs.display()
        );
        running
    }

    pub fn wait(&mut self) -> Outcome {
        while self.is_running() {
            thread::sleep(Duration::from_millis(5));
        }
        Outcome {
            status: self.child.wait().unwrap(),
            stdout: read_log(&self.logs.with_extension("stdout")),
            stderr: read_log(&self.logs.with_extension("stderr")),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let kill_group = format!("kill -s KILL -- -{}", self.child.id());
            let _ = Command::new("sh").args(["-c", &kill_group]).status();
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

/// How a process ended.
pub struct Outcome {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl Outcome {
    /// The trimmed stdout of a process that has to succeed.
    #[track_caller]
    pub fn success(&self) -> String {
        assert!(self.status.success(), "{self}");
        self.stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON ({error}); {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.status)?;
        writeln!(f, "--- stdout\n{}", self.stdout)?;
        write!(f, "--- stderr\n{}", self.stderr)
    }
}
