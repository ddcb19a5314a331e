//! Kimi Code.

use adapters_wit::delegate::{self, Ending, Invocation, Job, Share};
use adapters_wit::layout::{self, Entry, Events, Finding, InstallPlan, Naming, Skill, Target, finding};
use adapters_wit::wire::{self, Event, Output, Reply};
use adapters_wit::{Format, Value, at, config, elements, file, json, parse, root_path, text};

struct Kimi;
adapters_wit::adapter!(Kimi);

const REGISTRY: &str = "plugins/installed.json";

const EVENTS: Events = &[
    ("SessionStart", ".*"),
    ("UserPromptSubmit", ".*"),
    ("PreToolUse", "^(Bash|Write|Edit)$"),
    ("PostToolUse", "^(Bash|Write|Edit)$"),
    ("PreCompact", ".*"),
    ("PostCompact", ".*"),
    ("Stop", ".*"),
];

/// Kimi cuts `tool_output` to this many characters.
const OUTPUT_CUT: usize = 2000;

impl layout::Guest for Kimi {
    fn plan(target: Target, skills: Vec<Skill>) -> Result<InstallPlan, String> {
        let plugin = &target.plugin;
        let naming = Naming { model: &format!("{plugin}:{{}}"), owner: &format!("/{plugin}:{{}}") };
        let hook = |(event, matcher): &(&str, &str)| json!({"event": event, "matcher": matcher, "command": target.hook.shell, "timeout": layout::HOOK_TIMEOUT});
        let mut manifest = target.plugin_manifest();
        manifest["skills"] = "./skills".into();
        manifest["hooks"] = EVENTS.iter().map(hook).collect();
        let mut files = layout::skill_files(&skills, "skills/", &naming);
        files.push(file("kimi.plugin.json", format!("{manifest:#}\n")));

        let tree = at("config", &format!("plugins/managed/{plugin}"));
        let root = format!("{}/{}", root_path(&target.roots, "config"), tree.path);
        let mut record = Entry::element(at("config", REGISTRY), Format::Json, &["plugins"], "/id", plugin)
            .set(&json!({"id": plugin, "root": root, "source": "local-path", "enabled": !is_disabled(plugin)?}));
        record.seed = Some("{\n  \"version\": 1\n}\n".into());
        let mut plan = InstallPlan::new(tree.clone(), files, &naming);
        plan.edits.push(record);
        plan.earlier_paths.push(tree);
        Ok(plan)
    }

    fn inspect(target: Target) -> Result<Vec<Finding>, String> {
        let mut findings = vec![];
        if is_disabled(&target.plugin)? {
            findings.push(finding(
                "plugin-disabled",
                "The plugin is disabled.",
                "Run `kimi` and enable it under /plugins",
            ));
        }
        if adapters_wit::files::read(&at("config", REGISTRY))?.is_some_and(|bytes| parse(&bytes).is_err()) {
            let fix = format!(
                "Remove comments, trailing commas and any BOM from {}/{REGISTRY}",
                root_path(&target.roots, "config")
            );
            findings.push(finding(
                "registry-not-strict",
                "Kimi loads no plugin while its registry is not strict JSON.",
                &fix,
            ));
        }
        Ok(findings)
    }
}

/// The user's choice to switch the plugin off outlasts an update.
fn is_disabled(plugin: &str) -> Result<bool, String> {
    let registry = config(&at("config", REGISTRY), Format::Json)?;
    Ok(elements(&registry["plugins"]).iter().any(|record| record["id"] == plugin && record["enabled"] == false))
}

impl wire::Guest for Kimi {
    fn decode(payload: Vec<u8>) -> Result<Option<Event>, String> {
        let payload = parse(&payload)?;
        let (name, input) = (text(&payload["hook_event_name"]), &payload["tool_input"]);
        let tool = text(&payload["tool_name"]);
        let kind = match (name, tool) {
            ("PreToolUse", "Bash") => wire::before_command(&input["command"], &input["cwd"]),
            ("PreToolUse" | "PostToolUse", "Write" | "Edit") => {
                wire::edited(name == "PreToolUse", wire::file_edit(&input["path"], input))
            }
            _ => wire::lifecycle(&payload),
        };
        // Mid-turn context replaces the tool's result, which loses nothing only if we were sent all of it.
        let has_whole_output = matches!(tool, "Bash" | "Write" | "Edit")
            && payload["tool_output"].as_str().is_some_and(|output| output.len() < OUTPUT_CUT);
        let carries =
            matches!(name, "SessionStart" | "UserPromptSubmit" | "Stop") || name == "PostToolUse" && has_whole_output;
        let mut event = Event::from_payload(&payload, kind, carries);
        event.agent.take_if(|agent| agent == "main");
        Ok(Some(event))
    }

    fn encode(payload: Vec<u8>, reply: Reply) -> Result<Output, String> {
        let payload = parse(&payload)?;
        Ok(match (text(&payload["hook_event_name"]), reply) {
            ("Stop", Reply::Context(reason)) => Output { stdout: String::new(), stderr: reason, exit_code: 2 },
            ("PostToolUse", Reply::Context(context)) => {
                let output = format!("{}\n\n{context}", text(&payload["tool_output"]));
                Output::json(
                    &json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}),
                )
            }
            (_, reply) => Output::hook_specific(&payload, reply),
        })
    }
}

impl delegate::Guest for Kimi {
    fn command(job: Job) -> Result<Invocation, String> {
        let mut run = Invocation::new("kimi", "-p --stdin --output-format stream-json", &job);
        let tools = if job.writable.is_empty() { "Read, Grep, Glob" } else { "Read, Grep, Glob, Write, Edit" };
        let profile =
            format!("---\nname: worker\ndescription: A bounded worker\ntools: [{tools}]\n---\n${{base_prompt}}\n");
        run.files.push(file("worker.md", profile));
        run.flag("--agent-file", &format!("{}/worker.md", job.scratch));
        run.optional_flag("-m", &job.model);
        run.ignore_effort(&job);
        // No flag bounds Kimi's writes. A home of its own keeps the user's settings out of the
        // worker's reach, and leaves plugins and MCP servers behind. A login must be able to refresh.
        run.confine = !job.writable.is_empty();
        run.variables.push(("KIMI_CODE_HOME".into(), format!("{}/home", job.scratch)));
        run.variables.push(("KIMI_CODE_NO_AUTO_UPDATE".into(), "1".into()));
        for (path, writable) in [("config.toml", false), ("device_id", false), ("credentials", true), ("oauth", true)] {
            run.shares.push(Share { at: at("config", path), link: Some(format!("home/{path}")), writable });
        }
        Ok(run)
    }

    fn parse(ending: Ending) -> Result<String, String> {
        match ending.json_lines().iter().rfind(|line| line["role"] == "assistant") {
            Some(line) if ending.code == Some(0) => Ok(text(&line["content"]).into()),
            _ => Err(ending.failure(&Value::Null)),
        }
    }
}
