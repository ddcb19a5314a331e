//! The answer that a member of a panel must end with.

use crate::delegate::answer::{self, strict};
use crate::support::environment::Environment;
use crate::support::masking;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SCHEMA_NAME: &str = "ultra-panel-answer-v1";

/// One participant's answer, in any mode or round.
#[derive(Clone, Serialize, Deserialize)]
pub struct View {
    pub answer: String,
    pub choice: String,
    pub figure: f64,
    pub points: Vec<Point>,
    pub citations: Vec<String>,
    pub assumptions: Vec<String>,
    pub uncertainty: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    pub file: String,
    pub line: u64,
    pub claim: String,
}

impl View {
    pub fn parse(message: &str, environment: &Environment) -> Result<View> {
        let mut object =
            answer::extract(message, SCHEMA_NAME).with_context(|| format!("it gave no {SCHEMA_NAME} object"))?;
        masking::mask_strings(&mut object, environment);
        let view: View = serde_json::from_value(object).context("its answer is invalid")?;
        ensure!(!view.answer.trim().is_empty(), "its answer is blank");
        Ok(view)
    }

    pub fn schema() -> Value {
        let string = json!({"type": "string"});
        let strings = json!({"type": "array", "items": string});
        let point = strict(json!({"file": string, "line": {"type": "integer"}, "claim": string}));
        strict(json!({
            "$schema": {"type": "string", "enum": [SCHEMA_NAME]},
            "answer": string,
            "choice": string,
            "figure": {"type": "number"},
            "points": {"type": "array", "items": point},
            "citations": strings,
            "assumptions": strings,
            "uncertainty": string,
        }))
    }
}
