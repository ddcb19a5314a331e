//! One conversation, in each host's own payloads. Each step returns what the model would read.

use crate::support::*;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone)]
pub struct Conversation<'a> {
    world: &'a World,
    host: &'a str,
    id: String,
    directory: PathBuf,
    is_subagent: bool,
}

/// The context in an answer, or `DENY` or `GO ON` and the reason.
#[track_caller]
pub fn heard(host: &str, ran: &Ran) -> String {
    if host == "kimi" && ran.code == 2 {
        return format!("GO ON {}", ran.stderr);
    }
    assert!(ran.code == 0 && ran.stderr.is_empty(), "{ran:#?}");
    if ran.stdout.is_empty() {
        return String::new();
    }
    let answer = ran.json();
    let specific = &answer["hookSpecificOutput"];
    let (prefix, text) = match (host, answer["decision"].as_str()) {
        ("opencode", _) if answer["deny"].is_string() => ("DENY ", &answer["deny"]),
        ("opencode", _) => ("", &answer["context"]),
        ("grok", Some("deny")) => ("DENY ", &answer["reason"]),
        (_, Some("block")) => ("GO ON ", &answer["reason"]),
        _ if specific["permissionDecision"] == "deny" => ("DENY ", &specific["permissionDecisionReason"]),
        ("kimi", _) if specific["hookEventName"] == "PostToolUse" => ("", &specific["updatedToolOutput"]),
        _ => ("", &specific["additionalContext"]),
    };
    format!("{prefix}{}", text.as_str().unwrap_or_else(|| panic!("{host} cannot read {answer}")))
}

impl<'a> Conversation<'a> {
    pub fn new(world: &'a World, host: &'a str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let id = format!("{}-{}", world.root.display(), COUNT.fetch_add(1, Ordering::Relaxed));
        Conversation { world, host, id, directory: world.project.clone(), is_subagent: false }
    }

    /// One that has had its briefing.
    pub fn begun(world: &'a World, host: &'a str) -> Self {
        let conversation = Self::new(world, host);
        conversation.start();
        conversation
    }

    pub fn at(&self, directory: impl AsRef<Path>) -> Self {
        Conversation { directory: self.world.project.join(directory), ..self.clone() }
    }

    pub fn subagent(&self) -> Self {
        let id = if self.host == "opencode" { format!("{}-child", self.id) } else { self.id.clone() };
        Conversation { id, is_subagent: true, ..self.clone() }
    }

    /// `name` and `payload` are the host's; the session and directory are filled in.
    pub fn send(&self, name: &str, mut payload: Value) -> String {
        if self.host == "opencode" {
            (payload["hook"], payload["directory"]) = (json!(name), json!(self.directory));
            payload["input"]["sessionID"] = json!(self.id);
        } else {
            (payload["hook_event_name"], payload["cwd"]) = (json!(name), json!(self.directory));
            payload["session_id"] = json!(self.id);
        }
        if self.is_subagent {
            payload[if self.host == "grok" { "subagentType" } else { "agent_id" }] = json!("helper");
        }
        heard(self.host, &self.world.hook(self.host, &payload.to_string()))
    }

    fn tool(&self, is_before: bool, name: &str, input: Value) -> String {
        let event = if is_before { "PreToolUse" } else { "PostToolUse" };
        match self.host {
            "opencode" if is_before => {
                self.send("tool.execute.before", json!({"input": {"tool": name}, "output": {"args": input}}))
            }
            "opencode" => self.send("tool.execute.after", json!({"input": {"tool": name, "args": input}})),
            "grok" => self.send(event, json!({"toolName": name, "toolInput": input})),
            _ => self.send(event, json!({"tool_name": name, "tool_input": input, "tool_output": ""})),
        }
    }

    /// The user's next message, up to the first event that can carry context.
    pub fn prompt(&self) -> String {
        match self.host {
            "grok" => self.tool(true, "read_file", json!({"target_file": "a.txt"})),
            "opencode" => {
                self.send("chat.message", json!({})) + &self.send("experimental.chat.system.transform", json!({}))
            }
            _ => self.send("UserPromptSubmit", json!({"prompt": "go"})),
        }
    }

    pub fn start(&self) -> String {
        match self.host {
            "opencode" => self.prompt(),
            _ => self.send("SessionStart", json!({"source": "startup"})) + &self.prompt(),
        }
    }

    pub fn compact(&self) -> String {
        let (before, after, payload) = match self.host {
            "opencode" => ("experimental.session.compacting", "event", json!({"input": {"type": "session.compacted"}})),
            "grok" | "kimi" => ("PreCompact", "PostCompact", json!({})),
            _ => ("PreCompact", "SessionStart", json!({"source": "compact"})),
        };
        assert_eq!(self.send(before, json!({})), "");
        self.send(after, payload) + &self.prompt()
    }

    pub fn command(&self, command: &str) -> String {
        let name = match self.host {
            "grok" => "run_terminal_command",
            "opencode" => "bash",
            _ => "Bash",
        };
        self.tool(true, name, json!({"command": command}))
    }

    pub fn patch(&self, body: &str) -> String {
        self.tool(false, "apply_patch", json!({"command": format!("*** Begin Patch\n{body}*** End Patch")}))
    }

    /// Replaces `old` in the file, or appends `new` if `old` is empty.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> String {
        let file = self.directory.join(path);
        let content = std::fs::read_to_string(&file).unwrap_or_default();
        self.world.write(file, if old.is_empty() { content + new } else { content.replacen(old, new, 1) });
        let marked = |mark, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        match self.host {
            "codex" => self.patch(&format!("*** Update File: {path}\n@@\n{}{}", marked('-', old), marked('+', new))),
            "opencode" => self.tool(false, "edit", json!({"filePath": path, "oldString": old, "newString": new})),
            "kimi" => self.tool(false, "Edit", json!({"path": path, "old_string": old, "new_string": new})),
            "grok" => self.tool(false, "search_replace", input),
            _ => self.tool(false, "Edit", input),
        }
    }

    /// Claude's tool that writes a file whole.
    pub fn write(&self, path: &str, content: &str) -> String {
        let input = json!({"file_path": self.directory.join(path), "content": content});
        let before = self.tool(true, "Write", input.clone());
        self.world.write(self.directory.join(path), content);
        before + &self.tool(false, "Write", input)
    }

    pub fn stop(&self, is_repeated: bool) -> String {
        match self.host {
            "opencode" => {
                self.send("event", json!({"input": {"type": "session.idle"}})) + &self.send("chat.message", json!({}))
            }
            "grok" => self.send("Stop", json!({"reason": "end_turn", "stopHookActive": is_repeated})),
            _ => self.send("Stop", json!({"stop_hook_active": is_repeated})),
        }
    }

    pub fn subagent_reports(&self, message: &str) -> String {
        let at_once = match self.host {
            "opencode" => {
                self.send("tool.execute.after", json!({"input": {"tool": "task"}, "output": {"output": message}}))
            }
            "grok" => self.subagent().send("SubagentStop", json!({"lastAssistantMessage": message})),
            _ => {
                self.subagent().send("SubagentStop", json!({"agent_type": "helper", "last_assistant_message": message}))
            }
        };
        at_once + &self.prompt()
    }
}
