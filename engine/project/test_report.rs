//! `test-report.json`: the one current audit of a Change.

use super::digest;
use super::git::{Differences, Git};
use super::intent::Intent;
use super::ledger::{self, Ledger};
use super::{Project, init, markdown};
use crate::support::{disk, json, text};
use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

pub const PATH: &str = ".ultra/test-report.json";
const DECISIONS: [&str; 4] = ["fix", "research", "change-scope", "accept-risk"];

pub struct TestReport(pub Value);

/// What the owner has said about a report's findings.
#[derive(Default)]
pub struct Rulings {
    pub decisions: Vec<String>,
    /// The findings without a ruling.
    pub open: Vec<String>,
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
        self.0["passed"] == true && self.contradictions().is_empty()
    }

    fn findings(&self) -> &[Value] {
        json::elements(&self.0["findings"])
    }

    /// Each finding with the owner's decision, if there is one, and then the residual risks.
    pub fn risks(&self) -> Vec<String> {
        let decided = |finding| match self.decision(finding) {
            Some(decision) => format!("{} (owner: {decision})", describe(finding)),
            None => describe(finding),
        };
        let residual = json::elements(&self.0["residual_risks"]).iter().map(|risk| json::text(risk).into());
        self.findings().iter().map(decided).chain(residual).collect()
    }

    fn decision(&self, finding: &Value) -> Option<&str> {
        let mut rulings = json::elements(&self.0["owner_disposition"]).iter();
        rulings.rfind(|ruling| ruling["finding"] == *finding.get("id").unwrap_or(finding))?["decision"].as_str()
    }

    fn unresolved(&self) -> impl Iterator<Item = &Value> {
        self.findings().iter().filter(|finding| !matches!(&*keyword(finding, "status"), "resolved" | "fixed"))
    }

    /// None if the dispositions are prose, which someone has to read.
    pub fn rulings(&self) -> Option<Rulings> {
        let is_structured = |ruling: &Value| ruling["finding"].is_string();
        let dispositions = &self.0["owner_disposition"];
        (dispositions.is_null() || dispositions.as_array()?.iter().all(is_structured)).then_some(())?;
        let mut rulings = Rulings::default();
        for finding in self.unresolved() {
            match self.decision(finding) {
                Some(decision) => rulings.decisions.push(decision.into()),
                None => rulings.open.push(describe(finding)),
            }
        }
        Some(rulings)
    }

    /// Whether a P0 or P1 finding lacks a ruling that we can act on.
    pub fn has_serious_finding_open(&self) -> bool {
        let mut serious = self
            .unresolved()
            .filter(|finding| keyword(finding, "severity").split('_').any(|word| matches!(word, "p0" | "p1")));
        serious.any(|finding| !self.decision(finding).is_some_and(|decision| DECISIONS.contains(&decision)))
    }

    /// What rules out `passed`.
    fn contradictions(&self) -> Vec<&'static str> {
        let mut areas = self.0["areas"].as_object().into_iter().flat_map(|areas| areas.values());
        let is_unproven = |row: &Value| row.get("criterion").is_some() && row["exit_code"] != 0;
        let found = [
            ("an area is not_run", areas.any(|area| area["status"] == "not_run")),
            ("an acceptance command has no fresh pass", json::elements(&self.0["commands"]).iter().any(is_unproven)),
            ("a P0 or P1 finding has no ruling", self.rulings().is_some() && self.has_serious_finding_open()),
        ];
        found.into_iter().filter_map(|(reason, applies)| applies.then_some(reason)).collect()
    }

    /// The Change that this is the audit of, unless that is `change`.
    pub fn other_change(&self, change: &str) -> Option<&str> {
        self.0["change_id"].as_str().filter(|id| *id != change)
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

fn keyword(finding: &Value, key: &str) -> String {
    markdown::keyword(json::text(&finding[key]))
}

fn describe(finding: &Value) -> String {
    let parts = ["id", "severity", "summary", "title"].map(|key| finding[key].as_str());
    finding.as_str().map_or_else(|| parts.into_iter().flatten().collect::<Vec<_>>().join(" "), Into::into)
}

fn is_v2(report: &Value) -> bool {
    report["$schema"] == "ultra-test-report-v2"
}

/// Fills in the identities and the recorded `commands`, and keeps the rest. Returns why `passed` was withdrawn, if it was.
pub fn fill(project: &Project, intent: &Intent, commands: Vec<Value>) -> Result<Vec<&'static str>> {
    let _lock = project.lock()?;
    let stored = project.json(PATH)?.filter(|report| !report.is_null());
    let mut stored = TestReport(stored.map_or_else(blank, Ok)?);
    ensure!(stored.0.is_object(), "{PATH} must hold one JSON object; correct it");
    if let Some(other) = stored.other_change(&intent.id) {
        bail!(
            "{PATH} is the audit of the Change `{other}`; move it into that Change's directory and audit afresh, or if you have rewritten it, set its `change_id` to `{}`",
            intent.id
        );
    }
    let TestReport(report) = &mut stored;
    let (ledger, now) = (Ledger::read(project)?, digest::identities(project, Some(&intent.id), is_v2(report))?);
    let tasks = ledger.of_change(&intent.id);
    let is_handwritten =
        |old: &&Value| old.get("criterion").is_none() && !commands.iter().any(|new| new["command"] == old["command"]);
    report["commands"] =
        commands.iter().chain(json::elements(&report["commands"]).iter().filter(is_handwritten)).cloned().collect();
    let (mut objections, TestReport(report)) = (stored.contradictions(), stored);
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
    project.write_json(PATH, &json::merged(report, identities))?;
    Ok(objections)
}

fn blank() -> Result<Value> {
    json::parse(init::template("test-report.json"))
}

fn holds_an_audit(report: &Value) -> bool {
    let mut areas = report["areas"].as_object().into_iter().flat_map(|areas| areas.values());
    !report["change_id"].is_null()
        || report["passed"] == true
        || ["findings", "residual_risks", "owner_disposition"]
            .iter()
            .any(|list| !json::elements(&report[list]).is_empty())
        || areas.any(|area| area["status"] != "not_run")
}

/// Moves the last audit, stamped or not, into its Change's directory, so that the next Change starts from a blank one.
pub fn put_away(project: &Project) -> Result<()> {
    let Some(content) = project.bytes(PATH, disk::FILE_LIMIT)? else { return Ok(()) };
    let parsed = project.json(PATH);
    if parsed.as_ref().is_ok_and(|report| !report.as_ref().is_some_and(holds_an_audit)) {
        return Ok(());
    }
    let report = parsed.ok().flatten().unwrap_or_default();
    let ended = Intent::read(project, json::text(&report["change_id"])).ok();
    let directory = ended.as_ref().and_then(|ended| ended.path.strip_suffix("/intent.md")).unwrap_or(".ultra/evidence");
    let mut kept = format!("{directory}/test-report.json");
    for number in 2.. {
        if project.create(&kept, &content)? {
            break;
        }
        kept = format!("{directory}/test-report-{number}.json");
    }
    // The schema decides what the project's digests leave out.
    let schema = if is_v2(&report) { json!({"$schema": report["$schema"]}) } else { Value::Null };
    project.write(PATH, json::pretty(&json::merged(blank()?, schema)))
}

/// Whether the project's report is in the 3.0 form, whose digest leaves out more.
pub fn is_v2_in(project: &Project) -> bool {
    project.json(PATH).ok().flatten().is_some_and(|report| is_v2(&report))
}
