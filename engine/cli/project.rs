//! The commands that set up or report on a whole project.

use super::Context;
use super::output::{self, list};
use crate::install::Selection;
use crate::install::doctor::{self, Health};
use crate::project::status::Standing;
use crate::project::trace::{Link, Trace};
use crate::project::{Project, check, digest, init, migrate, report, status, test_report, trace};
use crate::support::{json, text};
use anyhow::{Context as _, Result};
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create the missing files of .ultra/, and a Git repository if there is none
    Init {
        /// The project's directory
        #[arg(long, value_name = "DIR", default_value = ".")]
        project: PathBuf,
    },
    /// Convert a Claude-harness project; its originals are kept
    Migrate {
        /// Say what would be written and moved, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show where the project stands and which skill comes next
    Status,
    /// Find what is wrong in the plan, the files and the wiring
    Check {
        /// Count exports as changed since this commit [default: where the active Change began]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
    },
    /// Print the identities of the work as it stands, as JSON
    Digest {
        /// The project's directory
        #[arg(long, value_name = "DIR", default_value = ".")]
        project: PathBuf,
        /// Also give the digest of this Change's intent
        #[arg(long, value_name = "ID")]
        change_id: Option<String>,
    },
    /// From a file, a task or a spec anchor, show the other two
    #[command(after_help = "Examples:\n  ubp trace src/app.py\n  ubp trace t1\n  ubp trace specs/product.md#scope")]
    Trace {
        /// A path, a task id or path#anchor
        target: String,
    },
    /// Write the project's state as one self-contained HTML page
    Report {
        /// Where to write it [default: .ultra/.runtime/report.html]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let environment = &context.environment;
    match command {
        Command::Init { project } => context.report(&init::init(&environment.absolute(project))?, |done| {
            let repository = if done.created_repository { ", and a Git repository" } else { "" };
            let summary = format!(
                "Created {} files in {}/.ultra{repository}; kept {} that existed.\n",
                done.created.len(),
                done.project.display(),
                done.preserved.len()
            );
            summary
                + &list("Manifests here", &done.manifests)
                + "Next: fill in .ultra/project-brief.md, which the ultra-init skill does with you."
        }),
        Command::Migrate { dry_run } => {
            let actions = migrate::migrate(&context.project()?, dry_run)?;
            context.report(&json!({"dry_run": dry_run, "actions": actions}), |_| match actions.is_empty() {
                true => "Nothing to migrate.".into(),
                false => list(if dry_run { "Would" } else { "Done" }, &actions) + "The tasks belong to the draft Change `migrated`. `ubp status` and `ubp check` say what is next.",
            })
        }
        Command::Status => status(context),
        Command::Check { base } => {
            let checked = check::check(&context.project()?, base.as_deref())?;
            let lines = |findings: &[check::Finding]| {
                findings
                    .iter()
                    .map(|finding| format!("{} [{}] {}", finding.file, finding.code, finding.message))
                    .collect::<Vec<_>>()
            };
            let verdict = if checked.findings.is_empty() { "No findings.\n" } else { "" };
            let printed = context.report(&checked, |checked| {
                format!(
                    "{verdict}{}{}",
                    list("Findings", lines(&checked.findings)),
                    list("Warnings", lines(&checked.warnings))
                )
            });
            output::with_problems(printed, !checked.findings.is_empty())
        }
        Command::Digest { project, change_id } => {
            let directory = environment.absolute(project);
            let project = Project::find(&directory)?.map_or_else(|| Project::open(&directory), Ok)?;
            output::print(&json::pretty(&digest::identities(
                &project,
                change_id.as_deref(),
                test_report::is_v2_in(&project),
            )?))
        }
        Command::Trace { target } => {
            context.report(&trace::trace(&context.project()?, &target, &environment.absolute(&target))?, describe_trace)
        }
        Command::Report { out } => {
            let project = context.project()?;
            let (page, path) = (
                report::render(&project, environment)?,
                out.as_ref().map_or(project.root.join(report::DEFAULT_PATH), |out| environment.absolute(out)),
            );
            match out {
                Some(_) => std::fs::write(&path, page)
                    .with_context(|| format!("cannot write {}; check that its directory exists", path.display()))?,
                None => project.write(report::DEFAULT_PATH, page)?,
            }
            context.report(&json!({"path": path}), |_| path.display().to_string())
        }
    }
}

fn status(context: &Context) -> Result<ExitCode> {
    let environment = &context.environment;
    let mut standing = status::standing(Project::find(&environment.directory)?.as_ref());
    let sites = Selection::default()
        .existing(false, environment)
        .map_err(|error| standing.warnings.push(format!("{error:#}")))
        .unwrap_or_default();
    let reports: Vec<_> = sites.iter().map(|site| doctor::examine_files(site, environment)).collect();
    for report in reports.iter().filter(|report| report.status != Health::Healthy) {
        standing.warnings.extend(
            report
                .issues
                .first()
                .map(|issue| format!("Install of {}: {} `ubp doctor` has more.", report.adapter, issue.message)),
        );
    }
    let installs: Vec<_> = reports.iter().map(|report| json!({"adapter": report.adapter, "scope": report.scope, "files_intact": report.status == Health::Healthy})).collect();
    let names: Vec<String> = reports.iter().map(|report| format!("{} ({})", report.adapter, report.scope)).collect();
    let health = if names.is_empty() {
        "Installed for: no host".into()
    } else {
        format!("Installed for: {}. `ubp doctor` tests the hooks.", names.join(", "))
    };
    context.report(&json::merged(json::to_value(&standing), json!({"installs": installs})), |_| {
        describe_standing(&standing) + &health
    })
}

fn describe_standing(standing: &Standing) -> String {
    let titled = |label: &str, id: &Option<String>, title: &Option<String>| {
        id.iter().zip(title).map(|(id, title)| format!("{label} {id}: {title}\n")).collect::<String>()
    };
    let status::Counts { total, completed, in_progress, pending, longest_chain } = standing.tasks;
    [
        format!("Next: {}\n  {}\n", standing.route.unwrap_or("no skill yet"), standing.evidence),
        list("Open question", &standing.question),
        titled("Change", &standing.change, &standing.change_title),
        if total > 0 { format!("  {completed} of {total} tasks completed, {in_progress} in progress, {pending} pending; longest chain {longest_chain}\n") } else { String::new() },
        titled("Task", &standing.task, &standing.task_title),
        list("Resume Note", standing.resume_note.iter().map(|note| text::clip(note, 1200))),
        list("Stale", &standing.stale),
        list("Risks", standing.risks.iter().take(8).map(|risk| text::clip(risk, 200))),
        list("Warnings", standing.warnings.iter().map(|warning| text::clip(warning, 300))),
    ]
    .concat()
}

fn describe_trace(trace: &Trace) -> String {
    let mut text: String = trace.tasks.iter().map(describe_link).collect();
    if trace.tasks.is_empty() {
        text = format!("No task owns {}.\n", trace.target);
    }
    if let Some(history) = &trace.history {
        let date = |seconds| jiff::Timestamp::from_second(seconds).unwrap_or_default().strftime("%F");
        let last = history.last_commit.as_ref().map_or("It is not committed.".into(), |commit| {
            format!("Last commit: {} {} ({})", commit.id, commit.subject, date(commit.seconds))
        });
        text += &format!("Branch: {}\n{last}", history.branch.as_deref().unwrap_or("none"));
    }
    text
}

pub fn describe_link(link: &Link) -> String {
    let heading = format!("Task {} ({}): {}\n", link.id, link.status.name(), link.title);
    [
        heading,
        list("Specs", &link.specs),
        list("Target files", &link.target_files),
        list("Touched files", &link.touched_files),
        list("Criteria", &link.criteria),
    ]
    .concat()
}
