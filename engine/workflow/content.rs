//! The identity of a project's files. Evidence, audits and reviews are fresh while it holds.

use super::packages::Scope;
use crate::git::{BString, ByteSlice, Files, Git, Moment, Status};
use crate::store::{Project, runtime};
use anyhow::Result;

pub struct Content {
    pub git: Git,
    pub status: Status,
    pub files: Files,
    pub scope: Scope,
    pub digest: String,
    /// With other projects' files too, as the first release recorded it. What holds for more holds for less.
    pub wider_digest: Option<String>,
}

impl Content {
    pub fn read(project: &Project) -> Result<Content> {
        let git = Git::require(&project.root)?;
        let status = git.full_status()?;
        Content::from_status(project, git, status)
    }

    pub fn from_status(project: &Project, git: Git, status: Status) -> Result<Content> {
        let scope = Scope::of(project, &git, &status);
        let files = Files::read(&git, &status, &|path| !scope.is_own_record(path))?;
        let digest = files.digest(&|path| scope.covers(path));
        let wider_digest = scope.has_others().then(|| files.digest(&|path| !scope.is_own_record(path)));
        Ok(Content { git, status, files, scope, digest, wider_digest })
    }

    pub fn holds(&self, recorded: &str) -> bool {
        self.digest == recorded || self.wider_digest.as_deref() == Some(recorded)
    }

    pub fn head(&self) -> Option<String> {
        self.status.head.map(|head| head.to_string())
    }

    /// The files that have changed since this was read.
    pub fn changed_now(&self) -> Result<Vec<String>> {
        let now = Files::read(&self.git, &self.git.full_status()?, &|path| !self.scope.is_own_record(path))?;
        Ok(self.shown(now.changed_since(&self.git, &self.files.moment)?))
    }

    /// The files that differ from those that had the digest `recorded`; or, if that was on another machine, from
    /// the commit `head`. None can be named if neither is known.
    pub fn changed_since(&self, project: &Project, recorded: &str, head: Option<&str>) -> Vec<String> {
        let earlier = runtime::recall(project, recorded).or_else(|| Some(Moment::at(head?.parse().ok()?)));
        self.shown(earlier.and_then(|earlier| self.files.changed_since(&self.git, &earlier).ok()).unwrap_or_default())
    }

    fn shown(&self, paths: Vec<BString>) -> Vec<String> {
        paths.iter().filter(|path| self.scope.covers(path.as_bstr())).map(ToString::to_string).collect()
    }
}
