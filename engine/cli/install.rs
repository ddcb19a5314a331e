//! `ubp install`, `update`, `uninstall` and `doctor`.

use super::{Context, output};
use crate::adapter::layout::Scope;
use crate::install::doctor::{self, Health, Report};
use crate::install::{self, Outcome, Selection, Site};
use crate::support::json;
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Place {
    /// A host; may be repeated. `ubp adapters list` names them
    #[arg(long = "host", value_name = "ID")]
    hosts: Vec<String>,
    /// Every host that has an adapter
    #[arg(long)]
    all: bool,
    /// For the user, in every project. An install does this by default
    #[arg(short, long, conflicts_with = "local")]
    global: bool,
    /// For the project in the working directory
    #[arg(short, long)]
    local: bool,
    /// Use DIR as the host's directory, and write nothing outside it. Several hosts get DIR/<id>
    #[arg(short, long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Change {
    #[command(flatten)]
    place: Place,
    /// Print every file and entry that would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    change: Change,
    /// Switch on one of the options that `ubp adapters info` lists; `none` switches all off. Later runs keep the choice
    #[arg(long = "option", value_name = "NAME")]
    options: Vec<String>,
}

impl Place {
    fn selection(&self) -> Selection {
        let scope = [(self.global, Scope::Global), (self.local, Scope::Local)]
            .into_iter()
            .find_map(|(is_given, scope)| is_given.then_some(scope));
        Selection { hosts: self.hosts.clone(), all: self.all, scope, config_dir: self.config_dir.clone() }
    }
}

pub fn install(Install { change, options }: &Install, context: &Context) -> Result<ExitCode> {
    let sites = change.place.selection().to_install(&context.environment)?;
    let offers =
        |site: &Site, option: &String| site.adapter().is_ok_and(|(_, manifest)| manifest.options.contains_key(option));
    for option in options.iter().filter(|option| *option != "none") {
        ensure!(
            sites.iter().any(|site| offers(site, option)),
            "no chosen host has the option `{option}`; `ubp adapters info ID` lists them"
        );
    }
    for_each(&sites, "installed", change.dry_run, context, |site| {
        let chosen: Vec<String> = options.iter().filter(|option| offers(site, option)).cloned().collect();
        install::install(site, (!options.is_empty()).then_some(&chosen), change.dry_run, &context.environment)
    })
}

pub fn update(change: &Change, context: &Context) -> Result<ExitCode> {
    let mut sites = change.place.selection().existing(true, &context.environment)?;
    sites.retain(|site| site.is_installed() || !change.place.all);
    for site in sites.extract_if(.., |site| site.is_checked_out_away() && !change.place.local) {
        super::output::say(&format!(
            "Skipped an install that is not in its project now; `{}` puts it back.",
            site.command("install")
        ));
    }
    for_each(&sites, "updated", change.dry_run, context, |site| {
        ensure!(site.is_installed(), "it is not installed; run `{}`", site.command("install"));
        install::install(site, None, change.dry_run, &context.environment)
    })
}

pub fn uninstall(change: &Change, context: &Context) -> Result<ExitCode> {
    let (selection, environment) = (change.place.selection(), &context.environment);
    let sites = Selection { scope: selection.scope.or(Some(Scope::Global)), ..change.place.selection() }
        .existing(false, environment)?;
    let code = for_each(&sites, "uninstalled", change.dry_run, context, |site| {
        install::uninstall(site, change.dry_run, environment)
    })?;
    if !change.dry_run {
        selection.states(environment).iter().try_for_each(install::tidy)?;
        for site in selection
            .existing(true, environment)
            .unwrap_or_default()
            .iter()
            .filter(|site| site.scope == Scope::Local && site.is_installed())
        {
            output::say(&format!(
                "Still installed in {}; there, run `{}`.",
                site.anchor().display(),
                site.command("uninstall")
            ));
        }
    }
    Ok(code)
}

