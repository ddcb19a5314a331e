//! What lies between the base and the files as they are.

use crate::git::ObjectId;
use crate::store::change::Change;
use crate::store::{Project, legacy};
use crate::workflow::content::Content;
use crate::workflow::verify::prove;
use anyhow::Result;
use std::collections::BTreeSet;

pub struct Range {
    /// The branch that the work is to be merged into, as it is now.
    pub tip: ObjectId,
    /// Where the work parted from it.
    pub fork: ObjectId,
    /// From the top of the repository, committed or not.
    changed: BTreeSet<String>,
}

impl Range {
    pub fn of(content: &Content, base: &str) -> Result<Range> {
        let git = &content.git;
        let fork = prove::fork_point(content, base)?;
        let mut changed: BTreeSet<String> = git.changed_between(fork, git.require_head()?)?.into_iter().collect();
        changed.extend(content.status.uncommitted().into_keys());
        Ok(Range { tip: git.resolve_base(base)?, fork, changed })
    }

    pub fn touches(&self, content: &Content) -> bool {
        self.changed
            .iter()
            .any(|path| path.starts_with(&content.git.prefix) || content.scope.covers(path.as_str().into()))
    }

    /// A file of the project as it is in `commit`.
    pub fn text_in(&self, content: &Content, commit: ObjectId, path: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&content.git.blob(commit, &format!("{}{path}", content.git.prefix))?).into())
    }

    /// The ids of the Changes whose files it touches, whatever has become of them.
    pub fn change_ids(&self, project: &Project, content: &Content) -> Result<BTreeSet<String>> {
        let paths: Vec<&str> = self.changed.iter().filter_map(|path| path.strip_prefix(&content.git.prefix)).collect();
        let mut ids = legacy::changes_touched(project, &paths, self.text_in(content, self.fork, legacy::LEDGER))?;
        ids.extend(paths.iter().filter_map(|path| Some(Change::holding(path)?.0.id)));
        Ok(ids)
    }
}
