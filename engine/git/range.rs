//! The commits of a range, and what each of them holds.

use super::repository::Git;
use anyhow::Result;
use gix::ObjectId;

impl Git {
    /// The commits that HEAD has and `base` has not, newest first.
    pub fn commits_since(&self, base: ObjectId) -> Result<Vec<ObjectId>> {
        let range = if base.is_empty_tree() { "HEAD".into() } else { format!("{base}..HEAD") };
        self.ask(&["rev-list", &range, "--"])?.iter().map(|id| Ok(id.parse()?)).collect()
    }

    /// The names in a directory of a commit.
    pub fn names_in(&self, commit: ObjectId, directory: &str) -> Vec<String> {
        let tree = self.entry(commit, directory.into()).and_then(|(_, id)| self.repository.find_tree(id).ok());
        tree.iter().flat_map(|tree| tree.iter().flatten()).map(|entry| entry.filename().to_string()).collect()
    }
}
