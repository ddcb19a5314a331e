//! The result of a delegation, as `result.json` and the saved commit's message hold it.

use super::answer::{Answer, Status};
use super::failure::FailureKind;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// The worker's own, or one that stands in for it after a failure.
    #[serde(flatten)]
    pub answer: Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_type: Option<FailureKind>,
    pub delegation_id: String,
    pub host: String,
    pub instruction_digest: String,
    pub permission_digest: String,
    pub output_schema_digest: String,
    pub read_only: bool,
    pub base_head: String,
    pub final_head: String,
    pub started_at: String,
    pub finished_at: String,
    pub exit_code: Option<i32>,
    pub signal: Option<String>,
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.answer.status == Status::Failed
    }
}
