//! `ubp check`: everything about the plan and the files that a program can know.

mod checked;
mod plan;
mod wiring;

pub use checked::Checked;

use super::findings::Code;
use super::focus::Focus;
use crate::git::Git;
use crate::guard::settings::Settings;
use crate::store::change::{Change, State};
use crate::store::config::Config;
use crate::store::{Project, history, legacy, paths, references};
use anyhow::Result;

/// Checks the chosen Change, or with none chosen every active one.
/// `base` is the commit from which new exports are counted; by default, where the Change began.
pub fn check(project: &Project, base: Option<&str>) -> Result<Checked> {
    let mut checked = Checked::default();
    if legacy::is_harness(project) {
        checked.find(
            Code::NeedsMigration,
            legacy::HARNESS_LEDGER,
            "This is a Claude-harness project; run `ubp migrate`.",
        );
    }
    let mut canonical = references::specs(project);
    canonical.extend([paths::BRIEF, paths::NORTH_STAR, paths::GLOSSARY].map(Into::into));
    for path in &canonical {
        checked.readable(path, project.text(path));
    }
    checked.readable(paths::CONFIG, Config::read(project));
    checked.readable(paths::GUARD_SETTINGS, Settings::check(project));
    check_shared_rows(project, &mut checked);

    let mut changes = Change::in_state(project, State::Active);
    if let Some(chosen) = Change::chosen_among(project, &changes).cloned() {
        changes = vec![chosen];
    } else if !changes.is_empty() {
        let message =
            "Several Changes are active and none is chosen, so all were checked; `ubp change switch ID` chooses one.";
        checked.warn(Code::SeveralActiveChanges, &State::Active.directory(), message);
    }
    let mut focuses = vec![];
    for change in &changes {
        let focus = Change::require(project, &change.id).and_then(|change| Focus::on(project, &change));
        if let Some(focus) = checked.readable(&change.directory(), focus) {
            canonical.extend(plan::check(&focus, &mut checked));
            focuses.push(focus);
        }
    }

    let Some(git) = Git::open(&project.root) else {
        checked.warn(Code::NoBase, ".", "This is not a Git repository, so no export was checked; run `git init`.");
        return Ok(checked);
    };
    canonical.push(paths::CONFIG.into());
    canonical.extend(project.list(paths::DECISIONS).iter().map(|name| format!("{}/{name}", paths::DECISIONS)));
    canonical.sort();
    canonical.dedup();
    for path in git.ignored(canonical)?.into_iter().filter(|path| project.is_file(path)) {
        let message = format!(
            "Git ignores {path}, so it would not be committed; remove the rule that `git check-ignore -v` names."
        );
        checked.find(Code::IgnoredByGit, &path, message);
    }
    wiring::check(project, &git, &focuses, base, &mut checked)?;
    Ok(checked)
}

fn check_shared_rows(project: &Project, checked: &mut Checked) {
    let Some(tasks) = checked.readable(legacy::LEDGER, history::shared_tasks(project)) else { return };
    let changes: Vec<String> =
        if tasks.is_empty() { vec![] } else { Change::all(project).into_iter().map(|change| change.id).collect() };
    for task in tasks.iter().filter(|task| !task.status.is_finished()) {
        if !task.change_id.as_ref().is_some_and(|id| changes.contains(id)) {
            let message =
                format!("Task {} belongs to no Change under {}; correct its `change_id`.", task.id, paths::CHANGES);
            checked.find(Code::UnknownChange, &task.ledger, message);
        }
    }
}
