//! Grok Build.

use adapters_wit::delegate::{self, Ending, Invocation, Job, Share};
use adapters_wit::layout::{self, Entry, Events, Finding, InstallPlan, Naming, OwnedFile, Scope, Skill, Target};
use adapters_wit::wire::{self, Command, Event, EventKind, Output, Reply};
use adapters_wit::{Format, Value, at, config, file, files, json, optional, parse, root_path, text};

struct Grok;
adapters_wit::adapter!(Grok);

/// Only tool events carry context, so every tool is a chance to deliver it.
const EVENTS: Events = &[
    ("SessionStart", ""),
    ("PreToolUse", ""),
    ("PostToolUse", "Write|Edit"),
    ("PreCompact", ""),
    ("PostCompact", ""),
    ("Stop", ""),
    ("SubagentStop", ""),
];

impl layout::Guest for Grok {
    fn plan(target: Target, skills: Vec<Skill>) -> Result<InstallPlan, String> {
        let plugin = &target.plugin;
        let files = layout::skill_files(&skills, "", &Naming::PLAIN);
        let mut plan = InstallPlan::new(target.place(".grok", &format!("skills/{plugin}")), files, &Naming::PLAIN);
        let line = match target.scope {
            // Grok skips a hook that names an unset `$VARIABLE`, even inside single quotes.
            Scope::Global => target.hook.shell.replace('$', "$''"),
            Scope::Local => target.hook.shell.clone(),
        };
        // Hooks inside a plugin are listed but never run.
        plan.files.push(OwnedFile {
            at: target.place(".grok", &format!("hooks/{plugin}.json")),
            content: layout::hooks_file(EVENTS, &layout::shell_handler(&line)).into_bytes(),
        });
        match target.scope {
            Scope::Global => add_earlier_install(&mut plan, plugin)?,
            Scope::Local => plan.steps.push("Trust the project: run `grok --trust` in it once.".into()),
        }
        Ok(plan)
    }

    fn inspect(target: Target) -> Result<Vec<Finding>, String> {
        if target.scope == Scope::Global {
            return Ok(vec![]);
        }
        let trust = config(&at("config", "trusted_folders.toml"), Format::Toml)?;
        if layout::ancestors(root_path(&target.roots, "project"))
            .any(|folder| trust["folders"][folder]["trusted"] == true)
        {
            return Ok(vec![]);
        }
        let message = "The project is not trusted, so its skills and hooks are skipped.";
        Ok(vec![layout::finding("workspace-untrusted", message, "grok --trust")])
    }
}

fn add_earlier_install(plan: &mut InstallPlan, plugin: &str) -> Result<(), String> {
    plan.earlier_paths
        .extend([".ubp/plugin-sources", "plugins"].map(|parent| at("config", &format!("{parent}/{plugin}"))));
    plan.earlier_entries.push(Entry::element(
        at("config", "config.toml"),
        Format::Toml,
        &["plugins", "enabled"],
        "",
        plugin,
    ));
    for copy in files::list_names(&at("config", "installed-plugins"))? {
        if copy
            .strip_prefix(plugin)
            .is_some_and(|hash| hash.starts_with('-') && hash[1..].bytes().all(|digit| digit.is_ascii_hexdigit()))
        {
            plan.earlier_paths.push(at("config", &format!("installed-plugins/{copy}")));
            let registry = at("config", "installed-plugins/registry.json");
            plan.earlier_entries.push(Entry::member(registry, Format::Json, &["repos"], &copy));
        }
    }
    Ok(())
}

