//! Copies of the files that a patch will replace. `git apply` removes them all before it writes any, and does not
//! bring them back if a write fails.

use crate::git::Git;
use crate::support::disk;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Backup {
    directory: tempfile::TempDir,
    files: Vec<Before>,
}

struct Before {
    path: PathBuf,
    stamp: u64,
    /// None if there was no file or link.
    copy: Option<PathBuf>,
}

fn is_file_or_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir())
}

impl Backup {
    pub fn of(git: &Git, paths: &[String]) -> Result<Backup> {
        let directory = tempfile::Builder::new().prefix("ubp-before-apply-").tempdir_in(git.git_directory())?;
        let before = |name: &String| {
            let path = git.top.join(name);
            let copy = is_file_or_link(&path).then(|| directory.path().join(name));
            if let Some(copy) = &copy {
                disk::copy_entry(&path, copy)
                    .with_context(|| format!("cannot back up {name}; check its permissions and the free space"))?;
            }
            Ok(Before { stamp: disk::stamp(&path), path, copy })
        };
        Ok(Backup { files: paths.iter().map(before).collect::<Result<_>>()?, directory })
    }

    pub fn restore(mut self) -> Result<()> {
        self.files.retain(|file| file.path.is_symlink() || file.stamp == 0 || disk::stamp(&file.path) != file.stamp);
        let put_back = || -> Result<()> {
            self.files
                .iter()
                .filter(|file| is_file_or_link(&file.path))
                .try_for_each(|file| disk::remove(&file.path))?;
            for Before { path, copy, .. } in &self.files {
                let Some(copy) = copy else { continue };
                // A directory here is one that the patch made.
                disk::remove(path)?;
                disk::copy_entry(copy, path)?;
            }
            Ok(())
        };
        put_back().with_context(|| {
            format!("the patch failed halfway; copy your files back from {}", self.directory.keep().display())
        })
    }

    /// Git gives a file that it rewrites the default mode, which could open a private one to others.
    pub fn keep_modes(self) -> Result<()> {
        #[cfg(unix)]
        for Before { path, copy, .. } in &self.files {
            use std::os::unix::fs::PermissionsExt;
            let mode =
                |path: &Path| Some(path.symlink_metadata().ok().filter(fs::Metadata::is_file)?.permissions().mode());
            let Some((old, new)) = copy.as_deref().and_then(mode).zip(mode(path)) else { continue };
            let runs = if (old ^ new) & 0o100 == 0 { old & 0o111 } else { new & (old >> 2) & 0o111 };
            fs::set_permissions(path, fs::Permissions::from_mode(old & 0o666 | runs))?;
        }
        Ok(())
    }
}
