//! Works out what a run has to change, without writing anything.

use super::entries::SharedFile;
use super::receipt::{self, Claim, EntryClaim, FileClaim, Receipt, TreeClaim};
use super::{Outcome, Site, owned, plan, takeover};
use crate::adapter::layout::{InstallPlan, OwnedFile};
use crate::adapter::{File, Location, Sandbox};
use crate::support::{disk, json, text};
use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// One line of the report. For a shared file it shows only our own entry.
#[derive(Serialize)]
pub struct Action {
    pub verb: &'static str,
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
}

/// One rename, in effect. Paths have their links resolved.
pub enum Step {
    /// The directory gets the `written` files and keeps the `carried` ones. With neither, it is emptied.
    Tree { path: PathBuf, written: Vec<File>, carried: Vec<PathBuf> },
    /// The file gets `content`, or is deleted, provided that it still holds `expected`.
    File { path: PathBuf, content: Option<Vec<u8>>, expected: Option<Vec<u8>> },
}

#[derive(Default)]
pub struct Changes {
    pub steps: Vec<Step>,
    /// The user's edits, with where each is set aside.
    pub kept: Vec<(PathBuf, Vec<u8>)>,
    pub actions: Vec<Action>,
    /// None after an uninstall.
    pub claim: Option<Claim>,
    /// Directories that lose our files and keep the user's.
    pub left: Vec<PathBuf>,
    /// Directories that we did not make but that go when they are empty.
    pub inherited: Vec<PathBuf>,
    took_over: bool,
}

impl Changes {
    /// From what `receipt` claims to what `plan` wants. The receipt learns how to undo the new edits.
    pub fn between(site: &Site, receipt: &mut Receipt, plan: Option<&InstallPlan>) -> Result<Changes> {
        let mut changes = Changes::default();
        let is_clone = !receipt.claims.is_empty() && !site.receipt_path().exists();
        let for_takeover = match (plan, site.adapter()) {
            (None, Ok((adapter, manifest))) if receipt.claims.is_empty() && manifest.supports(site.scope) => {
                Some(plan::request(site, &Sandbox::load(adapter, &site.state)?, &[])?)
            }
            _ => None,
        };
        if let Some(plan) = plan.or(for_takeover.as_ref()) {
            changes.took_over = takeover::claim(site, plan, receipt, &mut changes.inherited)?;
        }
        let mut claim = plan.map(|plan| claim_of(site, plan)).transpose()?;
        let (unregister, register) = changes.shared_files(site, receipt, plan, claim.as_ref())?;

        let trees = plan.map_or(&[][..], |plan| &plan.trees);
        let mut files = plan.map(|plan| plan.files.clone()).unwrap_or_default();
        if let (Some(claim), Some(at)) = (&mut claim, receipt::project_copy(site)) {
            let content = receipt.project_copy_text(claim).into_bytes();
            claim.files.push(FileClaim { at: at.clone(), sha256: text::sha256(&content) });
            files.push(OwnedFile { at, content });
        }

        // Registrations go before what they point at, and come after it.
        changes.steps = unregister;
        let old_files = distinct(receipt.claims.iter().flat_map(|claim| &claim.files).map(|file| &file.at));
        for at in old_files.into_iter().filter(|at| !files.iter().any(|file| file.at == **at)) {
            owned::file(site, &receipt.claims, at, None, &mut changes)?;
        }
        for tree in trees {
            owned::tree(site, &receipt.claims, &tree.at, &tree.files, &mut changes)?;
        }
        for file in &files {
            owned::file(site, &receipt.claims, &file.at, Some(&file.content), &mut changes)?;
        }
        changes.steps.extend(register);
        let old_trees = distinct(receipt.claims.iter().flat_map(|claim| &claim.trees).map(|tree| &tree.at));
        for at in old_trees.into_iter().filter(|at| !trees.iter().any(|tree| tree.at == **at)) {
            owned::tree(site, &receipt.claims, at, &[], &mut changes)?;
        }
        if is_clone {
            // Git made these directories for our files.
            let places = receipt.claims.iter().flat_map(|claim| {
                claim.trees.iter().map(|tree| &tree.at).chain(claim.files.iter().map(|file| &file.at))
            });
            for path in places.filter_map(|at| site.roots.path(at).ok()) {
                changes
                    .inherited
                    .extend(path.ancestors().take_while(|directory| *directory != site.anchor()).map(Path::to_owned));
            }
        }
        changes.claim = claim;
        Ok(changes)
    }

