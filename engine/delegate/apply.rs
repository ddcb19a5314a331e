//! Putting merged files in place. Each is replaced by one rename, so even a kill leaves it wholly old or wholly merged,
//! and merging again finishes the rest.

use crate::git::{Entry, Merged};
use crate::store::Project;
use crate::store::paths::RUNTIME;
use crate::support::{disk, process};
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The places where something of the owner's stands in the way of a new file.
pub fn obstacles(files: &[Merged], top: &Path) -> Vec<String> {
    let removed: HashSet<&Path> = files.iter().filter(|file| is_removal(file)).map(|file| &*file.path).collect();
    let stays = |path: &Path| is_file_or_link(path) && !removed.contains(path);
    let is_obstructed = |file: &&Merged| {
        let mut above = file.path.ancestors().skip(1).take_while(|parent| *parent != top);
        if is_removal(file) {
            return is_file_or_link(&file.path) && above.any(Path::is_symlink);
        }
        let mut below = walkdir::WalkDir::new(&file.path).follow_root_links(false).min_depth(1).into_iter().flatten();
        above.any(stays) || below.any(|entry| stays(entry.path()))
    };
    files.iter().filter(is_obstructed).filter_map(|file| disk::relative(&file.path, top)).collect()
}

/// All of them, or after a failure none. The caller holds the project's lock.
pub fn put_in_place(mut files: Vec<Merged>, top: &Path, project: &Project) -> Result<()> {
    // From here an interrupt is only noted, since finishing is quicker and safer than stopping.
    let _ = process::interruption();
    files.sort_by_key(|file| !is_removal(file));
    project.write(&format!("{RUNTIME}/applying/.keep"), "")?;
    let staging = tempfile::tempdir_in(project.root.join(RUNTIME).join("applying"))?;
    let mut swaps = vec![];
    for (number, file) in files.iter().enumerate() {
        let [old, new] = ["old", "new"].map(|side| staging.path().join(format!("{number}.{side}")));
        let swap = Swap { file, old, new };
        swap.prepare()
            .with_context(|| format!("nothing was changed, since {} cannot be staged", file.path.display()))?;
        swaps.push(swap);
    }
    for (done, swap) in swaps.iter().enumerate() {
        let Err(error) = swap.commit(top) else { continue };
        if swaps[..done].iter().rev().try_for_each(|swap| swap.undo(top)).is_err() {
            let kept = staging.keep();
            return Err(error.context(format!("it stopped halfway; the earlier files are in {}", kept.display())));
        }
        return Err(
            error.context(format!("nothing was changed, since {} cannot be replaced", swap.file.path.display()))
        );
    }
    Ok(())
}

struct Swap<'a> {
    file: &'a Merged,
    old: PathBuf,
    new: PathBuf,
}

impl Swap<'_> {
    fn prepare(&self) -> Result<()> {
        let path = &self.file.path;
        if is_file_or_link(path) {
            disk::copy_entry(path, &self.old)?;
        }
        match &self.file.entry {
            Entry::Absent => {}
            Entry::Link(target) => disk::symlink(target, &self.new)?,
            Entry::File { content, is_executable } => {
                let mut staged = fs::File::create(&self.new)?;
                let like = path.symlink_metadata().ok().filter(fs::Metadata::is_file).unwrap_or(staged.metadata()?);
                staged.set_permissions(with_executable(like.permissions(), *is_executable))?;
                staged.write_all(content)?;
                staged.sync_data()?;
            }
        }
        Ok(())
    }

    fn commit(&self, top: &Path) -> Result<()> {
        let path = &self.file.path;
        if path.is_file() && !path.is_symlink() {
            ensure!(disk::stamp(path) == self.file.stamp, "it was edited meanwhile; apply again");
        }
        if is_removal(self.file) { remove(path, top) } else { place(&self.new, path) }
    }

    fn undo(&self, top: &Path) -> Result<()> {
        if is_file_or_link(&self.old) { place(&self.old, &self.file.path) } else { remove(&self.file.path, top) }
    }
}

fn place(staged: &Path, path: &Path) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    if path.is_dir() && !path.is_symlink() {
        for empty in walkdir::WalkDir::new(path).contents_first(true) {
            fs::remove_dir(empty?.path())?;
        }
    }
    Ok(fs::rename(staged, path)?)
}

fn remove(path: &Path, top: &Path) -> Result<()> {
    if is_file_or_link(path) {
        fs::remove_file(path)?;
        for parent in path.ancestors().skip(1).take_while(|parent| *parent != top) {
            let _ = fs::remove_dir(parent);
        }
    }
    Ok(())
}

/// Whoever may read an executable file may run it, so a private one stays private.
#[cfg_attr(not(unix), expect(unused_variables))]
fn with_executable(permissions: fs::Permissions, is_executable: Option<bool>) -> fs::Permissions {
    #[cfg(unix)]
    if let Some(is_executable) = is_executable {
        use std::os::unix::fs::PermissionsExt;
        let mode = permissions.mode() & 0o666;
        return fs::Permissions::from_mode(if is_executable { mode | (mode & 0o444) >> 2 } else { mode });
    }
    permissions
}

fn is_removal(file: &Merged) -> bool {
    matches!(file.entry, Entry::Absent)
}

fn is_file_or_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir())
}
