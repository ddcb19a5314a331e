//! The packet: everything that the lenses of one session look at.

use super::{DIRECTORY, LENSES, PACKET, axis};
use crate::project::context::TaskContext;
use crate::project::git::{self, Difference, Extent, Git};
use crate::project::intent::Intent;
use crate::project::ledger::{self, Ledger, Task};
use crate::project::verify::evidence::Evidence;
use crate::project::{Project, digest, goal};
use crate::support::{disk, json, text};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub enum Scope {
    Task(String),
    Change,
    Plan,
    Range(String),
}

#[derive(Serialize)]
pub struct Started {
    pub session: String,
    pub directory: String,
    pub packet: String,
    pub packet_digest: String,
    pub lenses: Vec<&'static str>,
    pub diff_files: Vec<String>,
}

struct Diff {
    range: String,
    files: Vec<String>,
    patch: Vec<u8>,
}

/// `skipped` gives the reason for each lens that will not run.
pub fn start(project: &Project, scope: &Scope, skipped: &BTreeMap<String, String>) -> Result<Started> {
    for (lens, reason) in skipped {
        ensure!(
            LENSES[1..].contains(&lens.as_str()),
            "`{lens}` cannot be skipped; choose from {}",
            LENSES[1..].join(", ")
        );
        ensure!(!reason.trim().is_empty(), "skipping {lens} needs a reason: --skip '{lens}=REASON'");
    }
    let (git, ledger) = (Git::require(&project.root)?, Ledger::read(project)?);
    let head = git.require_head()?.to_string();
    let (mode, intent, tasks) = match scope {
        Scope::Range(_) => ("range", None, vec![]),
        Scope::Task(id) => {
            let task = ledger.get(id)?;
            ("task", Some(Intent::read(project, task.change_id.as_deref().unwrap_or_default())?), vec![task])
        }
        Scope::Change | Scope::Plan => {
            let intent = Intent::require_active(project)?;
            let tasks = ledger.of_change(&intent.id);
            (if matches!(scope, Scope::Plan) { "plan" } else { "change" }, Some(intent), tasks)
        }
    };
    let diff = match (scope, &intent) {
        (Scope::Range(range), _) => committed_diff(&git, range)?,
        (_, intent) => {
            let task_start =
                tasks.first().filter(|_| mode == "task").and_then(|task| git.resolve(task.started_from.as_ref()?).ok());
            let base = task_start.or_else(|| Some(crate::project::change::base(&git, intent.as_ref()?, &tasks)));
            working_diff(&git, base.unwrap_or(git.empty_tree()), mode == "plan")?
        }
    };

    let session = format!("{}-{mode}", text::timestamp_id());
    let directory = format!("{DIRECTORY}/{session}");
    let lenses: Vec<&str> = LENSES.into_iter().filter(|lens| !skipped.contains_key(*lens)).collect();
    let seams = intent.as_ref().and_then(|intent| intent.document.settled(&["Public Seams"])).unwrap_or_default();
    let packet = json::pretty(&json!({
        "$schema": "ultra-review-worker-packet-v1",
        "session": session,
        "mode": mode,
        "created_at": text::now(),
        "head": head,
        "range": diff.range,
        "content_digest": intent.is_some().then(|| digest::files_now(&git)).transpose()?,
        "change_id": intent.as_ref().map(|intent| &intent.id),
        "task_ids": tasks.iter().map(|task| &task.id).collect::<Vec<_>>(),
        "acceptance": acceptance(project, intent.as_ref(), tasks.first().copied().filter(|_| mode == "task"))?,
        "public_seams": seams.lines().map(|line| line.trim_start_matches(['-', '*', ' '])).filter(|line| !line.is_empty()).collect::<Vec<_>>(),
        "context_files": context_files(project, intent.as_ref(), &tasks)?,
        "diff_files": diff.files,
        "diff": {"path": format!("{directory}/diff.patch"), "sha256": text::sha256(&diff.patch)},
        "output_directory": directory,
        "skipped": skipped,
    }));
    let packet_digest = text::sha256(&packet);
    project.write(&format!("{directory}/diff.patch"), &diff.patch)?;
    for lens in &lenses {
        let blank = json!({
            "$schema": "ultra-review-findings-v2", "agent": lens, "axis": axis(lens), "packet_digest": packet_digest, "session": session,
            "timestamp": text::now(), "scope": {"head": head, "range": diff.range, "files_analyzed": [], "diff_only": false},
            "status": "pending", "findings": [], "positive_observations": [], "limitations": [],
        });
        project.write(&format!("{directory}/{lens}.template.json"), json::pretty(&blank))?;
    }
    let packet_path = format!("{directory}/{PACKET}");
    project.write(&packet_path, packet)?;
    Ok(Started { session, directory, packet: packet_path, packet_digest, lenses, diff_files: diff.files })
}

