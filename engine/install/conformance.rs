//! `ubp adapters test`: what every adapter must do, tried in a scratch home.

use super::doctor::{self, PROBE_COMMAND};
use super::site::Site;
use super::{assets, operations, owned, plan};
use crate::adapter::layout::Scope;
use crate::adapter::wire::{EventKind, Reply};
use crate::adapter::{Adapter, Sandbox, delegate};
use crate::support::disk;
use crate::support::environment::{Environment, State};
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub passed: bool,
    pub message: String,
}

/// `fixtures` may hold captured hook payloads, named after the event that each must decode to.
pub fn run(file: &Path, fixtures: Option<&Path>, outer: &Environment) -> Result<Vec<Check>> {
    let adapter = Adapter::from_file(file)?;
    let scratch = tempfile::tempdir()?;
    let base = scratch.path().canonicalize()?;
    let home = base.join("user/owner's hôme");
    let project = base.join("user/project");
    let state = State(base.join("state"));
    std::fs::create_dir_all(&home)?;
    std::fs::create_dir_all(&project)?;
    let variables = [("HOME".into(), home.clone().into()), ("UBP_HOME".into(), state.0.clone().into())].into();
    let environment = Environment { home, directory: project, state, variables, ..outer.clone() };
    adapter.add_to(&environment.state)?;
    let sandbox = Sandbox::load(&adapter, &environment.state)?;
    let site = |scope| Site::new(adapter.clone(), scope, &environment.directory, &environment);

    let mut checks = vec![];
    let mut record = |name: String, result: Result<()>| {
        checks.push(Check {
            name,
            passed: result.is_ok(),
            message: result.err().map(|error| format!("{error:#}")).unwrap_or_default(),
        });
    };
    for scope in [Scope::Global, Scope::Local] {
        if adapter.manifest()?.supports(scope) {
            sandbox.remember(&environment.state);
            record(format!("{} plan", scope.name()), check_plan(&site(scope)?, &sandbox, &base));
            record(
                format!("{} install and uninstall", scope.name()),
                check_round_trip(&site(scope)?, &environment, &base.join("user")),
            );
        }
    }
    let site = site(Scope::Global)?;
    record("wire".into(), check_wire(&site, &sandbox));
    for path in fixtures.map(disk::entries).unwrap_or_default() {
        record(format!("wire fixture {}", disk::file_name(&path)), check_fixture(&path, &sandbox));
    }
    record("delegation".into(), check_delegation(&site, &sandbox, &base));
    Ok(checks)
}

fn check_plan(site: &Site, sandbox: &Sandbox, machine_path: &Path) -> Result<()> {
    let plan = plan::request(site, sandbox, &[])?;
    ensure!(
        plan == plan::request(site, sandbox, &[])?,
        "two calls gave different plans; use no clock, randomness or unordered map"
    );
    let contents = plan
        .trees
        .iter()
        .flat_map(|tree| &tree.files)
        .map(|file| &file.content)
        .chain(plan.files.iter().map(|file| &file.content));
    let texts: Vec<_> = contents
        .map(|content| String::from_utf8_lossy(content))
        .chain(plan.edits.iter().map(|edit| (&edit.value).into()))
        .collect();
    let holds = |needle: &str| texts.iter().any(|text| text.contains(needle));
    ensure!(
        !holds("{{skill:") && !holds("{{invoke:"),
        "a `{{{{skill:NAME}}}}` or `{{{{invoke:NAME}}}}` placeholder is left; fill them in bodies and references"
    );
    ensure!(holds("--host"), "no file or entry registers `target.hook`");
    for skill in assets::skills("")? {
        ensure!(holds(&skill.name), "the skill {} is missing from the plan", skill.name);
    }
    ensure!(
        site.scope == Scope::Global || !holds(&machine_path.to_string_lossy()),
        "a project file holds a path of this machine; use `target.hook` and relative paths"
    );
    ensure!(plan.invoke.contains("{}"), "`invoke` must hold `{{}}` for the skill's name");
    Ok(())
}

fn check_round_trip(site: &Site, environment: &Environment, watched: &Path) -> Result<()> {
    let before = owned::contents(watched)?;
    operations::install(site, None, false, environment)?;
    let repeated = operations::install(site, None, false, environment)?;
    let report = doctor::examine_fully(site, environment);
    operations::uninstall(site, false, environment)?;
    ensure!(
        repeated.actions.is_empty(),
        "a second install changed {}; the plan must not depend on the first",
        repeated.actions[0].path.display()
    );
    if report.status == doctor::Health::Broken {
        bail!(
            "doctor finds it broken: {}",
            report.issues.iter().map(|issue| &*issue.message).collect::<Vec<_>>().join(" ")
        );
    }
    ensure!(owned::contents(watched)? == before, "uninstalling left files behind");
    Ok(())
}

