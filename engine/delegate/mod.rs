//! Delegation: another host does one bounded job in its own worktree, and nothing is merged for it.

mod answer;
mod backup;
mod confine;
pub mod control;
pub mod launch;
pub mod panel;
pub mod supervisor;
mod work;
mod worker;

pub use worker::Host;

use crate::project::{Found, Project};
use crate::support::{disk, json, text};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const DELEGATIONS: &str = ".ultra/.runtime/delegations";
const WORKTREES: &str = ".ultra/.runtime/worktrees";

const LOCK: &str = "run.lock";
const SCHEMA: &str = "result-schema.json";
const SPEC: &str = "worker-spec.json";
const RECEIPT: &str = "receipt.json";
const CANCEL_REQUEST: &str = "cancel.request";
const RESULT: &str = "result.json";

/// The directory of one delegation. Its name is the id.
pub struct Delegation {
    pub id: String,
    pub directory: PathBuf,
}

/// Everything that the supervisor needs. It holds no key, since the host inherits its own.
#[derive(Serialize, Deserialize)]
struct Spec {
    #[serde(rename = "$schema")]
    schema: String,
    host: String,
    #[serde(flatten)]
    launch: worker::Launch,
    bounds: worker::Bounds,
    instruction: Input,
    permission: Input,
    output_schema: Input,
    base_head: String,
    /// The stamps of what Git's status would not show changing: ignored files, and the link to the repository.
    unseen: BTreeMap<String, u64>,
    leaves: Vec<String>,
    /// The main checkout, and the stamps of its uncommitted files.
    checkout: (PathBuf, BTreeMap<String, u64>),
    started_at: String,
    timeout_ms: u64,
}

#[derive(Serialize, Deserialize)]
struct Input {
    path: PathBuf,
    digest: String,
}

impl Input {
    fn read(path: &Path) -> Result<(Input, String)> {
        let content =
            disk::read_text(path)?.with_context(|| format!("{} does not exist; check the path", path.display()))?;
        Ok((Input { path: path.into(), digest: text::sha256(&content) }, content))
    }

    fn is_unchanged(&self) -> bool {
        Input::read(&self.path).is_ok_and(|(now, _)| now.digest == self.digest)
    }
}

impl Delegation {
    pub fn at(directory: &Path) -> Result<Delegation> {
        let delegation = Delegation { id: disk::file_name(directory).into(), directory: directory.into() };
        ensure!(
            !delegation.id.contains("..") && !delegation.id.ends_with(['.']) && !delegation.id.ends_with(".lock"),
            "`{}` cannot be part of a Git ref; choose another id",
            delegation.id
        );
        text::check_identifier(&delegation.id).map(|()| delegation)
    }

    pub fn named(project: &Project, id: &str) -> Result<Delegation> {
        text::check_identifier(id)?;
        Delegation::at(&project.root.join(DELEGATIONS).join(id))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    fn spec(&self) -> Result<Option<Spec>> {
        let spec: Option<Spec> = json::read_file(&self.file(SPEC))?;
        // A cloned project could hold a spec that points at another of the user's repositories.
        let top = Found::from(&self.directory).map(|(Found::Inside(root) | Found::Beside(root))| root);
        let is_inside = |spec: &Spec| {
            top.as_ref().is_some_and(|top| {
                disk::relative(&disk::resolve(&spec.bounds.worktree), top).is_some_and(|path| !path.is_empty())
            })
        };
        ensure!(
            spec.as_ref().is_none_or(is_inside),
            "{} names a worktree outside this project; delete it",
            self.file(SPEC).display()
        );
        Ok(spec)
    }

    fn result(&self) -> Result<Option<Value>> {
        json::read_file(&self.file(RESULT))
    }

    fn cancel_command(&self) -> String {
        format!("ubp delegate cancel --delegation {}", text::shell_quote(&self.directory.to_string_lossy()))
    }
}