fn acceptance(project: &Project, intent: Option<&Intent>, task: Option<&Task>) -> Result<Vec<String>> {
    let mut criteria = intent.map(Intent::criteria).unwrap_or_default();
    let context = task.map(|task| TaskContext::require(project, task)).transpose()?;
    if let Some(context) = &context {
        let key = |id: &String| crate::project::markdown::id_key(id);
        let mapped: Vec<String> = context.acceptance_ids().iter().map(key).collect();
        criteria.retain(|criterion| mapped.contains(&key(&criterion.id)));
    }
    let described = criteria.iter().map(|criterion| format!("{}: {}", criterion.id, criterion.text));
    Ok(described.chain(context.iter().flat_map(TaskContext::bullets)).collect())
}

fn context_files(project: &Project, intent: Option<&Intent>, tasks: &[&Task]) -> Result<Vec<Value>> {
    let specs = tasks
        .iter()
        .flat_map(|task| &task.trace_to)
        .filter_map(|reference| Some(crate::project::trace::split(reference)?.0));
    let with_evidence =
        intent.into_iter().flat_map(|intent| tasks.iter().map(|task| Evidence::directory(&intent.id, Some(&task.id))));
    let evidence = with_evidence.map(|directory| format!("{directory}/evidence.json"));
    let paths = intent
        .into_iter()
        .flat_map(|intent| [intent.path.clone(), ledger::PATH.into()])
        .chain([goal::NORTH_STAR.into()]);
    let paths: std::collections::BTreeSet<String> =
        paths.chain(tasks.iter().filter_map(|task| task.context_file.clone())).chain(specs).chain(evidence).collect();
    let described = paths.iter().map(|path| {
        Ok(project.bytes(path, disk::FILE_LIMIT)?.map(|bytes| json!({"path": path, "sha256": text::sha256(bytes)})))
    });
    described.filter_map(Result::transpose).collect()
}

fn committed_diff(git: &Git, range: &str) -> Result<Diff> {
    let (from, to) = range.split_once("..").with_context(|| format!("`{range}` is not a range; write it as A..B"))?;
    let resolve = |revision: &str| git.resolve(if revision.is_empty() { "HEAD" } else { revision });
    let dots = if to.starts_with('.') { "..." } else { ".." };
    let range = format!("{}{dots}{}", resolve(from)?, resolve(to.trim_start_matches('.'))?);
    let files = git.changed_in(&range)?;
    Ok(Diff { patch: git::output_of(&mut git.patch_command(&[&range]))?, range, files })
}

/// From `base` to the files as they are. A plan is in `.ultra/`; of other work only the specs are.
fn working_diff(git: &Git, base: gix::ObjectId, is_plan: bool) -> Result<Diff> {
    let (ultra, specs) = (format!("{}.ultra", git.prefix), format!("{}.ultra/specs", git.prefix));
    let mut changed = git.differences(Some(base), Extent::Untracked)?;
    changed.retain(|path, _| disk::is_under(path, &specs) || disk::is_under(path, &ultra) == is_plan);
    let diff = |pathspecs: &[&str]| git::output_of(git.patch_command(&[&base.to_string(), "--"]).args(pathspecs));
    let mut patch = match is_plan {
        true => diff(&[&format!(":(literal){ultra}")])?,
        false => {
            [diff(&[".", &format!(":(exclude,literal){ultra}")])?, diff(&[&format!(":(literal){specs}")])?].concat()
        }
    };
    for path in changed.keys().filter(|path| changed[*path] == Difference::Untracked) {
        // Outside the index, a difference is exit code 1.
        patch.extend(
            git.patch_command(&["--no-index", "--", "/dev/null", path]).output().context("cannot run `git`")?.stdout,
        );
    }
    Ok(Diff { range: format!("{base}..worktree"), files: changed.into_keys().collect(), patch })
}
