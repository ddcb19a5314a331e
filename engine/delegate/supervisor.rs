//! The detached process that runs the host, checks what it did, and publishes exactly one result.

use super::answer::{self, Answer};
use super::worker::{Failure, Ran, Worker};
use super::{CANCEL_REQUEST, Delegation, Input, LOCK, RESULT, SPEC, Spec, work};
use crate::project::git::Git;
use crate::support::environment::Environment;
use crate::support::{disk, json, process, secrets, text};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::time::Duration;

pub fn supervise(delegation: &Delegation, spec_digest: &str, environment: &Environment) -> Result<()> {
    let spec = delegation.spec()?.context("the worker spec is missing")?;
    let own = Input { path: delegation.file(SPEC), digest: spec_digest.into() };
    let tampered = || {
        let inputs = [
            (&own, "worker_spec_changed"),
            (&spec.instruction, "instruction_changed"),
            (&spec.permission, "permission_changed"),
            (&spec.output_schema, "output_schema_changed"),
        ];
        inputs
            .into_iter()
            .find(|(input, _)| !input.is_unchanged())
            .map(|(input, kind)| (kind, format!("{} changed during the run.", input.path.display())))
    };
    let is_interrupted = process::interruption();
    let is_cancelled = || delegation.file(CANCEL_REQUEST).exists() || is_interrupted();
    let run = || -> Result<Ran> {
        if let Some(failure) =
            is_cancelled().then(|| ("cancelled", "It was cancelled before it started.".into())).or_else(tampered)
        {
            return Ok(Ran::never(failure));
        }
        let mut ran = Worker::load(&spec.host, environment)?.run(
            &spec.launch,
            &spec.bounds.worktree,
            Duration::from_millis(spec.timeout_ms),
            is_cancelled,
            environment,
        )?;
        disk::write_atomic(&delegation.file("stdout.log"), ran.stdout.as_bytes())?;
        disk::write_atomic(&delegation.file("stderr.log"), ran.stderr.as_bytes())?;
        if !matches!(ran.message, Err(("cancelled" | "timeout", _))) {
            ran.message = tampered().map_or(ran.message, Err);
        }
        Ok(ran)
    };
    publish(
        delegation,
        &spec,
        run().unwrap_or_else(|error| Ran::never(("supervisor_error", format!("{error:#}")))),
        environment,
    )
    .map(drop)
}

impl Ran {
    /// For a host that did not start, or that nobody saw end.
    pub(super) fn never(failure: Failure) -> Ran {
        Ran { message: Err(failure), exit_code: None, signal: None, stdout: String::new(), stderr: String::new() }
    }
}

/// Checks the real changes against the answer, keeps them under a ref, and writes the result. The caller holds the lock.
pub(super) fn publish(delegation: &Delegation, spec: &Spec, ran: Ran, environment: &Environment) -> Result<Value> {
    spec.launch.discard();
    let inspected = work::open(&spec.bounds.worktree).and_then(|git| Ok((work::changed_files(&git, spec)?, git)));
    let (changed, git) = inspected.as_ref().map_or((&[][..], None), |(changed, git)| (changed, Some(git)));
    let final_head = git.and_then(Git::head).map(|head| head.to_string());
    let judged = ran.message.and_then(|message| match &inspected {
        Ok(_) => judge(&message, spec, changed, final_head.as_deref()),
        Err(error) => Err(("inspection_failed", format!("The worktree could not be checked: {error:#}"))),
    });
    let result_of = |judged: &Result<Answer, Failure>| {
        let mut result = match judged {
            Ok(answer) => json::to_value(answer),
            Err((kind, summary)) => {
                let answer = Answer {
                    schema: answer::SCHEMA_NAME.into(),
                    status: "failed".into(),
                    summary: summary.clone(),
                    changed_files: changed.to_vec(),
                    ..Answer::default()
                };
                json::merged(json::to_value(&answer), json!({"failure_type": kind}))
            }
        };
        secrets::mask_strings(&mut result, environment);
        json::merged(
            result,
            json!({
                "delegation_id": delegation.id, "host": spec.host, "instruction_digest": spec.instruction.digest, "permission_digest": spec.permission.digest,
                "output_schema_digest": spec.output_schema.digest, "read_only": spec.bounds.writable_roots.is_empty(), "base_head": spec.base_head,
                "final_head": final_head.as_ref().unwrap_or(&spec.base_head), "started_at": spec.started_at, "finished_at": text::now(), "exit_code": ran.exit_code,
                "signal": ran.signal.map(signal_name),
            }),
        )
    };
    let mut result = result_of(&judged);
    if let Some(Err(error)) = git
        .filter(|_| !changed.is_empty())
        .map(|git| work::save(git, spec, changed, &delegation.id, &json::pretty(&result)))
    {
        result = result_of(&judged.and(Err((
            "save_failed",
            format!("The changes are only in the worktree, since Git could not store them: {error:#}"),
        ))));
    }
    disk::write_atomic(&delegation.file(RESULT), json::pretty(&result).as_bytes())?;
    disk::remove(&delegation.file(LOCK))?;
    Ok(result)
}

fn judge(message: &str, spec: &Spec, changed: &[String], final_head: Option<&str>) -> Result<Answer, Failure> {
    let no_answer = || {
        (
            "missing_result",
            format!("The worker gave no result object. It said: {}", text::clip(&text::one_line(message), 300)),
        )
    };
    let object = answer::extract(message, answer::SCHEMA_NAME).ok_or_else(no_answer)?;
    let mut answer = Answer::validated(object)
        .map_err(|error| ("invalid_result", format!("The worker's answer is invalid: {error}")))?;
    let outside: Vec<&String> =
        changed.iter().filter(|path| !spec.bounds.allows(path) || !spec.bounds.allows_target_of(path)).collect();
    if !outside.is_empty() {
        Err((
            "unauthorized_write",
            format!("The worker wrote or linked outside its roots: {}.", text::some_of(&outside, 10)),
        ))
    } else if final_head != Some(&spec.base_head) {
        Err(("unauthorized_write", "The worker moved HEAD, as a commit does.".into()))
    } else if answer.changed_files != changed {
        Err((
            "changed_files_mismatch",
            format!(
                "The worker listed [{}] but changed [{}].",
                text::some_of(&answer.changed_files, 10),
                text::some_of(changed, 10)
            ),
        ))
    } else {
        let elsewhere = work::changed_in_checkout(spec);
        answer.residual_risks.extend((!elsewhere.is_empty()).then(|| {
            format!(
                "These changed in the main checkout during the run; check them unless that was you: {}.",
                text::some_of(&elsewhere, 10)
            )
        }));
        Ok(answer)
    }
}

fn signal_name(number: i32) -> String {
    let names = [(1, "SIGHUP"), (2, "SIGINT"), (6, "SIGABRT"), (9, "SIGKILL"), (11, "SIGSEGV"), (15, "SIGTERM")];
    names.iter().find(|(known, _)| *known == number).map_or_else(|| number.to_string(), |(_, name)| (*name).into())
}
