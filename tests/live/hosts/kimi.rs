//! Kimi Code.

use std::path::Path;

use serde_json::json;

use super::{API_KEY, Host, HostRef, Variables, listing, variables};
use crate::model::{Prompt, Reply};

pub const HOST: HostRef = &Kimi;

struct Kimi;

impl Host for Kimi {
    fn id(&self) -> &'static str {
        "kimi"
    }

    fn configure(&self, _home: &Path, url: &str) -> Variables {
        variables(&[
            ("KIMI_MODEL_NAME", "mock"),
            ("KIMI_MODEL_PROVIDER_TYPE", "openai"),
            ("KIMI_MODEL_BASE_URL", format!("{url}/v1").as_str()),
            ("KIMI_MODEL_API_KEY", API_KEY),
            ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
            ("KIMI_DISABLE_TELEMETRY", "1"),
        ])
    }

    fn headless_args(&self) -> &'static [&'static str] {
        &["-p"]
    }

    fn shell(&self, command: &str) -> Reply {
        Reply::tool_call("Bash", json!({ "command": command }))
    }

    fn write(&self, _cwd: &Path, path: &str, content: &str) -> Reply {
        Reply::tool_call("Write", json!({ "path": path, "content": content }))
    }

    fn skills(&self, prompt: &Prompt) -> Vec<String> {
        listing::bullets(prompt, "Current available skills:")
    }

    fn full_context(&self) -> u32 {
        250_000
    }

    fn summary_request(&self) -> Option<&'static str> {
        Some("You are about to run out of context")
    }
}
