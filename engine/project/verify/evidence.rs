//! `evidence/<task>/evidence.json`: the record of what ran, in the v1 form with more fields on each command.

use crate::project::Project;
use crate::project::progress::{self, DIMENSIONS};
use crate::support::{json, text};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SCHEMA: &str = "ultra-task-evidence-v1";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// It could not run, so it says nothing about the code.
    Blocked,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub command: String,
    pub exit_code: Option<i32>,
    pub evidence_ref: String,
    pub criterion: String,
    pub result: Outcome,
    pub reason: Option<String>,
    pub git_head: Option<String>,
    /// The identity of the files when the command ended.
    pub content_digest: String,
    pub finished_at: String,
    pub duration_ms: u64,
}

pub struct Evidence {
    pub directory: String,
    path: String,
    document: Value,
}

impl Evidence {
    pub fn directory(change_id: &str, task_id: Option<&str>) -> String {
        format!(".ultra/evidence/{}", task_id.map_or(format!("change-{change_id}"), progress::file_stem))
    }

    /// That of a task, or without one that of the Change.
    pub fn read(project: &Project, change_id: &str, task_id: Option<&str>) -> Result<Evidence> {
        let directory = Evidence::directory(change_id, task_id);
        let mut path = format!("{directory}/evidence.json");
        let mut stored = project.json(&path)?;
        let mut dimensions = json!({});
        // A record in the 3.0 form is left as it is, and ours goes beside it.
        if stored.as_ref().is_some_and(|stored| stored["$schema"].as_str().is_some_and(|schema| schema != SCHEMA)) {
            dimensions = stored.map_or(dimensions, |stored| stored["dimensions"].clone());
            path = format!("{directory}/verify.json");
            stored = project.json(&path)?;
        }
        let document = stored.filter(|stored| !stored.is_null()).unwrap_or_else(|| {
            json!({"$schema": SCHEMA, "task_id": task_id, "change_id": change_id, "git_head": null, "timestamp": null, "commands": [], "dimensions": dimensions, "artifacts": [], "limitations": []})
        });
        ensure!(
            document.is_object() && (document["dimensions"].is_object() || document["dimensions"].is_null()),
            "{path} is not an evidence record; correct or remove it"
        );
        Ok(Evidence { directory, path, document })
    }

    /// The commands that `ubp` ran. Any that were typed in by hand prove nothing, and are left out.
    pub fn records(&self) -> Vec<Record> {
        json::elements(&self.document["commands"]).iter().filter_map(|entry| Record::deserialize(entry).ok()).collect()
    }

    /// Adds a record in place of the earlier ones for its criterion and command.
    pub fn add(&mut self, record: &Record) {
        let is_superseded = |old: &&Value| {
            old["criterion"] == *record.criterion && (old["command"] == *record.command || old["command"] == "")
        };
        let kept = json::elements(&self.document["commands"]).iter().filter(|old| !is_superseded(old)).cloned();
        self.document["commands"] = kept.chain([json::to_value(record)]).collect();
        self.document["git_head"] = json!(record.git_head);
    }

    pub fn set_dimension(&mut self, name: &str, status: &str, rationale: &str, references: &[String]) {
        self.document["dimensions"][name] =
            json!({"status": status, "evidence_refs": references, "rationale": rationale});
    }

    pub fn gaps(&self) -> Vec<&'static str> {
        DIMENSIONS
            .into_iter()
            .filter(|name| {
                !matches!(json::text(&self.document["dimensions"][name]["status"]), "satisfied" | "not_applicable")
            })
            .collect()
    }

    pub fn save(mut self, project: &Project) -> Result<()> {
        for name in DIMENSIONS {
            if !self.document["task_id"].is_null() && self.document["dimensions"][name].is_null() {
                self.set_dimension(name, "gap", "Not judged yet.", &[]);
            }
        }
        self.document["timestamp"] = text::now().into();
        project.write_json(&self.path, &self.document)
    }
}
