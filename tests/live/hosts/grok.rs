//! Grok Build.

use std::path::Path;

use serde_json::json;

use super::{API_KEY, Host, HostRef, Variables, listing, toml_string, variables};
use crate::files::{self, utf8};
use crate::machine::Machine;
use crate::model::{Prompt, Reply};

pub const HOST: HostRef = &Grok;

struct Grok;

impl Host for Grok {
    fn id(&self) -> &'static str {
        "grok"
    }

    fn configure(&self, home: &Path, url: &str) -> Variables {
        let config = format!(
            r#"[models]
default = "mock"

[model.mock]
model = "mock"
base_url = "{url}/v1"
api_key = "{API_KEY}"
context_window = 200000
"#
        );
        files::write(&home.join(".grok/config.toml"), &config);
        variables(&[("GROK_DISABLE_AUTOUPDATER", "1")])
    }

    fn trust(&self, machine: &Machine, project: &Path) {
        let record = format!("[folders.{}]\ntrusted = true\n", toml_string(utf8(project)));
        files::write(&machine.home.join(".grok/trusted_folders.toml"), &record);
    }

    fn headless_args(&self) -> &'static [&'static str] {
        &["--always-approve", "-p"]
    }

    fn shell(&self, command: &str) -> Reply {
        let input = json!({ "command": command, "description": "Run" });
        Reply::tool_call("run_terminal_command", input)
    }

    fn write(&self, _cwd: &Path, path: &str, content: &str) -> Reply {
        Reply::tool_call("write", json!({ "file_path": path, "content": content }))
    }

    fn skills(&self, prompt: &Prompt) -> Vec<String> {
        listing::bullets(prompt, "skills are available for use:")
    }

    fn full_context(&self) -> u32 {
        190_000
    }

    fn summary_request(&self) -> Option<&'static str> {
        Some("faithful, concise summary")
    }
}
