//! Validates the lens files of a session and merges them into `SUMMARY.json`.

use super::{AXES, LENSES, PACKET, axis};
use crate::project::git::Git;
use crate::project::{Project, digest};
use crate::support::{json, text};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const FINDING_LIMIT: usize = 12;
const DISPOSITIONS: &str = "DISPOSITIONS.json";

pub fn path(directory: &str) -> String {
    format!("{directory}/SUMMARY.json")
}

/// Computes the summary, writes it, and returns it.
pub fn summarize(project: &Project, directory: &str) -> Result<Value> {
    let _lock = project.lock()?;
    let packet_text = project.text(&format!("{directory}/{PACKET}"))?.unwrap_or_default();
    let (packet, packet_digest): (Value, _) = (json::parse(&packet_text).context(PACKET)?, text::sha256(&packet_text));
    let (mut completed, mut failed, mut selection) = (vec![], vec![], vec![]);
    let (mut findings, mut praise, mut limitations) = (Vec::<Value>::new(), vec![], vec![]);
    for lens in LENSES {
        let file = format!("{directory}/{lens}.json");
        // A lens that reported counts even if it was meant to be skipped.
        let reason = packet["skipped"][lens].as_str().filter(|_| lens != LENSES[0] && !project.exists(&file));
        selection.push(json!({"worker": lens, "status": if reason.is_some() { "skipped" } else { "selected" }, "rationale": reason.unwrap_or("Runs by default.")}));
        if reason.is_some() {
            continue;
        }
        match project.json(&file).and_then(|report| validated(report, lens, &packet_digest)) {
            Ok(report) => {
                completed.push(lens);
                praise.extend_from_slice(json::elements(&report["positive_observations"]));
                for limitation in json::elements(&report["limitations"]) {
                    if !limitations.contains(limitation) {
                        limitations.push(limitation.clone());
                    }
                }
                for (index, finding) in json::elements(&report["findings"]).iter().enumerate() {
                    findings.push(identified(finding, lens, index, &findings));
                }
            }
            Err(error) => {
                failed.push(lens);
                limitations.push(format!("{file}: {error:#}").into());
            }
        }
    }
    restore_dropped(project, directory, &mut findings, &mut limitations);
    let dispositions = project.json(&format!("{directory}/{DISPOSITIONS}"))?.unwrap_or_default();
    for finding in &mut findings {
        let ruling = dispositions[json::text(&finding["id"])].clone();
        // Ids can be renumbered, and a ruling on a small fault says nothing of a grave one.
        let agrees = |key: &str| ruling.get(key).is_none_or(|ruled| *ruled == finding[key]);
        let is_on_this = ruling["title"] == finding["title"] && agrees("file") && agrees("severity");
        finding["disposition"] = if is_on_this { ruling } else { Value::Null };
    }

    let is_outdated = is_outdated(project, &packet)?;
    limitations.extend(is_outdated.then(|| "Files changed after the packet was frozen; start a new session.".into()));
    let axis_verdict = |name: &str| match () {
        () if failed.iter().any(|lens| axis(lens) == name) => "INCOMPLETE",
        () if findings.iter().any(|finding| finding["axis"] == name && is_blocking(finding)) => "FAIL",
        () if is_outdated => "INCOMPLETE",
        () => "PASS",
    };
    let verdict = match () {
        () if !failed.is_empty() => "INCOMPLETE",
        () if findings.iter().any(is_blocking) => "REQUEST_CHANGES",
        () if is_outdated => "INCOMPLETE",
        () => "APPROVE",
    };
    let axes = AXES.map(|name| {
        let files = completed.iter().filter(|lens| axis(lens) == name).map(|lens| format!("{directory}/{lens}.json"));
        (name.to_owned(), json!({"verdict": axis_verdict(name), "evidence_refs": files.chain([format!("{directory}/{PACKET}")]).collect::<Vec<_>>()}))
    });
    let skipped: Vec<&str> =
        LENSES.into_iter().filter(|lens| !completed.contains(lens) && !failed.contains(lens)).collect();
    let summary = json!({
        "$schema": "ultra-review-summary-v2", "mode": packet["mode"], "session": packet["session"], "change_id": packet["change_id"],
        "task_ids": packet["task_ids"], "head": packet["head"], "worktree_digest": packet["content_digest"],
        "context_digest": text::sha256(packet["context_files"].to_string()), "packet_digest": packet_digest, "status": "complete",
        "verdict": verdict, "axes": serde_json::Map::from_iter(axes), "workers": {"completed": completed, "failed": failed, "skipped": skipped},
        "worker_selection": selection, "findings": findings, "positive_observations": praise, "limitations": limitations,
    });
    project.write(&path(directory), json::pretty(&summary))?;
    Ok(summary)
}

