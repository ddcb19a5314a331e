//! Codex.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{API_KEY, Host, HostRef, Variables, listing, toml_string, variables};
use crate::files::{self, utf8};
use crate::machine::Machine;
use crate::model::{Prompt, Reply};

pub const HOST: HostRef = &Codex;

const CONFIG: &str = ".codex/config.toml";

struct Codex;

impl Host for Codex {
    fn id(&self) -> &'static str {
        "codex"
    }

    fn configure(&self, home: &Path, url: &str) -> Variables {
        let config = format!(
            r#"model_provider = "mock"
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"#
        );
        files::write(&home.join(CONFIG), &config);
        variables(&[("MOCK_KEY", API_KEY)])
    }

    /// The project comes first: until it is trusted, its hooks are not even listed.
    fn trust(&self, machine: &Machine, project: &Path) {
        let config = machine.home.join(CONFIG);
        let table = format!("[projects.{}]", toml_string(utf8(project)));
        if !fs::read_to_string(&config).unwrap().contains(&table) {
            files::append_line(&config, &format!("\n{table}\ntrust_level = \"trusted\""));
        }
        for hook in list_hooks(machine, project) {
            if hook["trustStatus"] == "untrusted" {
                files::append_line(&config, &approval(&hook));
            }
        }
    }

    fn headless_args(&self) -> &'static [&'static str] {
        &["exec", "--sandbox", "danger-full-access"]
    }

    fn shell(&self, command: &str) -> Reply {
        exec("exec_command", &json!({ "cmd": command }))
    }

    fn write(&self, _cwd: &Path, path: &str, content: &str) -> Reply {
        let added = content.trim_end().replace('\n', "\n+");
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{added}\n*** End Patch");
        exec("apply_patch", &json!(patch))
    }

    fn skills(&self, prompt: &Prompt) -> Vec<String> {
        listing::bullets(prompt, "\n### Available skills\n")
    }

    fn full_context(&self) -> u32 {
        990_000
    }

    fn summary_request(&self) -> Option<&'static str> {
        Some("CONTEXT CHECKPOINT COMPACTION")
    }
}

/// The default model reaches every tool through `exec`, whose input is JavaScript.
fn exec(tool: &str, argument: &Value) -> Reply {
    let code = format!("text(await tools.{tool}({argument}))");
    Reply::tool_call("exec", json!(code))
}

/// The hooks that Codex would put up for review in `project`.
fn list_hooks(machine: &Machine, project: &Path) -> Vec<Value> {
    let mut server = machine
        .command(project, "timeout", &["60", "codex", "app-server"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let client = json!({ "name": "live-tests", "version": "0" });
    let mut stdin = server.stdin.take().unwrap();
    for message in [
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [project] } }),
    ] {
        writeln!(stdin, "{message}").unwrap();
    }
    let answer = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok)
        .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
        .find(|message| message["id"] == 2)
        .unwrap_or_default();
    // The end of its input stops the server.
    drop(stdin);
    server.wait().unwrap();
    let hooks = answer["result"]["data"][0]["hooks"].as_array().cloned();
    hooks.unwrap_or_else(|| panic!("Codex did not list its hooks: {answer}"))
}

/// The table that Codex writes when the user approves `hook`. A plugin's hook has two hashes.
fn approval(hook: &Value) -> String {
    let key = toml_string(hook["key"].as_str().unwrap());
    let hashes = hook["currentHash"].as_str().unwrap().split('/');
    let fields: Vec<String> = ["trusted_hash", "trusted_content_hash"]
        .into_iter()
        .zip(hashes)
        .map(|(field, hash)| format!("{field} = \"{hash}\""))
        .collect();
    format!("\n[hooks.state.{key}]\n{}", fields.join("\n"))
}
