//! Claude Code.

use std::path::Path;

use serde_json::json;

use super::{API_KEY, Host, HostRef, Variables, listing, variables};
use crate::files::{self, utf8};
use crate::machine::Machine;
use crate::model::{Prompt, Reply};

pub const HOST: HostRef = &Claude;

struct Claude;

impl Host for Claude {
    fn id(&self) -> &'static str {
        "claude"
    }

    fn configure(&self, _home: &Path, url: &str) -> Variables {
        variables(&[
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", API_KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ])
    }

    fn trust(&self, machine: &Machine, project: &Path) {
        files::edit_json(&machine.home.join(".claude.json"), |state| {
            state["projects"][utf8(project)]["hasTrustDialogAccepted"] = json!(true);
        });
    }

    /// Root may not use `bypassPermissions`.
    fn headless_args(&self) -> &'static [&'static str] {
        &["--permission-mode", "acceptEdits", "--allowedTools", "Bash", "-p"]
    }

    fn shell(&self, command: &str) -> Reply {
        Reply::tool_call("Bash", json!({ "command": command }))
    }

    fn write(&self, cwd: &Path, path: &str, content: &str) -> Reply {
        Reply::tool_call("Write", json!({ "file_path": cwd.join(path), "content": content }))
    }

    fn skills(&self, prompt: &Prompt) -> Vec<String> {
        listing::bullets(prompt, "skills are available for use with the Skill tool:")
    }

    fn full_context(&self) -> u32 {
        990_000
    }

    fn summary_request(&self) -> Option<&'static str> {
        Some("Respond with TEXT ONLY")
    }
}
