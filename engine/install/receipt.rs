//! The record of an install: what is ours, and how to undo it. Its format is in `docs/file-formats.md`.

use super::{Site, plan};
use crate::adapter::layout::{Entry, Scope};
use crate::adapter::manifest::PROJECT_ROOT;
use crate::adapter::{Location, Roots};
use crate::support::environment::State;
use crate::support::{disk, json, text};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const FORMAT: u64 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    format: u64,
    pub host: String,
    pub scope: Scope,
    pub roots: Roots,
    pub options: Vec<String>,
    /// One when the install is complete. A run adds its own before it changes anything.
    pub claims: Vec<Claim>,
    /// The staging directories of a run that has not finished.
    pub unfinished: Option<Vec<PathBuf>>,
    /// By shared file, as `root:path`.
    pub undo: BTreeMap<String, Undo>,
    /// As the project's copy has it, which a teammate's install leaves alone.
    #[serde(skip)]
    committed_undo: Option<BTreeMap<String, Undo>>,
}

/// What one run wrote.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub version: String,
    pub adapter_sha256: String,
    pub trees: Vec<TreeClaim>,
    pub files: Vec<FileClaim>,
    pub entries: Vec<EntryClaim>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TreeClaim {
    pub at: Location,
    /// SHA-256 by relative path.
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileClaim {
    pub at: Location,
    pub sha256: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct EntryClaim {
    pub entry: Entry,
    /// None for an earlier installer's entry, which is ours whatever it holds.
    pub value: Option<Value>,
    pub placeholder: Option<Value>,
}

/// What it takes to give a shared file its old bytes back. It holds nothing of the user's content.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    pub created_file: bool,
    /// The text appended to a file that had no value.
    pub seed: String,
    /// The key paths of the containers we added.
    pub created: Vec<Vec<String>>,
    /// Those of the containers that were exactly `{}` or `[]`.
    pub tight: Vec<Vec<String>>,
    /// An earlier installer made the file for our entry alone.
    pub disposable: bool,
}

/// The part of a receipt that is committed with a project, so it names no place on this machine.
#[derive(Serialize, Deserialize)]
struct ProjectCopy {
    format: u64,
    options: Vec<String>,
    claim: Claim,
    undo: BTreeMap<String, Undo>,
}

impl Receipt {
    /// The site's receipt in our state; an empty one if there is none.
    pub fn stored(site: &Site) -> Result<Receipt> {
        Ok(read(&site.receipt_path())?.unwrap_or_else(|| Receipt {
            format: FORMAT,
            host: site.host.clone(),
            scope: site.scope,
            roots: site.roots.clone(),
            options: vec![],
            claims: vec![],
            unfinished: None,
            undo: BTreeMap::new(),
            committed_undo: None,
        }))
    }

    /// That, and what the project's own copy claims.
    pub fn of(site: &Site) -> Result<Receipt> {
        let mut receipt = Receipt::stored(site)?;
        let Some(at) = project_copy(site) else { return Ok(receipt) };
        let path = site.roots.path(&at)?;
        let Some(ProjectCopy { options, mut claim, mut undo, .. }) = read(&path)? else { return Ok(receipt) };
        // Anyone may have written this file, so it gets no more than the adapter is granted.
        let (_, manifest) = site.adapter()?;
        let trees = claim.trees.iter().map(|tree| &tree.at);
        for at in trees
            .chain(claim.files.iter().map(|file| &file.at))
            .chain(claim.entries.iter().map(|claim| &claim.entry.file))
        {
            plan::check_granted(site, at, &[&manifest.writes])
                .with_context(|| format!("{} was refused; delete it and install again", path.display()))?;
        }
        // Nor can it pass the user's own entries off as ours.
        let is_ours = |text: String| text.contains(plan::PLUGIN) || text.contains("--host");
        claim.entries.retain(|claim| {
            claim.value.as_ref().is_some_and(|value| is_ours(format!("{value}{}", super::entries::name(&claim.entry))))
        });
        undo.values_mut().for_each(|undo| undo.disposable = false);
        claim.files.push(FileClaim { at, sha256: text::sha256(disk::read(&path)?.unwrap_or_default()) });
        if receipt.claims.is_empty() {
            // A shared file that Git ignores is the teammate's own, and the author's undo does not fit it.
            let is_registered = |file: &String| {
                claim.entries.iter().any(|claim| {
                    claim.entry.file.to_string() == *file
                        && super::entries::present(site, &claim.entry).is_ok_and(|value| value.is_some())
                })
            };
            receipt.undo = undo.clone().into_iter().filter(|(file, _)| is_registered(file)).collect();
            receipt.options = options;
        }
        receipt.committed_undo = Some(undo);
        if !receipt.claims.contains(&claim) {
            receipt.claims.push(claim);
        }
        Ok(receipt)
    }

    /// False once its project has been moved or deleted.
    pub fn is_in_use(&self) -> bool {
        self.scope == Scope::Global || self.roots.get(PROJECT_ROOT).is_ok_and(Path::is_dir)
    }

    /// This receipt as it stands once a run has left exactly `claim`.
    pub fn finished(&self, claim: Option<Claim>) -> Receipt {
        let mut undo = self.undo.clone();
        undo.retain(|file, _| {
            claim.iter().flat_map(|claim| &claim.entries).any(|claim| claim.entry.file.to_string() == *file)
        });
        Receipt { claims: claim.into_iter().collect(), unfinished: None, undo, committed_undo: None, ..self.clone() }
    }

    pub fn project_copy_text(&self, claim: &Claim) -> String {
        json::pretty(&ProjectCopy {
            format: FORMAT,
            options: self.options.clone(),
            claim: claim.clone(),
            undo: self.committed_undo.clone().unwrap_or_else(|| self.finished(Some(claim.clone())).undo),
        })
    }

    pub fn save(&self, site: &Site) -> Result<()> {
        if self.claims.is_empty() && self.unfinished.is_none() {
            return disk::remove(&site.receipt_path());
        }
        disk::write_atomic(&site.receipt_path(), json::pretty(self).as_bytes())
    }
}

/// Where a project-scope install keeps its copy: in the host's first directory of the project.
pub fn project_copy(site: &Site) -> Option<Location> {
    let (_, manifest) = site.adapter().ok().filter(|_| site.scope == Scope::Local)?;
    let directory = manifest
        .writes
        .iter()
        .filter(|grant| grant.root == PROJECT_ROOT)
        .find_map(|grant| Some(grant.path.split_once('/')?.0));
    let name = format!("ubp-{}.receipt", site.host);
    Some(Location {
        root: PROJECT_ROOT.into(),
        path: directory.map_or(format!(".{name}"), |directory| format!("{directory}/{name}")),
    })
}

pub fn paths(state: &State) -> Vec<PathBuf> {
    let mut paths = disk::entries(&state.installs());
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths
}

pub fn all(state: &State) -> Result<Vec<Receipt>> {
    paths(state).iter().filter_map(|path| read(path).transpose()).collect()
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let damaged = || format!("the receipt {} is damaged; delete it and install again", path.display());
    let Some(document) = json::read_file::<Value>(path).with_context(damaged)? else { return Ok(None) };
    let format = document["format"].as_u64().with_context(damaged)?;
    ensure!(
        format <= FORMAT,
        "the receipt {} has format {format} and this ubp reads {FORMAT}; upgrade ubp",
        path.display()
    );
    serde_json::from_value(document).with_context(damaged)
}
