//! Running a subject's commands and writing down what happened.

use super::evidence::{Outcome, Record};
use super::{Subject, Verdict};
use crate::guard::{self, Decision};
use crate::project::git::Git;
use crate::project::markdown::id_key;
use crate::project::progress::{self, Progress};
use crate::project::trace::Anchors;
use crate::project::{Project, digest};
use crate::support::environment::Environment;
use crate::support::process::{self, Ended};
use crate::support::{secrets, text};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Of a long log, this much of the start and of the end is kept.
const LOG_HALF: usize = 32 * 1024;

#[derive(Clone)]
struct Run {
    exit_code: Option<i32>,
    result: Outcome,
    reason: Option<String>,
    log: String,
    duration: Duration,
}

impl Run {
    fn blocked(reason: String) -> Run {
        Run {
            exit_code: None,
            result: Outcome::Blocked,
            reason: Some(reason),
            log: String::new(),
            duration: Duration::ZERO,
        }
    }
}

/// `announce` is given each criterion and command before it runs.
pub fn run(
    project: &Project,
    subject: &Subject,
    timeout: Duration,
    environment: &Environment,
    announce: impl Fn(&str, &str),
) -> Result<Verdict> {
    let git = Git::require(&project.root)?;
    subject.evidence(project)?;
    let mut finished: HashMap<&String, (Run, String)> = HashMap::new();
    for (criterion, commands) in &subject.criteria {
        for (index, command) in commands.iter().enumerate() {
            if !finished.contains_key(command) {
                announce(&criterion.id, &secrets::mask(command));
                let run = execute(project, command, timeout, environment)?;
                finished.insert(command, (run, digest::files_now(&git)?));
            }
            let (run, identity) = &finished[command];
            record(project, subject, &git, (&criterion.id, index), command, run, identity)?;
        }
    }
    let verdict = subject.verdict(project)?;
    set_observed_dimensions(project, subject, &verdict)?;
    Ok(verdict)
}

/// Records that a criterion cannot be checked here.
pub fn record_blocked(project: &Project, subject: &Subject, id: &str, reason: &str) -> Result<Verdict> {
    let known = subject.criteria.iter().map(|(criterion, _)| &criterion.id).find(|known| id_key(known) == id_key(id));
    let id = known.with_context(|| format!("there is no criterion {id} here; `ubp verify status` lists them"))?;
    let git = Git::require(&project.root)?;
    record(project, subject, &git, (id, 0), "", &Run::blocked(secrets::mask(reason)), &digest::files_now(&git)?)?;
    subject.verdict(project)
}

/// Records the model's judgment of one of a task's dimensions.
pub fn record_dimension(
    project: &Project,
    subject: &Subject,
    name: &str,
    status: &str,
    rationale: &str,
    references: &[String],
) -> Result<()> {
    let task = subject.task.as_ref().context("no task is in progress; name one with --task")?;
    let is_unproven = name == "tests_passed" && status == "satisfied" && subject.verdict(project)?.status != "verified";
    anyhow::ensure!(!is_unproven, "tests_passed is satisfied only by a fresh passing run; run `ubp verify`");
    let lock = project.lock()?;
    let mut evidence = subject.evidence(project)?;
    evidence.set_dimension(name, status, &secrets::mask(rationale), references);
    evidence.save(project)?;
    drop(lock);
    Progress::update(project, &task.id, |progress| {
        progress.set(name, if status == "gap" { progress::MISSING } else { progress::OBSERVED })
    })
    .map(drop)
}

fn record(
    project: &Project,
    subject: &Subject,
    git: &Git,
    (criterion, index): (&str, usize),
    command: &str,
    run: &Run,
    identity: &str,
) -> Result<()> {
    let _lock = project.lock()?;
    let mut evidence = subject.evidence(project)?;
    let command = secrets::mask(command);
    let mut evidence_ref = run.reason.clone().unwrap_or_default();
    if !run.duration.is_zero() {
        // Not `.log`, which many projects ignore.
        evidence_ref = format!("{}/{}-{}.txt", evidence.directory, progress::file_stem(criterion), index + 1);
        project.write(&evidence_ref, format!("$ {command}\n{}", run.log))?;
    }
    evidence.add(&Record {
        command,
        exit_code: run.exit_code,
        evidence_ref,
        criterion: criterion.into(),
        result: run.result,
        reason: run.reason.clone(),
        git_head: git.head().map(|head| head.to_string()),
        content_digest: identity.into(),
        finished_at: format!("{:.6}", jiff::Timestamp::now()),
        duration_ms: run.duration.as_millis() as u64,
    });
    evidence.save(project)
}

