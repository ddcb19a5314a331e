//! The answer that a worker must end with, and finding it in the model's last message.

use crate::support::environment::Environment;
use crate::support::{disk, json, masking};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const SCHEMA_NAME: &str = "ultra-delegation-result-v1";

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    #[serde(rename = "$schema")]
    pub schema: String,
    pub status: Status,
    pub summary: String,
    pub changed_files: Vec<String>,
    pub checks: Vec<Check>,
    pub evidence: Vec<String>,
    pub questions: Vec<String>,
    pub residual_risks: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    command: String,
    status: CheckStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_ref: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "String")]
pub enum Status {
    Finished,
    Blocked,
    Failed,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "String")]
enum CheckStatus {
    Passed,
    Failed,
    NotRun,
}

// Serde's own message would not say which of the two is wrong.
impl TryFrom<String> for Status {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Status, Self::Error> {
        match &*name {
            "finished" => Ok(Status::Finished),
            "blocked" => Ok(Status::Blocked),
            "failed" => Ok(Status::Failed),
            _ => Err("`status` is not one of finished, blocked, failed"),
        }
    }
}

impl TryFrom<String> for CheckStatus {
    type Error = &'static str;

    fn try_from(name: String) -> Result<CheckStatus, Self::Error> {
        match &*name {
            "passed" => Ok(CheckStatus::Passed),
            "failed" => Ok(CheckStatus::Failed),
            "not_run" => Ok(CheckStatus::NotRun),
            _ => Err("a check's `status` is not one of passed, failed, not_run"),
        }
    }
}

/// An object schema in the strict form that model APIs demand: every property required, and no others.
pub fn strict(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|properties| properties.keys()).collect();
    json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
}

pub fn schema() -> Value {
    let string = json!({"type": "string"});
    let strings = json!({"type": "array", "items": string});
    let check = strict(json!({
        "command": string,
        "status": {"type": "string", "enum": [CheckStatus::Passed, CheckStatus::Failed, CheckStatus::NotRun]},
        "output_ref": string,
    }));
    strict(json!({
        "$schema": {"type": "string", "enum": [SCHEMA_NAME]},
        "status": {"type": "string", "enum": [Status::Finished, Status::Blocked, Status::Failed]},
        "summary": string,
        "changed_files": strings,
        "checks": {"type": "array", "items": check},
        "evidence": strings,
        "questions": strings,
        "residual_risks": strings,
    }))
}

/// The last JSON object in `message` whose `$schema` is `name`, whatever prose or fence surrounds it.
pub fn extract(message: &str, name: &str) -> Option<Value> {
    let starts = message.rmatch_indices('{').map(|(start, _)| start).take(2000);
    let mut objects = starts
        .filter_map(|start| serde_json::Deserializer::from_str(&message[start..]).into_iter::<Value>().next()?.ok());
    objects.find(|object| json::text(&object["$schema"]) == name)
}

impl Answer {
    /// Stands in for the answer of a run that failed.
    pub fn failed(summary: String, changed_files: Vec<String>) -> Answer {
        Answer {
            schema: SCHEMA_NAME.into(),
            status: Status::Failed,
            summary,
            changed_files,
            checks: vec![],
            evidence: vec![],
            questions: vec![],
            residual_risks: vec![],
        }
    }

    pub fn mask(&mut self, environment: &Environment) {
        let Answer { schema: _, status: _, summary, changed_files, checks, evidence, questions, residual_risks } = self;
        let mask = |text: &mut String| *text = masking::mask_output(text, environment);
        mask(summary);
        for list in [changed_files, evidence, questions, residual_risks] {
            list.iter_mut().for_each(mask);
        }
        for Check { command, status: _, output_ref } in checks {
            mask(command);
            output_ref.iter_mut().for_each(mask);
        }
    }

    pub fn validated(object: Value) -> Result<Answer> {
        let mut answer: Answer = serde_json::from_value(object)?;
        let texts =
            answer.evidence.iter().chain(&answer.questions).chain(&answer.residual_risks).chain([&answer.summary]);
        ensure!(texts.into_iter().all(|text| !text.trim().is_empty()), "the summary or an entry of a list is blank");
        ensure!(answer.status != Status::Blocked || !answer.questions.is_empty(), "it is blocked but asks no question");
        answer.changed_files.sort();
        ensure!(
            answer.changed_files.iter().all(|path| disk::is_plain_relative(path)),
            "`changed_files` must be relative paths without `.`, `..` or a backslash"
        );
        ensure!(answer.changed_files.windows(2).all(|pair| pair[0] != pair[1]), "`changed_files` names a file twice");
        Ok(answer)
    }
}
