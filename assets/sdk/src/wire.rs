//! The `wire` interface, and helpers for the hook protocol that most hosts share.

pub use crate::bindings::exports::ubp::adapter::wire::*;
use crate::{Value, json, optional, text};

/// Bytes of context that fit under the 10,000 at which several hosts cut it.
pub const USUAL_CAPACITY: u32 = 9_000;

impl Event {
    /// An event from a payload with `session_id`, `cwd` and, in a subagent, `agent_id`.
    pub fn from_payload(payload: &Value, kind: EventKind, carries_context: bool) -> Event {
        Event {
            kind,
            session: text(&payload["session_id"]).into(),
            agent: optional(&payload["agent_id"]),
            directory: optional(&payload["cwd"]),
            capacity: if carries_context { USUAL_CAPACITY } else { 0 },
            channel: Channel::History,
        }
    }
}

/// What the commonly named events other than tool calls mean.
pub fn lifecycle(payload: &Value) -> EventKind {
    match text(&payload["hook_event_name"]) {
        "SessionStart" if matches!(text(&payload["source"]), "compact" | "clear") => EventKind::AfterCompact(None),
        "SessionStart" => EventKind::SessionStart,
        "UserPromptSubmit" => EventKind::Prompt,
        "PreCompact" => EventKind::BeforeCompact,
        "PostCompact" => EventKind::AfterCompact(None),
        "Stop" => EventKind::Stop(payload["stop_hook_active"] == true),
        "SubagentStop" => EventKind::SubagentStop(text(&payload["last_assistant_message"]).into()),
        _ => EventKind::Other,
    }
}

/// A command that is about to run.
pub fn before_command(command: &Value, directory: &Value) -> EventKind {
    EventKind::BeforeCommand(Command { text: text(command).into(), directory: optional(directory), truncated: false })
}

/// Edits that are about to happen, or have happened.
pub fn edited(before: bool, edits: Vec<FileEdit>) -> EventKind {
    if before { EventKind::BeforeEdit(edits) } else { EventKind::AfterEdit(edits) }
}

/// The edit in a tool input with `content`, or else with `old_string` and `new_string`.
pub fn file_edit(path: &Value, input: &Value) -> Vec<FileEdit> {
    let (added, removed) = match input["content"].as_str() {
        Some(content) => (content, None),
        None => (text(&input["new_string"]), Some(text(&input["old_string"]).into())),
    };
    vec![FileEdit { path: text(path).into(), added: added.into(), removed }]
}

/// The edits in a `*** Begin Patch` document.
pub fn patch_edits(patch: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = vec![];
    for line in patch.lines() {
        let headers = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
        if let Some(path) = headers.iter().find_map(|header| line.strip_prefix(header)) {
            edits.push(FileEdit { path: path.trim().into(), added: String::new(), removed: Some(String::new()) });
        } else if let Some(FileEdit { added, removed: Some(removed), .. }) = edits.last_mut() {
            // Unchanged lines go on both sides, which keeps a new line in its surroundings.
            if let Some(line) = line.strip_prefix(['+', ' ']) {
                added.extend([line, "\n"]);
            }
            if let Some(line) = line.strip_prefix(['-', ' ']) {
                removed.extend([line, "\n"]);
            }
        }
    }
    edits
}

impl Output {
    /// Prints `value` and exits 0.
    pub fn json(value: &Value) -> Output {
        Output { stdout: format!("{value}\n"), stderr: String::new(), exit_code: 0 }
    }

    /// The common `hookSpecificOutput` answer to the event in `payload`.
    pub fn hook_specific(payload: &Value, reply: Reply) -> Output {
        let event = text(&payload["hook_event_name"]);
        Output::json(&match reply {
            Reply::Context(reason) if event == "Stop" => json!({"decision": "block", "reason": reason}),
            Reply::Context(context) => {
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
            }
            Reply::Deny(reason) => json!({"hookSpecificOutput": {
                "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}}),
        })
    }
}