fn set_observed_dimensions(project: &Project, subject: &Subject, verdict: &Verdict) -> Result<()> {
    let Some(task) = &subject.task else { return Ok(()) };
    let logs: Vec<String> = verdict
        .criteria
        .iter()
        .flat_map(|criterion| &criterion.records)
        .map(|record| record.evidence_ref.clone())
        .collect();
    let observed = [
        (
            "tests_passed",
            verdict.status == "verified",
            format!("The acceptance commands are {}.", verdict.status),
            &logs,
        ),
        ("spec_trace", Anchors::new(project).traces(task), "Checked that trace_to resolves.".into(), &task.trace_to),
    ];
    let lock = project.lock()?;
    let mut evidence = subject.evidence(project)?;
    for (name, holds, rationale, references) in &observed {
        evidence.set_dimension(name, if *holds { "satisfied" } else { "gap" }, rationale, references);
    }
    evidence.save(project)?;
    drop(lock);
    let state = |holds: bool| if holds { progress::OBSERVED } else { progress::MISSING };
    Progress::update(project, &task.id, |progress| {
        observed.iter().for_each(|(name, holds, ..)| progress.set(name, state(*holds)))
    })
    .map(drop)
}

fn execute(project: &Project, command: &str, timeout: Duration, environment: &Environment) -> Result<Run> {
    if let Decision::Deny(reason) = guard::decide(command, &project.root, project, environment, true).decision {
        return Ok(Run::blocked(reason));
    }
    let (mut output, writer) = std::io::pipe()?;
    let mut shell = Command::new(environment.find_program("bash").unwrap_or("sh".into()));
    shell
        .args(["-c", command])
        .current_dir(&project.root)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let started = Instant::now();
    let mut child = match process::spawn_group(&mut shell) {
        Ok(child) => child,
        Err(error) => return Ok(Run::blocked(format!("no shell could be started: {error}"))),
    };
    drop(shell);
    let log = Arc::new(Mutex::new(Log::default()));
    let sink = Arc::clone(&log);
    let reader = std::thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let (Ok(length @ 1..), Ok(mut log)) = (output.read(&mut buffer), sink.lock()) {
            log.push(&buffer[..length]);
        }
    });
    let ended = process::supervise(&mut child, timeout, process::interruption())?;
    let duration = started.elapsed();
    // A daemon that left the group may hold the pipe open for ever.
    let draining = Instant::now();
    while !reader.is_finished() && draining.elapsed() < Duration::from_millis(500) {
        process::pause(draining);
    }
    let log = secrets::mask_output(&log.lock().map(|log| log.text()).unwrap_or_default(), environment);
    let last_line = || text::clip(log.lines().next_back().unwrap_or_default(), 200);
    let (exit_code, result, reason) = match ended {
        Ended::Exited(status) => match status.code() {
            Some(0) => (Some(0), Outcome::Passed, None),
            Some(code @ (126 | 127)) => {
                (Some(code), Outcome::Blocked, Some(format!("a program is missing or cannot be run: {}", last_line())))
            }
            Some(code) => (Some(code), Outcome::Failed, None),
            None => (None, Outcome::Failed, Some(format!("it ended by {status}"))),
        },
        Ended::TimedOut => (None, Outcome::Failed, Some(format!("it timed out after {} s", timeout.as_secs_f64()))),
        Ended::Cancelled => anyhow::bail!("interrupted; nothing was recorded for this command"),
    };
    Ok(Run { exit_code, result, reason, log, duration })
}

/// The start and the end of a stream of any length.
#[derive(Default)]
struct Log {
    bytes: Vec<u8>,
    dropped: usize,
}

impl Log {
    fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        let excess = self.bytes.len().saturating_sub(2 * LOG_HALF);
        if excess > 0 {
            self.bytes.drain(LOG_HALF..LOG_HALF + excess);
            self.dropped += excess;
        }
    }

    fn text(&self) -> String {
        if self.dropped == 0 {
            return String::from_utf8_lossy(&self.bytes).into();
        }
        // The lines at the cut go too, since half a credential would escape masking.
        let (head, tail) =
            (String::from_utf8_lossy(&self.bytes[..LOG_HALF]), String::from_utf8_lossy(&self.bytes[LOG_HALF..]));
        let (head, tail) = (head.rsplit_once('\n').unwrap_or_default().0, tail.split_once('\n').unwrap_or_default().1);
        format!("{head}\n[over {} bytes left out]\n{tail}", self.dropped)
    }
}
