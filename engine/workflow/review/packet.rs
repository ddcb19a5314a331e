//! Starting a review: everything that the lenses of one session look at is frozen.

use crate::git::{BStr, ByteSlice, Files, Git};
use crate::store::change::Change;
use crate::store::context::TaskContext;
use crate::store::evidence::Evidence;
use crate::store::references::References;
use crate::store::review::{Frozen, LENSES, Mode, Packet, SPEC_LENS, Session};
use crate::store::task::Task;
use crate::store::{Project, paths, runtime};
use crate::support::{disk, secrets, text};
use crate::workflow::content::Content;
use crate::workflow::focus::Focus;
use crate::workflow::verify::subject::{Origin, Subject};
use crate::workflow::work;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

pub enum Scope<'a> {
    Task(&'a Focus<'a>, &'a Task),
    Change(&'a Focus<'a>),
    Plan(&'a Focus<'a>),
    Range(&'a str),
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

/// `skipped` gives the reason for each lens that will not run.
pub fn start(project: &Project, scope: &Scope, skipped: BTreeMap<String, String>) -> Result<Started> {
    for (lens, reason) in &skipped {
        ensure!(
            lens != SPEC_LENS && LENSES.contains(&lens.as_str()),
            "`{lens}` cannot be skipped; choose from {}",
            LENSES[1..].join(", ")
        );
        ensure!(!reason.trim().is_empty(), "skipping {lens} needs a reason: --skip '{lens}=REASON'");
    }
    let git = Git::require(&project.root)?;
    let mode = match scope {
        Scope::Task(..) => Mode::Task,
        Scope::Change(_) => Mode::Change,
        Scope::Plan(_) => Mode::Plan,
        Scope::Range(_) => Mode::Range,
    };
    let session = Session::new(mode);
    let lenses: Vec<&str> = LENSES.into_iter().filter(|lens| !skipped.contains_key(*lens)).collect();
    let mut packet = Packet {
        schema: Packet::SCHEMA.into(),
        session: session.name.clone(),
        mode,
        created_at: text::now(),
        head: git.require_head()?.to_string(),
        range: String::new(),
        content_digest: None,
        change_id: None,
        task_ids: vec![],
        acceptance: vec![],
        public_seams: vec![],
        context_files: vec![],
        diff_files: vec![],
        diff: Frozen { path: session.patch_path(), sha256: String::new() },
        output_directory: session.directory(),
        skipped,
    };
    let patch = match *scope {
        Scope::Range(range) => add_range(&mut packet, project, &git, range)?,
        Scope::Task(focus, task) => add_work(&mut packet, focus, Some(task), git)?,
        Scope::Change(focus) | Scope::Plan(focus) => add_work(&mut packet, focus, None, git)?,
    };
    packet.diff.sha256 = text::sha256(&patch);
    Ok(Started {
        packet_digest: session.freeze(project, &packet, &patch, &lenses)?,
        directory: session.directory(),
        packet: session.packet_path(),
        session: session.name,
        lenses,
        diff_files: packet.diff_files,
    })
}

fn add_range(packet: &mut Packet, project: &Project, git: &Git, range: &str) -> Result<Vec<u8>> {
    let (from, to) = range.split_once("..").with_context(|| format!("`{range}` is not a range; write it as A..B"))?;
    let resolve = |revision: &str| git.resolve(if revision.is_empty() { "HEAD" } else { revision });
    let dots = if to.starts_with('.') { "..." } else { ".." };
    packet.range = format!("{}{dots}{}", resolve(from)?, resolve(to.trim_start_matches('.'))?);
    packet.diff_files = git.changed_in(&packet.range)?;
    packet.context_files = frozen(project, [paths::NORTH_STAR.into()].into())?;
    git.patch_of_range(&packet.range, false)
}

fn add_work(packet: &mut Packet, focus: &Focus, task: Option<&Task>, git: Git) -> Result<Vec<u8>> {
    let status = git.full_status()?;
    let content = Content::from_status(focus.project, git, status)?;
    let git = &content.git;
    let is_plan = packet.mode == Mode::Plan;
    // A plan lies among the records, which the content leaves out.
    let with_records = is_plan.then(|| Files::read(git, &content.status, &|_| true)).transpose()?;
    let files = with_records.as_ref().unwrap_or(&content.files);
    let mut work = work::of(focus, task, git, files)?;
    work.retain(|path| if is_plan { is_of_plan(focus, git, path) } else { is_of_product(&content, path) });

    let tasks: Vec<&Task> = task.map_or_else(|| focus.plan.tasks.iter().collect(), |task| vec![task]);
    packet.range = format!("{}..worktree", work.base);
    packet.content_digest = Some(content.digest.clone());
    packet.change_id = Some(focus.change().id.clone());
    packet.task_ids = tasks.iter().map(|task| task.id.clone()).collect();
    packet.acceptance = acceptance(focus, task)?;
    packet.public_seams = focus.intent.public_seams();
    packet.context_files = frozen(focus.project, context_files(focus, &tasks))?;
    packet.diff_files = work.paths();
    runtime::remember(focus.project, &content.digest, &content.files.moment);
    git.patch_of_work(&work, files)
}

fn is_of_plan(focus: &Focus, git: &Git, path: &BStr) -> bool {
    let path = path.to_str_lossy();
    let Some(path) = path.strip_prefix(&git.prefix).filter(|path| paths::is_own(path)) else { return false };
    !paths::is_result(path) && Change::holding(path).is_none_or(|(change, _)| change.id == focus.change().id)
}

/// Of `.ultra/`, only the specs and the standing checks are part of what a task or a Change delivers.
fn is_of_product(content: &Content, path: &BStr) -> bool {
    let is_delivered = |inside: &str| disk::is_under(inside, paths::SPECS) || inside == paths::CONFIG;
    content.scope.covers(path)
        && paths::split_at_root(&path.to_str_lossy())
            .is_none_or(|(root, inside)| root != content.git.prefix || is_delivered(inside))
}

fn acceptance(focus: &Focus, task: Option<&Task>) -> Result<Vec<String>> {
    let subject = task.map_or_else(|| Subject::of_intent(focus), |task| Subject::of_task(focus, task))?;
    let of_change = subject.checks.iter().filter(|check| check.origin == Origin::Change);
    let mut lines: Vec<String> = of_change.map(|check| check.criterion.describe()).collect();
    if let Some(task) = task {
        lines.extend(TaskContext::require(focus.project, task)?.promises());
    }
    lines.extend(subject.losses.iter().map(|loss| format!("Changed since the owner accepted it: {}", loss.describe())));
    lines.extend(subject.problems.iter().map(|problem| format!("Not readable as acceptance: {problem}")));
    Ok(lines.iter().map(|line| secrets::mask(line)).collect())
}

fn context_files(focus: &Focus, tasks: &[&Task]) -> BTreeSet<String> {
    let mut files = BTreeSet::from([focus.intent.path.clone(), focus.plan.ledger_path(), paths::NORTH_STAR.into()]);
    let references = References::new(focus.project);
    for task in tasks {
        files.insert(task.ledger.clone());
        files.extend(task.context_file.clone());
        files.insert(Evidence::path_of(&focus.plan, task));
        for reference in &task.trace_to {
            files.extend(references.candidates(reference).into_iter().find(|path| focus.project.is_file(path)));
        }
    }
    files
}

fn frozen(project: &Project, paths: BTreeSet<String>) -> Result<Vec<Frozen>> {
    let mut files = vec![];
    for path in paths {
        if let Some(bytes) = project.bytes(&path, disk::FILE_LIMIT)? {
            files.push(Frozen { path, sha256: text::sha256(bytes) });
        }
    }
    Ok(files)
}
