//! Git commands that discard work. The repository is opened only when a rule needs it.

use super::pattern::fits;
use super::{Finding, Scene, push};
use crate::guard::Class;
use crate::guard::shell::{Call, SCRATCH, Word};
use crate::project::git::{Difference, Differences, Extent, Git};
use crate::support::{disk, text};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

/// What the earlier commands of this line do to each directory's repository.
#[derive(Default)]
pub struct Repositories(HashMap<Option<PathBuf>, Repository>);

#[derive(Default)]
pub struct Repository {
    directory: Option<PathBuf>,
    git: OnceCell<Option<Git>>,
    /// Of the tracked files alone, and with the untracked ones.
    status: [OnceCell<Option<Differences>>; 2],
    /// The branch that an earlier command switches to.
    pub branch: Option<String>,
    saved: Saved,
    is_stash_used: bool,
    is_stash_applied: bool,
    is_all_staged: bool,
}

/// What an earlier command has stashed or committed.
#[derive(Default, PartialEq)]
enum Saved {
    #[default]
    Nothing,
    Tracked,
    Everything,
    /// A stash was brought back, so the files will hold more than they do now.
    Restored,
}

#[derive(Clone, Copy, PartialEq)]
enum Lost {
    Tracked,
    Unstaged,
    Untracked,
    Anything,
}

pub fn judge(call: &Call, scene: &Scene, repositories: &mut Repositories) -> Vec<Finding> {
    let Some(call) = subcommand(call) else { return vec![] };
    let repository = repositories
        .0
        .entry(call.directory.clone())
        .or_insert_with_key(|directory| Repository { directory: directory.clone(), ..Repository::default() });
    if call.program == "push" {
        return push::judge(&call, scene, repository);
    }
    let finding = discards(&call, repository);
    repository.follow(&call);
    finding.into_iter().collect()
}

