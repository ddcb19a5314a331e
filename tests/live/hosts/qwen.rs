//! Qwen Code, whose adapter is an example.

use std::path::Path;

use serde_json::json;

use super::{API_KEY, Host, HostRef, Variables, listing, variables};
use crate::model::{Prompt, Reply};

pub const HOST: HostRef = &Qwen;

struct Qwen;

impl Host for Qwen {
    fn id(&self) -> &'static str {
        "qwen"
    }

    fn configure(&self, _home: &Path, url: &str) -> Variables {
        variables(&[
            ("OPENAI_MODEL", "mock"),
            ("OPENAI_BASE_URL", format!("{url}/v1").as_str()),
            ("OPENAI_API_KEY", API_KEY),
            ("QWEN_USAGE_STATISTICS_ENABLED", "false"),
        ])
    }

    fn headless_args(&self) -> &'static [&'static str] {
        &["--approval-mode", "yolo", "-p"]
    }

    fn shell(&self, command: &str) -> Reply {
        Reply::tool_call("run_shell_command", json!({ "command": command }))
    }

    fn write(&self, cwd: &Path, path: &str, content: &str) -> Reply {
        Reply::tool_call("write_file", json!({ "file_path": cwd.join(path), "content": content }))
    }

    fn skills(&self, prompt: &Prompt) -> Vec<String> {
        listing::elements(prompt)
    }

    fn full_context(&self) -> u32 {
        190_000
    }

    fn summary_request(&self) -> Option<&'static str> {
        Some("You are the component that summarizes")
    }
}
