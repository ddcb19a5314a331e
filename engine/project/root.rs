//! Finding a project, and reading and writing inside it. No link is followed out of it.

use crate::support::{disk, json, json_edit, text};
use anyhow::{Context, Result, bail, ensure};
use cap_std::fs::{Dir, OpenOptions};
use serde_json::Value;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Directories of derived files, which Git must never see.
const DERIVED: [&str; 3] = [".ultra/.runtime", ".ultra/progress", ".ultra/reviews"];

pub struct Project {
    pub root: PathBuf,
    directory: Dir,
}

/// How a directory relates to a project.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Found {
    Inside(PathBuf),
    /// In a linked worktree that has no `.ultra/`, of a checkout that has one.
    Beside(PathBuf),
}

impl Found {
    /// Looks upwards for `.ultra/`, but not past the top of an unrelated repository.
    pub fn from(start: &Path) -> Option<Found> {
        let start = disk::resolve(start);
        for directory in start.ancestors() {
            if directory.join(".ultra").symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                return Some(Found::Inside(directory.into()));
            }
            let Ok(git) = directory.join(".git").metadata() else { continue };
            if git.is_dir() {
                return None;
            }
            let git_directory = disk::normalize(&gix::discover::path::from_gitdir_file(&directory.join(".git")).ok()?);
            if git_directory.parent()?.ends_with("worktrees") {
                let main =
                    git_directory.ancestors().nth(3).filter(|main| *main != directory && main.join(".git").is_dir())?;
                let (Found::Inside(root) | Found::Beside(root)) =
                    Found::from(&main.join(start.strip_prefix(directory).ok()?))?;
                return Some(Found::Beside(root));
            }
            // A submodule is part of the project around it.
            git_directory.ancestors().find(|part| part.ends_with("modules"))?;
        }
        None
    }
}

impl Project {
    pub fn open(root: &Path) -> Result<Project> {
        let directory = Dir::open_ambient_dir(root, cap_std::ambient_authority())
            .with_context(|| format!("cannot open {}", root.display()))?;
        Ok(Project { root: disk::resolve(root), directory })
    }

    pub fn find(start: &Path) -> Result<Option<Project>> {
        match Found::from(start) {
            Some(Found::Inside(root)) => Project::open(&root).map(Some),
            _ => Ok(None),
        }
    }

    pub fn require(start: &Path) -> Result<Project> {
        Project::find(start)?.with_context(|| {
            format!("there is no .ultra/ directory at or above {}; run `ubp init` in the project", start.display())
        })
    }

    /// `path` relative to the root, if it is inside.
    pub fn relative(&self, path: &Path) -> Option<String> {
        disk::relative(&disk::resolve(path), &self.root).filter(|relative| !relative.is_empty())
    }

    pub fn exists(&self, path: &str) -> bool {
        self.directory.exists(path)
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.directory.is_file(path)
    }

    pub fn stamp(&self, path: &str) -> u64 {
        disk::stamp(&self.root.join(path))
    }

    /// [`Project::stamp`] for many files. Those in one directory share the walk to it.
    pub fn stamper(&self) -> impl FnMut(&str) -> u64 {
        let (mut last_parent, mut directory) = (String::new(), None);
        move |path| {
            let (parent, name) = path.rsplit_once('/').unwrap_or((".", path));
            if parent != last_parent {
                (last_parent, directory) = (parent.into(), self.directory.open_dir(parent).ok());
            }
            match directory.as_ref().and_then(|directory| directory.symlink_metadata(name).ok()) {
                Some(metadata) if metadata.is_symlink() => self.stamp(path),
                metadata => metadata.map_or(0, |metadata| disk::stamp_of(&metadata)),
            }
        }
    }

    /// The sorted names in a directory.
    pub fn list(&self, path: &str) -> Vec<String> {
        let entries = self.directory.read_dir(path).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    pub fn bytes(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        disk::read_regular(self.directory.metadata(path), || self.directory.open(path), limit)
            .with_context(|| format!("cannot read {path}"))
    }

    /// A canonical file, exactly as saved.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let Some(bytes) = self.bytes(path, disk::FILE_LIMIT)? else { return Ok(None) };
        let content = text::utf8(bytes).with_context(|| path.to_owned())?;
        if let Some(line) = conflict_line(&content) {
            bail!("{path}: line {line} starts a merge conflict; resolve it");
        }
        Ok(Some(content))
    }

    pub fn json(&self, path: &str) -> Result<Option<Value>> {
        self.text(path)?.map(|content| json::parse(&content).with_context(|| path.to_owned())).transpose()
    }

    /// Gives a JSON file the value `new`, and keeps the comments that people put in it.
    pub fn write_json(&self, path: &str, new: &Value) -> Result<()> {
        match self.text(path)?.filter(|old| json_edit::has_comment(old, &[])) {
            Some(old) => self.write(path, json_edit::update(old.clone(), &[], &json::parse(&old)?, new)?),
            None => self.write(path, json::pretty(new)),
        }
    }

