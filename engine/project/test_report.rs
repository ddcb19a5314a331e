//! `test-report.json`: the one current audit of a Change.

use super::digest;
use super::git::{Differences, Git};
use super::intent::Intent;
use super::ledger::{self, Ledger};
use super::{Project, init};
use crate::support::{json, text};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

pub const PATH: &str = ".ultra/test-report.json";

pub struct TestReport(pub Value);

/// What the owner has said about a report's findings.
pub enum Rulings {
    /// These findings have no disposition.
    Open(Vec<String>),
    /// The dispositions are prose, so someone has to read them.
    Prose,
    Decided(Vec<String>),
}

impl TestReport {
    /// None until an audit has been recorded.
    pub fn read(project: &Project) -> Result<Option<TestReport>> {
        Ok(project
            .json(PATH)?
            .filter(|report| !report["git_commit"].is_null() || report["run_count"].as_u64() > Some(0))
            .map(TestReport))
    }

    pub fn passed(&self) -> bool {
        self.0["passed"] == true && contradictions(&self.0).is_empty()
    }

    fn findings(&self) -> Vec<String> {
        let describe = |finding: &Value| match finding {
            Value::String(prose) => prose.clone(),
            _ => ["id", "severity", "summary", "title"]
                .iter()
                .filter_map(|key| finding[key].as_str())
                .collect::<Vec<_>>()
                .join(" "),
        };
        json::elements(&self.0["findings"]).iter().map(describe).collect()
    }

    /// Each finding with the owner's decision, if there is one, and then the residual risks.
    pub fn risks(&self) -> Vec<String> {
        let decided = |(finding, name): (&Value, String)| match self.ruling(finding) {
            Some(ruling) => format!("{name} (owner: {})", json::text(&ruling["decision"])),
            None => name,
        };
        let residual = json::elements(&self.0["residual_risks"]).iter().map(|risk| json::text(risk).into());
        json::elements(&self.0["findings"]).iter().zip(self.findings()).map(decided).chain(residual).collect()
    }

    fn ruling(&self, finding: &Value) -> Option<&Value> {
        json::elements(&self.0["owner_disposition"])
            .iter()
            .rfind(|ruling| ruling["finding"] == *finding.get("id").unwrap_or(finding))
    }

    pub fn rulings(&self) -> Rulings {
        let (findings, dispositions) =
            (json::elements(&self.0["findings"]), json::elements(&self.0["owner_disposition"]));
        if !dispositions.iter().all(|ruling| ruling["finding"].is_string() && ruling["decision"].is_string()) {
            return Rulings::Prose;
        }
        let ruling = |finding: &Value| self.ruling(finding);
        let open: Vec<String> = findings
            .iter()
            .zip(self.findings())
            .filter(|(finding, _)| ruling(finding).is_none())
            .map(|(_, name)| name)
            .collect();
        if !open.is_empty() || findings.is_empty() {
            return Rulings::Open(open);
        }
        Rulings::Decided(
            findings.iter().filter_map(ruling).map(|ruling| json::text(&ruling["decision"]).into()).collect(),
        )
    }

    /// The names of the identities that no longer hold. None means that it is fresh.
    pub fn stale_fields(
        &self,
        project: &Project,
        intent: &Intent,
        ledger: &Ledger,
        git: &Git,
        status: &Differences,
    ) -> Result<Vec<&'static str>> {
        let report = &self.0;
        let task_ids: Vec<String> = json::elements(&report["task_ids"]).iter().filter_map(ledger::id_text).collect();
        let mut holds = vec![
            ("change_id", report["change_id"] == *intent.id),
            ("task_ids", ledger.of_change(&intent.id).iter().map(|task| &task.id).eq(&task_ids)),
            ("intent_digest", report["intent_digest"] == *intent.digest()),
        ];
        if let Some(recorded) = report["worktree"]["content_digest"].as_str() {
            holds.push(("content_digest", recorded == digest::content(project, ledger, git, status)?));
        } else {
            let now = digest::worktree(git, status, is_v2(report))?;
            holds.extend([
                ("git_commit", report["git_commit"] == *now.head),
                ("diff_digest", report["worktree"]["diff_digest"] == *now.diff_digest),
            ]);
        }
        Ok(holds.into_iter().filter(|(_, holds)| !holds).map(|(name, _)| name).collect())
    }
}

/// What in a report rules out `passed`.
fn contradictions(report: &Value) -> Vec<&'static str> {
    let mut areas = report["areas"].as_object().into_iter().flat_map(|areas| areas.values());
    let is_unproven = |row: &Value| row.get("criterion").is_some() && row["exit_code"] != 0;
    let found = [
        ("an area is not_run", areas.any(|area| area["status"] == "not_run")),
        ("an acceptance command has no fresh pass", json::elements(&report["commands"]).iter().any(is_unproven)),
    ];
    found.into_iter().filter_map(|(reason, applies)| applies.then_some(reason)).collect()
}

fn is_v2(report: &Value) -> bool {
    report["$schema"] == "ultra-test-report-v2"
}

/// Fills in the identities and the recorded `commands`, and keeps the rest. Returns why `passed` was withdrawn, if it was.
pub fn fill(project: &Project, intent: &Intent, commands: Vec<Value>) -> Result<Vec<&'static str>> {
    let _lock = project.lock()?;
    let mut report = project
        .json(PATH)?
        .filter(|report| !report.is_null())
        .map_or_else(|| json::parse(init::template("test-report.json")), Ok)?;
    ensure!(report.is_object(), "{PATH} must hold one JSON object; correct it");
    let (ledger, now) = (Ledger::read(project)?, digest::identities(project, Some(&intent.id), is_v2(&report))?);
    let tasks = ledger.of_change(&intent.id);
    let is_handwritten =
        |old: &&Value| old.get("criterion").is_none() && !commands.iter().any(|new| new["command"] == old["command"]);
    report["commands"] =
        commands.iter().chain(json::elements(&report["commands"]).iter().filter(is_handwritten)).cloned().collect();
    let mut objections = contradictions(&report);
    objections
        .extend(tasks.iter().any(|task| task.status != ledger::Status::Completed).then_some("a task is not completed"));
    objections.retain(|_| report["passed"] == true);
    let identities = json!({
        "change_id": intent.id,
        "task_ids": tasks.iter().map(|task| &task.id).collect::<Vec<_>>(),
        "git_commit": now.worktree.head,
        "intent_digest": now.intent_digest,
        "worktree": {"dirty": now.worktree.dirty, "diff_digest": now.worktree.diff_digest, "content_digest": now.content_digest},
        "passed": report["passed"] == true && objections.is_empty(),
        "run_count": report["run_count"].as_u64().unwrap_or_default() + 1,
        "timestamp": text::now(),
    });
    project.write(PATH, json::pretty(&json::merged(report, identities)))?;
    Ok(objections)
}

/// Whether the project's report is in the 3.0 form, whose digest leaves out more.
pub fn is_v2_in(project: &Project) -> bool {
    project.json(PATH).ok().flatten().is_some_and(|report| is_v2(&report))
}
