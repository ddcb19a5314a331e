//! The answer that a worker must end with, and finding it in the model's last message.

use crate::support::{disk, json};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const SCHEMA_NAME: &str = "ultra-delegation-result-v1";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    #[serde(rename = "$schema")]
    pub schema: String,
    pub status: String,
    pub summary: String,
    pub changed_files: Vec<String>,
    pub checks: Vec<Check>,
    pub evidence: Vec<String>,
    pub questions: Vec<String>,
    pub residual_risks: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    command: String,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_ref: Option<String>,
}

const STATUSES: [&str; 3] = ["finished", "blocked", "failed"];
const CHECK_STATUSES: [&str; 3] = ["passed", "failed", "not_run"];

/// An object schema in the strict form that model APIs demand: every property required, and no others.
pub fn strict(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|properties| properties.keys()).collect();
    json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
}

pub fn schema() -> Value {
    let (string, strings) = (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
    let check =
        strict(json!({"command": string, "status": {"type": "string", "enum": CHECK_STATUSES}, "output_ref": string}));
    strict(json!({
        "$schema": {"type": "string", "enum": [SCHEMA_NAME]}, "status": {"type": "string", "enum": STATUSES}, "summary": string,
        "changed_files": strings, "checks": {"type": "array", "items": check}, "evidence": strings, "questions": strings, "residual_risks": strings,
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
    pub fn validated(object: Value) -> Result<Answer> {
        let mut answer: Answer = serde_json::from_value(object)?;
        ensure!(STATUSES.contains(&&*answer.status), "`status` is not one of {}", STATUSES.join(", "));
        ensure!(
            answer.checks.iter().all(|check| CHECK_STATUSES.contains(&&*check.status)),
            "a check's `status` is not one of {}",
            CHECK_STATUSES.join(", ")
        );
        let texts =
            answer.evidence.iter().chain(&answer.questions).chain(&answer.residual_risks).chain([&answer.summary]);
        ensure!(texts.into_iter().all(|text| !text.trim().is_empty()), "the summary or an entry of a list is blank");
        ensure!(answer.status != "blocked" || !answer.questions.is_empty(), "it is blocked but asks no question");
        answer.changed_files.sort();
        ensure!(
            answer.changed_files.iter().all(|path| disk::is_plain_relative(path)),
            "`changed_files` must be relative paths without `.`, `..` or a backslash"
        );
        ensure!(answer.changed_files.windows(2).all(|pair| pair[0] != pair[1]), "`changed_files` names a file twice");
        Ok(answer)
    }
}
