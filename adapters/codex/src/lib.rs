//! Codex.

mod trust;

use adapters_wit::delegate::{self, Ending, Invocation, Job};
use adapters_wit::layout::{self, Entry, Events, Finding, InstallPlan, Naming, Role, Scope, Skill, Target};
use adapters_wit::wire::{self, Event, Output, Reply};
use adapters_wit::{Format, Value, at, config, file, files, keys, parse, text};

struct Codex;
adapters_wit::adapter!(Codex);

/// Codex ties trust to each definition, so a change here sends every user back to the hook review.
const EVENTS: Events = &[
    ("SessionStart", ""),
    ("UserPromptSubmit", ""),
    ("PreToolUse", "Bash|apply_patch"),
    ("PostToolUse", "apply_patch"),
    ("PreCompact", ""),
    ("Stop", ""),
    ("SubagentStart", ""),
    ("SubagentStop", ""),
];

impl layout::Guest for Codex {
    fn plan(target: Target, skills: Vec<Skill>) -> Result<InstallPlan, String> {
        let plugin = &target.plugin;
        let naming = Naming { model: &format!("{plugin}:{{}}"), owner: &format!("${plugin}:{{}}") };
        let mut files = vec![file(".codex-plugin/plugin.json", format!("{:#}\n", target.plugin_manifest()))];
        for skill in &skills {
            files.extend(skill.files("skills/", &naming, ""));
            if skill.role == Role::Owner {
                let path = format!("skills/{}/agents/openai.yaml", skill.name);
                files.push(file(&path, "policy:\n  allow_implicit_invocation: false\n"));
            }
        }
        let mut plan = InstallPlan::new(target.place(".codex", &format!("skills/{plugin}")), files, &naming);
        // Hooks inside a plugin lose their trust whenever a skill changes; those in hooks.json keep it.
        plan.edits = layout::hook_edits(&target.place(".codex", "hooks.json"), EVENTS, &target.hook.shell);
        for edit in &mut plan.edits {
            edit.placeholder = Some(r#"{"hooks": []}"#.into());
        }
        match target.scope {
            Scope::Global => add_earlier_install(&mut plan, plugin)?,
            Scope::Local => plan.steps.push("Start `codex` in the project and trust the folder.".into()),
        }
        plan.steps
            .push("Start `codex` and approve the hooks in its review (/hooks). Until then none of them runs.".into());
        Ok(plan)
    }

    fn inspect(target: Target) -> Result<Vec<Finding>, String> {
        trust::inspect(&target)
    }
}

fn add_earlier_install(plan: &mut InstallPlan, plugin: &str) -> Result<(), String> {
    plan.earlier_paths.push(at("home", &format!("plugins/{plugin}")));
    let marketplace = at("home", ".agents/plugins/marketplace.json");
    plan.earlier_entries.push(Entry::element(marketplace, Format::Json, &["plugins"], "/name", plugin));
    let mut marketplaces = files::list_names(&at("config", "plugins/cache"))?;
    for marketplace in &marketplaces {
        let cache = format!("plugins/cache/{marketplace}/{plugin}");
        for version in files::list_names(&at("config", &cache))? {
            plan.earlier_paths.push(at("config", &format!("{cache}/{version}")));
        }
    }
    marketplaces.push("personal".into());
    for marketplace in marketplaces {
        let name = format!("{plugin}@{marketplace}");
        plan.earlier_entries.push(Entry::member(at("config", "config.toml"), Format::Toml, &["plugins"], &name));
    }
    Ok(())
}

impl wire::Guest for Codex {
    fn decode(payload: Vec<u8>) -> Result<Option<Event>, String> {
        let payload = parse(&payload)?;
        let (name, tool) = (text(&payload["hook_event_name"]), text(&payload["tool_name"]));
        let command = &payload["tool_input"]["command"];
        let kind = match (name, tool) {
            ("PreToolUse", "Bash") => wire::before_command(command, &payload["cwd"]),
            ("PreToolUse" | "PostToolUse", "apply_patch") => {
                wire::edited(name == "PreToolUse", wire::patch_edits(text(command)))
            }
            _ => wire::lifecycle(&payload),
        };
        let carries = matches!(
            name,
            "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "SubagentStart" | "Stop"
        );
        let mut event = Event::from_payload(&payload, kind, carries);
        if tool == "Bash" {
            // Here `cwd` is wherever the model chose to run this one command.
            event.directory = None;
        }
        Ok(Some(event))
    }

    fn encode(payload: Vec<u8>, reply: Reply) -> Result<Output, String> {
        Ok(Output::hook_specific(&parse(&payload)?, reply))
    }
}

impl delegate::Guest for Codex {
    fn command(job: Job) -> Result<Invocation, String> {
        // A command that the user's rules allow would run outside the sandbox.
        let fixed =
            r#"exec --json --ephemeral --ignore-rules --disable hooks --disable plugins -c approval_policy="never""#;
        let mut run = Invocation::new("codex", fixed, &job);
        run.flag("--cd", &job.worktree);
        run.files.push(file("schema.json", &job.schema));
        run.flag("--output-schema", &format!("{}/schema.json", job.scratch));
        run.optional_flag("--model", &job.model);
        run.optional_flag(
            "-c",
            &job.effort.as_ref().map(|effort| format!("model_reasoning_effort={}", quoted(effort))),
        );

        // MCP servers run outside the sandbox. Overrides merge with the user's table, so each is named.
        let mut servers = vec![];
        for location in [at("config", "config.toml"), at("project", ".codex/config.toml")] {
            let settings = config(&location, Format::Toml)?;
            for name in keys(&settings["mcp_servers"]) {
                let transport = if settings["mcp_servers"][name]["url"].is_string() { "url" } else { "command" };
                let server = format!(r#"{}={{enabled=false,{transport}="disabled"}}"#, quoted(name));
                if !servers.contains(&server) {
                    servers.push(server);
                }
            }
        }
        run.flag("-c", &format!("mcp_servers={{{}}}", servers.join(",")));

        if job.writable.is_empty() {
            run.flag("--sandbox", "read-only");
        } else {
            let rule = |path: &String, access: &str| {
                let absolute = if path == "." { job.worktree.clone() } else { format!("{}/{path}", job.worktree) };
                format!(r#",{}="{access}""#, quoted(&absolute))
            };
            let writable = job.writable.iter().map(|root| rule(root, "write"));
            let rules: String = writable.chain(job.protected.iter().map(|path| rule(path, "read"))).collect();
            run.flag("-c", r#"default_permissions="ubp""#);
            run.flag("-c", &format!(r#"permissions.ubp.filesystem={{":root"="read"{rules}}}"#));
        }
        run.arguments.push("-".into());
        Ok(run)
    }

    fn parse(ending: Ending) -> Result<String, String> {
        let events = ending.json_lines();
        let last = events.last().unwrap_or(&Value::Null);
        match events.iter().rfind(|event| event["item"]["type"] == "agent_message") {
            Some(message) if last["type"] == "turn.completed" => Ok(text(&message["item"]["text"]).into()),
            _ => Err(ending.failure(&last["error"]["message"])),
        }
    }
}

/// A JSON string is also a TOML string.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