/// One host's failure does not stop the others.
fn for_each(
    sites: &[Site],
    done: &str,
    dry_run: bool,
    context: &Context,
    change: impl Fn(&Site) -> Result<Outcome>,
) -> Result<ExitCode> {
    let (mut reports, mut text, mut code) = (vec![], String::new(), ExitCode::SUCCESS);
    for site in sites {
        let report = json!({"adapter": site.host, "scope": site.scope.name(), "location": site.anchor().to_string_lossy(), "dry_run": dry_run});
        match change(site) {
            Ok(outcome) => {
                text += &describe(site, &outcome, done, dry_run);
                reports.push(json::merged(report, serde_json::to_value(&outcome)?));
            }
            Err(error) => {
                reports.push(json::merged(report, json!({"error": format!("{error:#}")})));
                output::fail(&error.context(site.host.clone()));
                code = ExitCode::FAILURE;
            }
        }
    }
    if context.json || !text.is_empty() || sites.is_empty() {
        context.report(&reports, |_| {
            if sites.is_empty() { "Nothing is installed there. `ubp install` installs.".into() } else { text }
        })?;
    }
    Ok(code)
}

fn describe(site: &Site, outcome: &Outcome, done: &str, dry_run: bool) -> String {
    let name = site.adapter().map_or(&site.host, |(_, manifest)| &manifest.name);
    let state = match outcome.actions.len() {
        0 if done == "uninstalled" => "nothing to remove".into(),
        0 => "already up to date".into(),
        count if dry_run => format!("would be {done}, with {count} changes"),
        _ => done.into(),
    };
    let mut text = format!("{name} ({}, {}): {state}\n", site.scope.name(), site.anchor().display());
    for action in outcome.actions.iter().filter(|_| dry_run) {
        text += &format!(
            "  {:7} {}{}\n",
            action.verb,
            action.path.display(),
            action.entry.as_ref().map(|entry| format!(": {entry}")).unwrap_or_default()
        );
    }
    if outcome.took_over {
        text += "  This replaces the copy from ultra-builder-pro-cli, and its hooks.\n";
    }
    let mut directories: Vec<String> = outcome.kept.iter().map(|path| path.display().to_string()).collect();
    if directories.len() > 10 {
        directories =
            vec![format!("{} files under {}", directories.len(), site.state.kept().join(&site.host).display())];
    }
    text +=
        &directories.iter().map(|kept| format!("  Set aside, as it may hold your edits: {kept}\n")).collect::<String>();
    text += &outcome
        .left
        .iter()
        .map(|left| format!("  Files that you added stay in {}\n", left.display()))
        .collect::<String>();
    if !dry_run && (done == "installed" || outcome.took_over) {
        text += &outcome
            .steps
            .iter()
            .map(|step| format!("  To do: {step}\n"))
            .chain(outcome.start.iter().map(|start| format!("  To start: {start}\n")))
            .collect::<String>();
    }
    text
}

pub fn doctor(place: &Place, context: &Context) -> Result<ExitCode> {
    let (sites, environment) = (place.selection().existing(false, &context.environment)?, &context.environment);
    let reports: Vec<Report> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            sites.iter().map(|site| scope.spawn(|| doctor::examine_fully(site, environment))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let status = reports.iter().map(|report| report.status).max().unwrap_or(Health::NotInstalled);
    let printed = context.report(&json!({"status": status, "reports": reports}), |_| match &reports[..] {
        [] => "Nothing is installed. Run `ubp install`.".into(),
        _ => reports.iter().map(describe_health).collect::<Vec<_>>().join("\n"),
    });
    output::with_problems(printed, status != Health::Healthy)
}

fn describe_health(report: &Report) -> String {
    let mut text = format!(
        "{} ({}, {}): {}\n",
        report.adapter,
        report.scope,
        report.location.display(),
        json::text(&json::to_value(&report.status))
    );
    for (kind, issue) in
        report.issues.iter().map(|issue| ("problem", issue)).chain(report.notes.iter().map(|note| ("note", note)))
    {
        text += &format!("  {kind} [{}]: {}\n    fix: {}\n", issue.code, issue.message, issue.fix);
    }
    text + &report
        .limits
        .values()
        .filter(|_| report.status != Health::NotInstalled)
        .map(|limit| format!("  limit: {limit}\n"))
        .collect::<String>()
}
