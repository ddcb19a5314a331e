//! Gemini CLI: an example of a third-party adapter in Rust. It is not built into `ubp`.

use adapters_wit::delegate::{self, Ending, Invocation, Job};
use adapters_wit::layout::{self, Events, Finding, InstallPlan, Naming, Role, Skill, Target};
use adapters_wit::wire::{self, Event, EventKind, Output, Reply};
use adapters_wit::{Format, Value, at, config, elements, file, json, parse, root_path, text};
use std::hash::{DefaultHasher, Hash, Hasher};

struct Gemini;
adapters_wit::adapter!(Gemini);

const TOOLS: &str = "^(run_shell_command|write_file|replace)$";
const EVENTS: Events = &[
    ("SessionStart", ""),
    ("BeforeAgent", ""),
    ("BeforeModel", ""),
    ("BeforeTool", TOOLS),
    ("AfterTool", TOOLS),
    ("AfterAgent", ""),
];

impl layout::Guest for Gemini {
    fn plan(target: Target, skills: Vec<Skill>) -> Result<InstallPlan, String> {
        let tree = at("config", &format!("extensions/{}", target.plugin));
        let mut handler = layout::shell_handler(&target.hook.shell);
        handler["timeout"] = (layout::HOOK_TIMEOUT * 1000).into();
        let mut files = vec![
            file("gemini-extension.json", target.plugin_manifest()),
            file("hooks/hooks.json", layout::hooks_file(EVENTS, &handler)),
        ];
        for skill in &skills {
            let mut pages = skill.files("skills/", &Naming::PLAIN, "");
            if skill.role == Role::Owner {
                // Every SKILL.md is offered to the model; a command is not. Its references stay where other skills cite them.
                pages.remove(0);
                let directory = format!("{}/{}/skills/{}", root_path(&target.roots, "config"), tree.path, skill.name);
                let prompt = format!("Relative paths below start at {directory}.\n{}", Naming::PLAIN.fill(&skill.body));
                let command = format!("description = {}\nprompt = {}\n", json!(skill.description), json!(prompt));
                pages.push(file(&format!("commands/{}.toml", skill.name), command));
            }
            files.extend(pages);
        }
        Ok(InstallPlan::new(tree, files, &Naming::PLAIN))
    }

    fn inspect(_: Target) -> Result<Vec<Finding>, String> {
        let is_off = config(&at("config", "settings.json"), Format::Json)?["hooksConfig"]["enabled"] == false;
        let finding = layout::finding(
            "hooks-disabled",
            "All hooks are switched off.",
            "Remove `hooksConfig.enabled` from settings.json",
        );
        Ok(is_off.then_some(finding).into_iter().collect())
    }
}

impl wire::Guest for Gemini {
    fn decode(payload: Vec<u8>) -> Result<Option<Event>, String> {
        let payload = parse(&payload)?;
        let (name, input) = (text(&payload["hook_event_name"]), &payload["tool_input"]);
        let kind = match (name, text(&payload["tool_name"])) {
            ("BeforeTool", "run_shell_command") => wire::before_command(&input["command"], &input["dir_path"]),
            ("BeforeTool" | "AfterTool", "write_file" | "replace") => {
                wire::edited(name == "BeforeTool", wire::file_edit(&input["file_path"], input))
            }
            ("BeforeModel", _) => match summary_token(&payload) {
                Some(token) => EventKind::AfterCompact(Some(token)),
                None => return Ok(None),
            },
            ("BeforeAgent", _) => EventKind::Prompt,
            ("AfterAgent", _) => EventKind::Stop(payload["stop_hook_active"] == true),
            _ => wire::lifecycle(&payload),
        };
        Ok(Some(Event::from_payload(&payload, kind, matches!(name, "SessionStart" | "BeforeAgent" | "AfterTool"))))
    }

    fn encode(payload: Vec<u8>, reply: Reply) -> Result<Output, String> {
        Ok(match reply {
            Reply::Deny(reason) => Output::json(&json!({"decision": "deny", "reason": reason})),
            context => Output::hook_specific(&parse(&payload)?, context),
        })
    }
}

/// No event follows a compaction, but afterwards the history starts with its summary.
fn summary_token(payload: &Value) -> Option<String> {
    let opening = elements(&payload["llm_request"]["messages"]).iter().take(3).map(|message| text(&message["content"]));
    let mut hasher = DefaultHasher::new();
    opening.into_iter().find(|content| content.contains("</state_snapshot>"))?.hash(&mut hasher);
    Some(hasher.finish().to_string())
}

impl delegate::Guest for Gemini {
    /// No approval mode is read-only when headless; only a policy file holds.
    fn command(job: Job) -> Result<Invocation, String> {
        let rule = |priority: u32, tools: Value, decision: &str, path: Option<String>| {
            let pattern = path
                .map(|path| format!("argsPattern = {}\n", json!(format!("\"file_path\":\"{path}"))))
                .unwrap_or_default();
            format!("[[rule]]\npriority = {priority}\ntoolName = {tools}\ndecision = \"{decision}\"\n{pattern}\n")
        };
        let mut policy = rule(900, json!("*"), "deny", None)
            + &rule(950, json!(["read_file", "list_directory", "grep_search", "glob"]), "allow", None);
        let writers = || json!(["write_file", "replace"]);
        for root in &job.writable {
            let (relative, absolute) =
                if root == "." { ("[^/]".into(), String::new()) } else { (escaped(root) + "/", escaped(root) + "/") };
            policy += &rule(950, writers(), "allow", Some(relative));
            policy += &rule(950, writers(), "allow", Some(format!("{}/{absolute}", escaped(&job.worktree))));
        }
        if !job.writable.is_empty() {
            // Patterns see the raw argument, so any way around a prefix is refused outright.
            for path in ["[^\"]*[.][.]", "[.]git[/\"]", "[^\"]*/[.]git[/\"]", "[./]*[.]ultra/", "~"] {
                policy += &rule(960, writers(), "deny", Some(path.into()));
            }
            for path in &job.protected {
                policy += &rule(960, writers(), "deny", Some(format!("{}/{}", escaped(&job.worktree), escaped(path))));
            }
        }
        let mut run = Invocation::new("gemini", "-o json -e none --allowed-mcp-server-names none", &job);
        run.files.push(file("policy.toml", policy));
        run.flag("--policy", &format!("{}/policy.toml", job.scratch));
        run.optional_flag("-m", &job.model);
        run.ignore_effort(&job);
        run.variables.push(("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into()));
        Ok(run)
    }

    fn parse(ending: Ending) -> Result<String, String> {
        // An error is a JSON object at the end of standard error, after a stack trace.
        let error = ending
            .stderr
            .rfind("\n{")
            .and_then(|start| parse(&ending.stderr.as_bytes()[start..]).ok())
            .unwrap_or_default();
        ending.json()["response"]
            .as_str()
            .filter(|_| ending.code == Some(0))
            .map(Into::into)
            .ok_or_else(|| ending.failure(&error["error"]["message"]))
    }
}

fn escaped(literal: &str) -> String {
    literal
        .chars()
        .flat_map(|letter| ["\\.+*?()[]{}|^$".contains(letter).then_some('\\'), Some(letter)])
        .flatten()
        .collect()
}
