//! Git commands that discard work.

use super::finding::Finding;
use super::pattern::fits;
use super::push;
use super::repository::{Lost, Repository};
use super::scene::Scene;
use crate::guard::class::Class;
use crate::guard::shell::{Call, SCRATCH, Word};
use std::collections::HashMap;
use std::path::PathBuf;

/// What the earlier commands of this line do to each directory's repository.
#[derive(Default)]
pub struct Repositories(HashMap<Option<PathBuf>, Repository>);

pub fn judge(call: &Call, scene: &Scene, repositories: &mut Repositories) -> Vec<Finding> {
    let Some(call) = subcommand(call) else { return vec![] };
    let repository =
        repositories.0.entry(call.directory.clone()).or_insert_with_key(|directory| Repository::at(directory.clone()));
    if call.program == "push" {
        return push::judge(&call, scene, repository);
    }
    let finding = discards(&call, repository);
    repository.follow(&call);
    finding.into_iter().collect()
}

/// `git [options] SUBCOMMAND ...` as a call of that subcommand, in the directory that the options choose.
fn subcommand(call: &Call) -> Option<Call> {
    if call.program != "git" {
        return None;
    }
    let mut rest = &call.arguments[..];
    let mut directory = call.directory.clone();
    loop {
        let (word, after) = rest.split_first()?;
        rest = after;
        if matches!(&*word.text, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace") {
            let (value, after) = rest.split_first()?;
            if matches!(&*word.text, "-C" | "--work-tree") {
                directory = value.path(directory.as_deref());
            }
            rest = after;
        } else if let Some(tree) = word.text.strip_prefix("--work-tree=") {
            directory = word.with_text(tree).path(directory.as_deref());
        } else if !word.text.starts_with('-') {
            return Some(Call { program: word.text.clone(), arguments: rest.to_vec(), directory, ..Call::default() });
        }
    }
}

fn discards(call: &Call, repository: &Repository) -> Option<Finding> {
    let first = call.operands().next().map_or("", |word| &word.text);
    let paths = || {
        let values: Vec<String> = ["-s|--source", "-e|--exclude"]
            .iter()
            .filter_map(|flags| call.value(flags))
            .map(|word| word.text)
            .collect();
        call.operands().filter(|word| !values.contains(&word.text)).cloned().collect::<Vec<_>>()
    };
    let loses_stashes = |effect| {
        Some(Finding {
            safer: Some("`git stash list` shows them; a stash that is kept costs nothing."),
            ..Finding::new(Class::DiscardWork, effect)
        })
    };
    let everywhere = || vec![Word::known(":/")];
    if call.has("-p|--patch|--ours|--theirs") {
        return None;
    }
    match &*call.program {
        "reset" if call.has("--hard") => repository.would_lose(call, Lost::Tracked, &everywhere()),
        "checkout" | "switch" if call.has("-f|--force|--discard-changes") && !call.texts().any(|text| text == "--") => {
            repository.would_lose(call, Lost::Tracked, &everywhere())
        }
        "checkout" if call.has("-b|-B|--orphan|--detach|-t|--track") => None,
        "checkout" => {
            let (lost, paths) = checked_out(call, paths());
            repository.would_lose(call, lost, &paths)
        }
        "restore" if call.has("-W|--worktree") || !call.has("-S|--staged") => {
            repository.would_lose(call, if call.has("-S|--staged") { Lost::Tracked } else { Lost::Unstaged }, &paths())
        }
        "rm" if call.has("-f|--force") && !call.has("--cached|-n") => {
            repository.would_lose(call, Lost::Tracked, &paths())
        }
        "clean" if call.has("-f|--force") && !call.has("-n|-i|--interactive|-X") => {
            let mut paths = paths();
            if paths.is_empty() {
                paths.push(Word::known("."));
            }
            repository.would_lose(call, Lost::Untracked, &paths)
        }
        "read-tree" if call.has("--reset") && call.has("-u") => {
            repository.would_lose(call, Lost::Tracked, &everywhere())
        }
        "checkout-index" if call.has("-f|--force") && call.has("-a|--all") && !call.has("--prefix") => {
            repository.would_lose(call, Lost::Unstaged, &everywhere())
        }
        "worktree" | "submodule" if fits("remove|deinit", first) && call.has("-f|--force") => {
            let directory = call
                .operands()
                .nth(1)
                .and_then(|word| word.path(call.directory.as_deref()))
                .filter(|path| path.exists() || path.starts_with(SCRATCH));
            Repository::at(directory).would_lose(call, Lost::Anything, &everywhere())
        }
        "stash" if first == "clear" || first == "drop" && !repository.is_stash_applied => {
            if !repository.may_have_stash() {
                return None;
            }
            loses_stashes("it would delete stashed work, which exists nowhere else")
        }
        "update-ref" if call.has("-d") && first == "refs/stash" => loses_stashes("it would delete every stash"),
        "reflog" if first == "expire" && call.texts().any(|text| fits("--expire*=now|--expire*=all", text)) => {
            loses_stashes("it would erase the reflog, and with it the stashes and the way back to any dropped commit")
        }
        _ => None,
    }
}

/// What `git checkout` overwrites. One operand is a path only if it looks like one; of several, the first may be a commit.
fn checked_out(call: &Call, mut operands: Vec<Word>) -> (Lost, Vec<Word>) {
    let has_dashes = call.texts().any(|text| text == "--");
    let is_path = |word: &Word| {
        has_dashes
            || word.text.contains('*')
            || word.text.starts_with([':', '.'])
            || word.path(call.directory.as_deref()).is_some_and(|path| path.exists())
    };
    if operands.len() > 1 && call.texts().next() != Some("--") && (has_dashes || !is_path(&operands[0])) {
        return (Lost::Tracked, operands.split_off(1));
    }
    operands.retain(is_path);
    (Lost::Unstaged, operands)
}