    /// The steps for files that only lose entries, and those for files that keep or gain some.
    fn shared_files(
        &mut self,
        site: &Site,
        receipt: &mut Receipt,
        plan: Option<&InstallPlan>,
        claim: Option<&Claim>,
    ) -> Result<(Vec<Step>, Vec<Step>)> {
        let old: Vec<&EntryClaim> = receipt.claims.iter().flat_map(|claim| &claim.entries).collect();
        let new = claim.map_or(&[][..], |claim| &claim.entries);
        let (mut unregister, mut register) = (vec![], vec![]);
        for at in distinct(old.iter().copied().chain(new).map(|claim| &claim.entry.file)) {
            let in_file = |claim: &&EntryClaim| claim.entry.file == *at;
            let (old, new): (Vec<_>, Vec<_>) =
                (old.iter().copied().filter(in_file).collect(), new.iter().filter(in_file).collect());
            let seed = plan
                .iter()
                .flat_map(|plan| &plan.edits)
                .filter(|edit| edit.entry.file == *at)
                .find_map(|edit| edit.seed.as_deref());
            let path = owned::real_path(site, at)?;
            let before = disk::read_text(&path)?;
            let undo = receipt.undo.entry(at.to_string()).or_default();
            let mut file = SharedFile::new(before.clone(), undo);
            file.converge(&old, &new, seed).with_context(|| format!("{} was left untouched", path.display()))?;
            let (mut after, edits, displaced) = file.finish();
            after.take_if(|text| text.is_empty() && !edits.is_empty() && self.inherited.contains(&path));
            self.actions.extend(edits.into_iter().map(|(verb, entry)| Action {
                verb,
                path: path.clone(),
                entry: Some(entry),
            }));
            for written in displaced {
                self.keep(
                    site,
                    &Location { root: at.root.clone(), path: format!("{}.entry.json", at.path) },
                    written.into_bytes(),
                );
            }
            if after != before {
                let step = Step::File {
                    path,
                    content: after.map(String::into_bytes),
                    expected: before.map(String::into_bytes),
                };
                if new.is_empty() { unregister.push(step) } else { register.push(step) }
            }
        }
        Ok((unregister, register))
    }

    /// Sets `content` aside. The name comes from the content, so a repeated run keeps one copy.
    pub fn keep(&mut self, site: &Site, origin: &Location, content: Vec<u8>) {
        let (directory, name) = origin.path.rsplit_once('/').unwrap_or(("", &origin.path));
        let name = format!("{}-{name}", &text::sha256(&content)[..8]);
        self.kept.push((site.state.kept().join(&site.host).join(directory).join(name), content));
    }

    pub fn into_outcome(self) -> Outcome {
        let kept = self.kept.into_iter().map(|(path, _)| path).collect();
        Outcome { actions: self.actions, kept, left: self.left, took_over: self.took_over, ..Outcome::default() }
    }
}

fn claim_of(site: &Site, plan: &InstallPlan) -> Result<Claim> {
    let value = |text: &String| {
        json::parse::<Value>(text)
            .with_context(|| format!("the adapter `{}` planned a value that is not JSON", site.host))
    };
    let entries = plan.edits.iter().map(|edit| {
        Ok(EntryClaim {
            entry: edit.entry.clone(),
            value: Some(value(&edit.value)?),
            placeholder: edit.placeholder.as_ref().map(value).transpose()?,
        })
    });
    let hashes = |files: &[File]| files.iter().map(|file| (file.path.clone(), text::sha256(&file.content))).collect();
    Ok(Claim {
        version: plan::VERSION.into(),
        adapter_sha256: site.adapter()?.0.digest.clone(),
        trees: plan.trees.iter().map(|tree| TreeClaim { at: tree.at.clone(), files: hashes(&tree.files) }).collect(),
        files: plan
            .files
            .iter()
            .map(|file| FileClaim { at: file.at.clone(), sha256: text::sha256(&file.content) })
            .collect(),
        entries: entries.collect::<Result<_>>()?,
    })
}

fn distinct<'a>(locations: impl Iterator<Item = &'a Location>) -> Vec<&'a Location> {
    let mut seen = std::collections::HashSet::new();
    locations.filter(|at| seen.insert(at.to_string())).collect()
}
