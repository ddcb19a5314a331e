//! Finding the project that a directory belongs to.

use super::paths::ULTRA;
use crate::git::Checkout;
use crate::support::disk;
use std::path::{Path, PathBuf};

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
            if directory.join(ULTRA).symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                return Some(Found::Inside(directory.into()));
            }
            match Checkout::at(directory) {
                // A submodule is part of the project around it.
                None | Some(Checkout::Submodule) => {}
                Some(Checkout::Main | Checkout::Separate) => return None,
                Some(Checkout::Linked(common)) => {
                    let main = common.parent().filter(|main| *main != directory && main.join(".git").is_dir())?;
                    let there = Found::from(&main.join(start.strip_prefix(directory).ok()?))?;
                    return Some(Found::Beside(there.root().into()));
                }
            }
        }
        None
    }

    pub fn root(&self) -> &Path {
        let (Found::Inside(root) | Found::Beside(root)) = self;
        root
    }

    /// A `.ultra` at or above `start` that is a link, and so is no project.
    pub fn link_above(start: &Path) -> Option<PathBuf> {
        start.ancestors().map(|directory| directory.join(ULTRA)).find(|path| path.is_symlink())
    }
}