/// Records what was decided about a finding, and returns the new summary.
pub fn dispose(project: &Project, directory: &str, id: &str, decision: &str, reason: &str) -> Result<Value> {
    ensure!(!reason.trim().is_empty(), "a disposition needs a reason");
    let summary = summarize(project, directory)?;
    let finding = json::elements(&summary["findings"]).iter().find(|finding| finding["id"] == id);
    let finding =
        finding.with_context(|| format!("{directory} has no finding `{id}`; `ubp review summary` lists them"))?;
    let (lock, path) = (project.lock()?, format!("{directory}/{DISPOSITIONS}"));
    let mut dispositions = project.json(&path)?.unwrap_or_default();
    ensure!(dispositions.is_object() || dispositions.is_null(), "{path} must hold one JSON object; correct it");
    let ruling = json!({"decision": decision, "reason": reason, "title": finding["title"], "file": finding["file"], "severity": finding["severity"], "at": text::now()});
    dispositions[id] =
        if dispositions[id].is_object() { json::merged(dispositions[id].take(), ruling) } else { ruling };
    project.write_json(&path, &dispositions)?;
    drop(lock);
    summarize(project, directory)
}

/// Whether what was reviewed has changed. A plan lies in the very files that the content identity leaves out.
fn is_outdated(project: &Project, packet: &Value) -> Result<bool> {
    let Some(frozen) = packet["content_digest"].as_str() else { return Ok(false) };
    let has_changed = |file: &Value| {
        project.text(json::text(&file["path"])).ok().flatten().is_none_or(|text| file["sha256"] != *text::sha256(text))
    };
    let is_plan_changed = packet["mode"] == "plan" && json::elements(&packet["context_files"]).iter().any(has_changed);
    Ok(is_plan_changed || digest::files_now(&Git::require(&project.root)?)? != frozen)
}

fn is_serious(finding: &Value) -> bool {
    finding["severity"] == "P0" || finding["severity"] == "P1"
}

fn is_blocking(finding: &Value) -> bool {
    is_serious(finding) && finding["disposition"]["decision"] != "rejected"
}

fn validated(report: Option<Value>, lens: &str, packet_digest: &str) -> Result<Value> {
    let report = report.context("it is missing; run that lens")?;
    for (key, wanted) in [
        ("$schema", "ultra-review-findings-v2"),
        ("agent", lens),
        ("axis", axis(lens)),
        ("packet_digest", packet_digest),
        ("status", "complete"),
    ] {
        ensure!(report[key] == wanted, "`{key}` must be \"{wanted}\"");
    }
    let findings = report["findings"].as_array().context("`findings` must be an array")?;
    ensure!(
        findings.len() <= FINDING_LIMIT,
        "it has {} findings; keep the {FINDING_LIMIT} that matter most",
        findings.len()
    );
    for (index, finding) in findings.iter().enumerate() {
        let number = index + 1;
        for key in ["category", "title", "file", "trigger", "impact", "evidence", "suggestion"] {
            ensure!(!json::text(&finding[key]).trim().is_empty(), "finding {number} needs a text under `{key}`");
        }
        ensure!(
            ["P0", "P1", "P2", "P3"].contains(&json::text(&finding["severity"])),
            "finding {number} needs a `severity` from P0 to P3"
        );
        let line = finding["line"]
            .as_u64()
            .filter(|line| *line >= 1)
            .with_context(|| format!("finding {number} needs a `line` of 1 or more"))?;
        ensure!(
            finding["line_end"].is_null() || finding["line_end"].as_u64() >= Some(line),
            "finding {number} has a `line_end` before its `line`"
        );
    }
    Ok(report)
}

/// The finding with its lens, its axis, and an id that no `earlier` one has.
fn identified(finding: &Value, lens: &str, index: usize, earlier: &[Value]) -> Value {
    let mut finding = finding.clone();
    let mut id = json::text(&finding["id"]).to_owned();
    if id.is_empty() || earlier.iter().any(|other| other["id"] == *id) {
        id = format!("{lens}-{}", index + 1);
    }
    (finding["id"], finding["lens"], finding["axis"]) = (id.into(), lens.into(), axis(lens).into());
    finding
}

/// A serious finding that was once summarised stays until it is rejected with a reason.
fn restore_dropped(project: &Project, directory: &str, findings: &mut Vec<Value>, limitations: &mut Vec<Value>) {
    let previous = project.json(&path(directory)).ok().flatten().unwrap_or_default();
    for old in json::elements(&previous["findings"]).iter().filter(|old| is_serious(old)) {
        // Ids can be renumbered, so a finding is known by its title and file. `P0` sorts before `P1`.
        let stands = |new: &Value| {
            new["title"] == old["title"]
                && new["lens"] == old["lens"]
                && new["file"] == old["file"]
                && json::text(&new["severity"]) <= json::text(&old["severity"])
        };
        if !findings.iter().any(stands) {
            limitations.push(
                format!("{} was removed or downgraded in its lens file, and still counts.", json::text(&old["id"]))
                    .into(),
            );
            findings.retain(|new| ["id", "title", "file"].iter().any(|key| new[key] != old[key]));
            let mut restored = old.clone();
            while findings.iter().any(|new| new["id"] == restored["id"]) {
                restored["id"] = format!("{}-earlier", json::text(&restored["id"])).into();
            }
            findings.push(restored);
        }
    }
}