fn check_wire(site: &Site, sandbox: &Sandbox) -> Result<()> {
    let payload = site.adapter()?.1.probe_payload(PROBE_COMMAND, Path::new("/project"));
    let event = sandbox.wire()?.decode(payload.as_bytes())?.context("`decode` ignored the manifest's `probe`")?;
    let EventKind::BeforeCommand(command) = &event.kind else {
        bail!("the manifest's `probe` must decode to `before-command`")
    };
    ensure!(
        command.text == PROBE_COMMAND,
        "the probe's command came out as {:?}; put {{{{command}}}} where the host puts it",
        command.text
    );
    let directories = [&event.directory, &command.directory];
    ensure!(
        directories.contains(&&Some("/project".into())),
        "the probe's directory was lost; put {{{{directory}}}} where the host puts it"
    );
    let output = sandbox.wire()?.encode(payload.as_bytes(), &Reply::Deny("a-reason".into()))?;
    ensure!((output.stdout + &output.stderr).contains("a-reason"), "`encode` dropped the reason of a denial");
    for broken in ["", "{", "[]", "{}"] {
        if let Err(error) = sandbox.wire()?.decode(broken.as_bytes()) {
            ensure!(
                !error.to_string().contains("was stopped"),
                "the payload {broken:?} crashed `decode`; return an error instead"
            );
        }
    }
    Ok(())
}

fn check_fixture(path: &Path, sandbox: &Sandbox) -> Result<()> {
    let payload = disk::read(path)?.unwrap_or_default();
    let event = sandbox.wire()?.decode(&payload)?;
    let kind = event.as_ref().map_or("ignored", |event| match &event.kind {
        EventKind::SessionStart => "session-start",
        EventKind::Prompt => "prompt",
        EventKind::BeforeCommand(_) => "before-command",
        EventKind::BeforeEdit(_) => "before-edit",
        EventKind::AfterEdit(_) => "after-edit",
        EventKind::BeforeCompact => "before-compact",
        EventKind::AfterCompact(_) => "after-compact",
        EventKind::Stop(_) => "stop",
        EventKind::SubagentStop(_) => "subagent-stop",
        EventKind::Other => "other",
    });
    ensure!(disk::file_name(path).starts_with(kind), "it decodes to `{kind}`, which its name does not start with");
    let Some(event) = event else { return Ok(()) };
    ensure!(!event.session.is_empty(), "the event has no session id");
    if let EventKind::BeforeEdit(edits) | EventKind::AfterEdit(edits) = &event.kind {
        ensure!(!edits.is_empty() && edits.iter().all(|edit| !edit.path.is_empty()), "an edit has no path");
    }
    if event.capacity > 0 {
        let output = sandbox.wire()?.encode(&payload, &Reply::Context("some-context".into()))?;
        ensure!(
            (output.stdout + &output.stderr).contains("some-context"),
            "the event has capacity, but `encode` dropped the context"
        );
    }
    Ok(())
}

fn check_delegation(site: &Site, sandbox: &Sandbox, scratch: &Path) -> Result<()> {
    let (_, manifest) = site.adapter()?;
    if manifest.limits.contains_key("delegation") {
        return Ok(());
    }
    let command = |writable: &[&str]| {
        let job = delegate::Job {
            prompt: "the-prompt".into(),
            schema: r#"{"type":"object"}"#.into(),
            worktree: site.roots.get("project")?.to_string_lossy().into(),
            writable: writable.iter().map(|&root| root.into()).collect(),
            protected: vec![".git".into(), crate::store::paths::ULTRA.into()],
            model: Some("the-model".into()),
            effort: None,
            scratch: scratch.to_string_lossy().into(),
            roots: site.roots.for_guest(),
            can_confine: true,
        };
        sandbox
            .command(manifest, &site.roots, &job)
            .context("a host that cannot be a worker declares the limit `delegation`")
    };
    let reading = command(&[])?;
    let writing = command(&["src"])?;
    ensure!(
        reading != writing || reading.confine,
        "read-only and writing jobs start the host alike, so one of them is not bounded"
    );
    // Any field may carry them, and a file's bytes are not shown as text.
    let mut said = format!("{reading:?}");
    for file in &reading.files {
        said += &String::from_utf8_lossy(&file.content);
    }
    ensure!(said.contains("the-prompt"), "the prompt does not reach the host");
    ensure!(said.contains("the-model") || !reading.notices.is_empty(), "the model is ignored without a notice");
    let crash = delegate::Ending { code: Some(1), stdout: String::new(), stderr: "it broke".into() };
    ensure!(sandbox.parse(&crash)?.is_err(), "`parse` took a failed run for an answer");
    Ok(())
}
