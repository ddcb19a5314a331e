//! What the caller is told when a delegation starts, as `receipt.json` holds it.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
#[serde(tag = "$schema", rename = "ultra-delegation-receipt-v1")]
pub struct Receipt {
    pub status: ReceiptStatus,
    pub delegation_id: String,
    pub host: String,
    /// The supervisor's.
    pub worker_pid: u32,
    pub instruction_digest: String,
    pub permission_digest: String,
    pub output_schema_digest: String,
    pub spec_digest: String,
    pub base_head: String,
    pub started_at: String,
    pub timeout_ms: u64,
    pub result_file: PathBuf,
    pub read_only: bool,
    pub stdout_file: PathBuf,
    pub stderr_file: PathBuf,
    pub cancel_command: String,
    pub worktree: PathBuf,
    pub notices: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReceiptStatus {
    Started,
}
