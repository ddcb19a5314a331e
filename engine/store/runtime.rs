//! Which files a content digest stood for, so that stale evidence can name what changed. Git ignores these notes.

use super::paths::RUNTIME;
use super::project::Project;
use crate::git::Moment;
use crate::support::{disk, text};
use std::time::Duration;

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

fn directory() -> String {
    format!("{RUNTIME}/contents")
}

/// Without the note, the files are named from the evidence's commit, so a failure to write it is no error.
pub fn remember(project: &Project, digest: &str, moment: &Moment) {
    if project.write(&format!("{}/{digest}", directory()), moment.to_bytes()).is_ok() {
        disk::remove_older(&project.root.join(directory()), LIFETIME);
    }
}

pub fn recall(project: &Project, digest: &str) -> Option<Moment> {
    let path = text::is_hash(digest).then(|| format!("{}/{digest}", directory()))?;
    Some(Moment::from_bytes(&project.bytes(&path, disk::FILE_LIMIT).ok()??))
}
