//! OpenCode.

use adapters_wit::delegate::{self, Ending, Invocation, Job};
use adapters_wit::layout::{self, Finding, InstallPlan, Naming, OwnedFile, Role, Skill, Target};
use adapters_wit::wire::{self, Channel, Event, EventKind, FileEdit, Output, Reply};
use adapters_wit::{Format, Value, at, config, json, keys, optional, parse, text};

struct OpenCode;
adapters_wit::adapter!(OpenCode);

impl layout::Guest for OpenCode {
    fn plan(target: Target, skills: Vec<Skill>) -> Result<InstallPlan, String> {
        let plugin = &target.plugin;
        let place = |path: String| target.place(".opencode", &path);
        let owner_only: Vec<&str> =
            skills.iter().filter(|skill| skill.role == Role::Owner).map(|skill| skill.name.as_str()).collect();
        let settings = json!({
            "program": target.hook.program,
            "args": target.hook.arguments,
            "ownerOnly": owner_only,
            "highEffort": target.options.iter().any(|option| option == "high-effort"),
            "timeout": layout::HOOK_TIMEOUT * 1000,
        });
        let script = place(format!("plugins/{plugin}.js"));
        let content = include_str!("plugin.js").replacen("SETTINGS", &format!("{settings:#}"), 1).into_bytes();

        let files = layout::skill_files(&skills, "", &Naming::PLAIN);
        let mut plan = InstallPlan::new(place(format!("skills/{plugin}")), files, &Naming::PLAIN);
        plan.files.push(OwnedFile { at: script.clone(), content });
        plan.earlier_paths = vec![script, place(format!(".{plugin}"))];
        for directory in ["skills", "commands", "agents"] {
            let names = adapters_wit::files::list_names(&place(directory.into()))?;
            let older = names.iter().filter(|name| {
                *name != plugin && (directory != "skills" && name.ends_with(".md") || name.starts_with("ultra-"))
            });
            plan.earlier_paths.extend(older.map(|name| place(format!("{directory}/{name}"))));
        }
        plan.earlier_entries.push(layout::Entry::member(place("opencode.json".into()), Format::Json, &["mcp"], plugin));
        Ok(plan)
    }

    /// OpenCode asks for no trust and has no setting that switches one plugin off.
    fn inspect(_: Target) -> Result<Vec<Finding>, String> {
        Ok(vec![])
    }
}

impl wire::Guest for OpenCode {
    /// The payload comes from `plugin.js`: a hook's name and its two arguments.
    fn decode(payload: Vec<u8>) -> Result<Option<Event>, String> {
        let payload = parse(&payload)?;
        let (hook, input) = (text(&payload["hook"]), &payload["input"]);
        let before = hook == "tool.execute.before";
        let args = if before { &payload["output"]["args"] } else { &input["args"] };
        let edit = |added: &Value, removed: Option<&Value>| {
            let (path, added) = (text(&args["filePath"]).into(), text(added).into());
            wire::edited(before, vec![FileEdit { path, added, removed: removed.map(|old| text(old).into()) }])
        };
        let kind = match (hook, text(&input["tool"])) {
            (_, "bash") if before => wire::before_command(&args["command"], &args["workdir"]),
            (_, "write") => edit(&args["content"], None),
            (_, "edit") => edit(&args["newString"], Some(&args["oldString"])),
            (_, "apply_patch") => wire::edited(before, wire::patch_edits(text(&args["patchText"]))),
            (_, "task") if !before => EventKind::SubagentStop(text(&payload["output"]["output"]).into()),
            ("chat.message", _) => EventKind::Prompt,
            ("experimental.session.compacting", _) => EventKind::BeforeCompact,
            ("event", _) if input["type"] == "session.compacted" => EventKind::AfterCompact(None),
            ("event", _) if input["type"] == "session.idle" => EventKind::Stop(false),
            _ => EventKind::Other,
        };
        let is_system_text = hook == "experimental.chat.system.transform";
        let carries = is_system_text || matches!(hook, "tool.execute.after" | "chat.message");
        Ok(Some(Event {
            kind,
            session: optional(&input["sessionID"]).or(optional(&input["properties"]["sessionID"])).unwrap_or_default(),
            agent: None,
            directory: optional(&payload["directory"]),
            capacity: if carries { wire::USUAL_CAPACITY } else { 0 },
            channel: if is_system_text { Channel::Request } else { Channel::Notes },
        }))
    }

    fn encode(_: Vec<u8>, reply: Reply) -> Result<Output, String> {
        Ok(Output::json(&match reply {
            Reply::Context(context) => json!({"context": context}),
            Reply::Deny(reason) => json!({"deny": reason}),
        }))
    }
}

impl delegate::Guest for OpenCode {
    fn command(job: Job) -> Result<Invocation, String> {
        let mut run =
            Invocation::new("opencode", "run --pure --title ubp-delegate --agent ubp-delegate --format json", &job);
        run.flag("--dir", &job.worktree);
        run.optional_flag("-m", &job.model);
        // Top-level permissions lose to the user's own; an agent's do not. The last matching rule
        // wins, and sorted keys put `*` first and a protected path after the root that holds it.
        let mut agent =
            json!({"mode": "primary", "permission": {"*": "deny", "read": "allow", "glob": "allow", "grep": "allow"}});
        if !job.writable.is_empty() {
            let rules = &mut agent["permission"]["edit"];
            for glob in job.writable_globs() {
                rules[glob] = "allow".into();
            }
            for glob in job.protected_globs().into_iter().chain(["../**".into()]) {
                rules[glob] = "deny".into();
            }
        }
        if let Some(effort) = &job.effort {
            agent["options"]["reasoningEffort"] = effort.as_str().into();
        }
        let mut settings =
            json!({"share": "disabled", "formatter": false, "lsp": false, "agent": {"ubp-delegate": agent}});
        // Nothing switches all MCP servers off, so each one is named, from every file that OpenCode merges.
        let directories = [("config", ""), ("usual", ""), ("home", ""), ("project", ""), ("project", ".opencode/")];
        let in_directories = directories.iter().flat_map(|(root, directory)| {
            ["json", "jsonc"].map(|ending| at(root, &format!("{directory}opencode.{ending}")))
        });
        for file in in_directories.chain([at("usual", "config.json"), at("extra", ".")]) {
            for server in keys(&config(&file, Format::Json)?["mcp"]) {
                settings["mcp"][server] = json!({"enabled": false});
            }
        }
        run.variables.push(("OPENCODE_CONFIG_CONTENT".into(), settings.to_string()));
        Ok(run)
    }

    fn parse(ending: Ending) -> Result<String, String> {
        let lines = ending.json_lines();
        let last = |kind: &str| lines.iter().rfind(|line| line["type"] == kind).unwrap_or(&Value::Null);
        if ending.code != Some(0) {
            return Err(ending.failure(&last("error")["error"]["data"]["message"]));
        }
        match text(&last("step_finish")["part"]["reason"]) {
            "stop" => Ok(text(&last("text")["part"]["text"]).into()),
            "tool-calls" => Err("it stopped at a tool call outside its permissions".into()),
            _ => Err(ending.failure(&Value::Null)),
        }
    }
}