/// A large input arrives as the start of its JSON, of which only the path is of use.
fn cut_off_edit(start: &str) -> Option<Vec<wire::FileEdit>> {
    let (_, value) = start.split_once(r#""file_path":"#)?;
    let path = value.match_indices('"').take(8).find_map(|(end, _)| parse(&value.as_bytes()[..=end]).ok())?;
    Some(wire::file_edit(&path, &Value::Null))
}

impl wire::Guest for Grok {
    fn decode(payload: Vec<u8>) -> Result<Option<Event>, String> {
        let payload = parse(&payload)?;
        let (name, input) = (text(&payload["hook_event_name"]), &payload["toolInput"]);
        let kind = match (name, text(&payload["toolName"])) {
            ("PreToolUse", "run_terminal_command" | "monitor") if payload["toolInputTruncated"] == true => {
                EventKind::BeforeCommand(Command { text: text(input).into(), directory: None, truncated: true })
            }
            ("PreToolUse", "run_terminal_command" | "monitor") => wire::before_command(&input["command"], &Value::Null),
            ("PreToolUse" | "PostToolUse", "write" | "search_replace") if input.is_object() => {
                wire::edited(name == "PreToolUse", wire::file_edit(&input["file_path"], input))
            }
            ("PreToolUse" | "PostToolUse", "write" | "search_replace") => {
                wire::edited(name == "PreToolUse", cut_off_edit(text(input)).unwrap_or_default())
            }
            ("Stop", _) if payload["reason"] != "end_turn" => return Ok(None),
            ("Stop", _) => EventKind::Stop(payload["stopHookActive"] == true),
            ("SubagentStop", _) => EventKind::SubagentStop(text(&payload["lastAssistantMessage"]).into()),
            _ => wire::lifecycle(&payload),
        };
        let mut event = Event::from_payload(&payload, kind, matches!(name, "PreToolUse" | "PostToolUse" | "Stop"));
        event.agent = optional(&payload["subagentType"]);
        Ok(Some(event))
    }

    fn encode(payload: Vec<u8>, reply: Reply) -> Result<Output, String> {
        Ok(match reply {
            Reply::Deny(reason) => Output::json(&json!({"decision": "deny", "reason": reason})),
            context => Output::hook_specific(&parse(&payload)?, context),
        })
    }
}

impl delegate::Guest for Grok {
    fn command(job: Job) -> Result<Invocation, String> {
        let fixed = "--prompt-file /dev/stdin --verbatim --output-format json --permission-mode dontAsk \
            --disallowed-tools search_tool,use_tool --no-subagents --no-memory --disable-web-search";
        let mut run = Invocation::new("grok", fixed, &job);
        run.flag("--cwd", &job.worktree);
        run.optional_flag("-m", &job.model);
        run.optional_flag("--reasoning-effort", &job.effort);
        run.variables.push(("GROK_CLAUDE_HOOKS_ENABLED".into(), "false".into()));
        // Only a home's requirements can keep every MCP server from starting, so the worker gets a home of its own.
        let own = root_path(&job.roots, "config");
        run.files.push(file("home/requirements.toml", "allowed_mcp_servers = []\n"));
        run.variables.push(("GROK_HOME".into(), format!("{}/home", job.scratch)));
        run.variables.push(("GROK_AUTH_PATH".into(), format!("{own}/auth.json")));
        for name in ["config.toml", "managed_config.toml", "bin"] {
            run.shares.push(Share { at: at("config", name), link: Some(format!("home/{name}")), writable: false });
        }
        if job.effort.is_some() {
            run.notices.push(
                "Grok drops --effort for a custom model that does not declare `supports_reasoning_effort`".into(),
            );
        }
        if job.writable.is_empty() {
            run.flag("--tools", "read_file,grep,list_dir");
            return Ok(run);
        }
        run.flag("--tools", "read_file,grep,list_dir,search_replace,write");
        for glob in job.writable_globs() {
            run.flag("--allow", &format!("Edit({glob})"));
        }
        // The user's allow rules add to ours, so the kernel holds the bounds. Grok itself must be able
        // to refresh its login, so its directory is closed to the model by a deny rule.
        for glob in job.protected_globs().into_iter().chain([format!("{own}/**"), format!("{}/**", job.scratch)]) {
            run.flag("--deny", &format!("Edit({glob})"));
        }
        run.confine = true;
        run.shares.push(Share { at: at("config", "."), link: None, writable: true });
        Ok(run)
    }

    fn parse(ending: Ending) -> Result<String, String> {
        let result = ending.json();
        match text(&result["stopReason"]) {
            "end_turn" if ending.code == Some(0) => Ok(text(&result["text"]).into()),
            "cancelled" if ending.code == Some(0) => Err("it stopped at a tool call outside its permissions".into()),
            _ => Err(ending.failure(&result["message"])),
        }
    }
}