    /// Replaces a file in one step, keeping its mode and any link to it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let write = || -> std::io::Result<()> {
            self.make_parent(path)?;
            // Only a file that people keep may be a link, and never into Git's own files.
            let linked = (!is_generated(path)).then(|| self.directory.canonicalize(path).ok()).flatten();
            let target = linked.filter(|target| !target.iter().any(|part| part == ".git")).unwrap_or(path.into());
            let temporary = target.with_file_name(format!("{}{}", disk::TEMPORARY_PREFIX, std::process::id()));
            let _ = self.directory.remove_file(&temporary);
            let mut file = self.directory.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
            let mut fill = || {
                self.directory.metadata(&target).map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
                file.write_all(content.as_ref())?;
                if !DERIVED.iter().any(|derived| disk::is_under(path, derived)) {
                    file.sync_data()?;
                }
                self.directory.rename(&temporary, &self.directory, &target)
            };
            fill().inspect_err(|_| drop(self.directory.remove_file(&temporary)))
        };
        write().with_context(|| format!("cannot write {path}; check its permissions and the free space"))
    }

    /// Writes a file only if nothing is there. True if it was created.
    pub fn create(&self, path: &str, content: impl AsRef<[u8]>) -> Result<bool> {
        let is_missing = self.directory.symlink_metadata(path).is_err();
        if is_missing {
            self.write(path, content)?;
        }
        Ok(is_missing)
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        ensure!(self.directory.symlink_metadata(to).is_err(), "{to} already exists; move it away");
        self.make_parent(to)
            .and_then(|()| self.directory.rename(from, &self.directory, to))
            .with_context(|| format!("cannot move {from} to {to}"))
    }

    /// Makes a directory for derived files and gives its absolute path.
    pub fn make_directory(&self, path: &str) -> Result<PathBuf> {
        self.make_parent(&format!("{path}/_")).with_context(|| format!("cannot create {path}"))?;
        Ok(self.root.join(path))
    }

    /// Serialises writers until the result is dropped. It locks `.ultra/` itself, so it leaves no file.
    pub fn lock(&self) -> Result<std::fs::File> {
        let file = if cfg!(unix) {
            self.directory.open(".ultra")?
        } else {
            self.make_parent(".ultra/.runtime/lock")?;
            self.directory.open_with(".ultra/.runtime/lock", OpenOptions::new().append(true).create(true))?
        }
        .into_std();
        disk::lock(&file)?;
        Ok(file)
    }

    fn make_parent(&self, path: &str) -> std::io::Result<()> {
        let is_link = |directory: &&Path| self.root.join(directory).is_symlink();
        if let Some(link) = Path::new(path)
            .ancestors()
            .skip(1)
            .take_while(|parent| *parent != Path::new(".ultra"))
            .filter(|_| is_generated(path))
            .find(is_link)
        {
            return Err(std::io::Error::other(format!("{} is a link; remove it", link.display())));
        }
        self.directory.create_dir_all(path.rsplit_once('/').map_or(".", |(parent, _)| parent))?;
        // The project's own ignore file may lack this directory, and a hook must never dirty the worktree.
        if let Some(derived) = DERIVED.iter().find(|derived| disk::is_under(path, derived)) {
            let new = OpenOptions::new().write(true).create_new(true).clone();
            if let Ok(mut ignore) = self.directory.open_with(format!("{derived}/.gitignore"), &new) {
                ignore.write_all(b"*\n")?;
            }
        }
        Ok(())
    }
}

/// Whether we choose the name and content of what is at `path`, so that a link there could aim our write.
fn is_generated(path: &str) -> bool {
    DERIVED.iter().chain([&".ultra/evidence"]).any(|directory| disk::is_under(path, directory))
}

/// A path as project files store it, made relative to the root. None if it points outside.
pub fn stored_path(path: &str) -> Option<String> {
    let path = path.trim().replace('\\', "/");
    let mut parts: Vec<&str> = vec![];
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    let in_ultra =
        ["changes", "contexts", "decisions", "evidence", "progress", "reviews", "specs"].contains(parts.first()?);
    (!path.starts_with('/')).then(|| format!("{}{}", if in_ultra { ".ultra/" } else { "" }, parts.join("/")))
}

/// A conflict quoted in a code fence is only an example.
fn conflict_line(content: &str) -> Option<usize> {
    if !content.contains("\n>>>>>>> ") {
        return None;
    }
    let mut in_fence = false;
    let found = text::without_bom(content).lines().position(|line| {
        in_fence ^= line.starts_with("```") || line.starts_with("~~~");
        !in_fence && line.starts_with("<<<<<<< ")
    });
    found.map(|index| index + 1)
}