/// `git [options] SUBCOMMAND ...` as a call of that subcommand, in the directory that the options choose.
fn subcommand(call: &Call) -> Option<Call> {
    (call.program == "git").then_some(())?;
    let (mut rest, mut directory) = (&call.arguments[..], call.directory.clone());
    loop {
        let (word, after) = rest.split_first()?;
        rest = after;
        if matches!(&*word.text, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace") {
            let (value, after) = rest.split_first()?;
            directory =
                if matches!(&*word.text, "-C" | "--work-tree") { value.path(directory.as_deref()) } else { directory };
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
    match &*call.program {
        _ if call.has("-p|--patch|--ours|--theirs") => None,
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
        "clean" if call.has("-f|--force") && !call.has("-n|-i|--interactive|-X") => repository.would_lose(
            call,
            Lost::Untracked,
            &Some(paths()).filter(|paths| !paths.is_empty()).unwrap_or(vec![Word::known(".")]),
        ),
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
            Repository { directory, ..Repository::default() }.would_lose(call, Lost::Anything, &everywhere())
        }
        "stash" if first == "clear" || first == "drop" && !repository.is_stash_applied => {
            loses_stashes("it would delete stashed work, which exists nowhere else")
                .filter(|_| repository.may_have_stash())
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

fn stashes_everything(call: &Call, operands: &[&str]) -> bool {
    let has_no_paths = match operands {
        [] | ["push"] | ["save", ..] => true,
        [_] | ["push", _] => call.has("-m|--message"),
        _ => false,
    };
    has_no_paths && !call.has("-k|--keep-index|-p|--patch|--staged")
}

impl Repository {
    pub fn git(&self) -> Option<&Git> {
        self.git.get_or_init(|| Git::open(self.directory.as_ref()?)).as_ref()
    }

    fn may_have_stash(&self) -> bool {
        self.is_stash_used
            || !self.git().is_some_and(|git| matches!(git.repository.try_find_reference("refs/stash"), Ok(None)))
    }

    fn follow(&mut self, call: &Call) {
        self.is_stash_used |= call.program == "stash" && !fits("list|show", call.texts().next().unwrap_or_default());
        let operands: Vec<&str> = call.operands().map(|word| word.text.as_str()).collect();
        match (&*call.program, &operands[..]) {
            ("checkout" | "switch", _) if call.has("-b|-B|-c|-C|--create") => {
                self.branch = operands.first().map(|&name| name.into())
            }
            ("checkout" | "switch", [name]) if !call.texts().any(|text| text == "--") && *name != "." => {
                self.branch = Some((*name).into())
            }
            ("rebase", [_, name]) if !call.has("--onto") => self.branch = Some((*name).into()),
            ("stash", [verb @ ("pop" | "apply"), ..]) => {
                (self.saved, self.is_stash_applied) = (Saved::Restored, *verb == "apply")
            }
            ("stash", _) if stashes_everything(call, &operands) => {
                self.saved =
                    if call.has("-u|-a|--include-untracked|--all") { Saved::Everything } else { Saved::Tracked };
            }
            ("add", _) => self.is_all_staged |= call.has("-A|--all") && operands.is_empty() || operands == ["."],
            ("commit", _) if self.is_all_staged => self.saved = Saved::Everything,
            ("commit", _) if call.has("-a|--all") => self.saved = Saved::Tracked,
            _ => {}
        }
    }

    /// What cannot be looked at is taken to hold work.
    fn would_lose(&self, call: &Call, lost: Lost, paths: &[Word]) -> Option<Finding> {
        let extent = if matches!(lost, Lost::Tracked | Lost::Unstaged) { Extent::Tracked } else { Extent::Untracked };
        let is_saved = self.saved == Saved::Everything || self.saved == Saved::Tracked && extent == Extent::Tracked;
        if paths.is_empty()
            || is_saved
            || self.directory.as_ref().is_some_and(|directory| directory.starts_with(SCRATCH))
        {
            return None;
        }
        let name = format!("`git {}`", call.program);
        let status = self.status[extent as usize]
            .get_or_init(|| self.git()?.differences(None, extent).ok())
            .as_ref()
            .filter(|_| self.saved != Saved::Restored);
        let (Some(status), Some(git)) = (status, self.git()) else {
            return Some(Finding::new(
                Class::DiscardWork,
                format!("{name} would discard uncommitted work, in a place where it cannot be looked at first"),
            ));
        };
        let is_lost = |path: &str, kind: Difference| match lost {
            // Bringing the file back would remove the directory that took its place.
            Lost::Tracked | Lost::Unstaged if kind == Difference::Deleted => git.top.join(path).is_dir(),
            Lost::Tracked => matches!(kind, Difference::Staged | Difference::Unstaged),
            Lost::Unstaged => kind == Difference::Unstaged,
            Lost::Untracked => kind == Difference::Untracked,
            Lost::Anything => kind != Difference::Deleted,
        };
        let specs: Vec<String> = paths.iter().filter_map(|word| self.pathspec(word, git)).collect();
        let is_chosen =
            |path: &str| specs.iter().any(|spec| disk::is_under(path, spec) || spec.contains('*') && fits(spec, path));
        let files: Vec<&String> = status
            .iter()
            .filter(|(path, kind)| is_lost(path, **kind) && is_chosen(path))
            .map(|(path, _)| path)
            .collect();
        (!files.is_empty()).then(|| {
            Finding::new(
                Class::DiscardWork,
                format!("{name} would discard uncommitted work in {}", text::some_of(&files, 5)),
            )
        })
    }

    /// `word` as a path from the top of the repository. What is not known could be anything.
    fn pathspec(&self, word: &Word, git: &Git) -> Option<String> {
        let path = match word.text.strip_prefix(":/") {
            _ if word.is_open => String::new(),
            Some(from_top) => from_top.into(),
            None => disk::relative(&disk::resolve(&word.path(self.directory.as_deref())?), &git.top)?,
        };
        Some(if path.is_empty() { ".".into() } else { path })
    }
}
