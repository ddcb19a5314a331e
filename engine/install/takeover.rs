//! Recognises what the Node installer (`ultra-builder-pro-cli`) left, and claims it as ours.

use super::plan::PLUGIN;
use super::receipt::{Claim, EntryClaim, FileClaim, Receipt, TreeClaim, undo_key};
use super::site::Site;
use super::{entries, owned};
use crate::adapter::layout::InstallPlan;
use crate::adapter::{Format, Location};
use crate::support::{disk, json, text};
use anyhow::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};

const MARKER: &str = ".ubp-managed";
const PROVENANCE: &str = "provenance.json";

/// Adds the earlier install to `receipt`, and the directories it made to `inherited`. True if there is one.
pub fn claim(site: &Site, plan: &InstallPlan, receipt: &mut Receipt, inherited: &mut Vec<PathBuf>) -> Result<bool> {
    let mut claim = Claim::default();
    let mut made_registry = false;
    for at in &plan.earlier_paths {
        let path = site.roots.path(at)?;
        if path.is_file() && disk::read(&path)?.is_some_and(|content| is_marked(&content)) {
            claim.files.push(FileClaim { at: at.clone(), sha256: String::new() });
        } else if let Some(marker) = marker(&path) {
            claim.trees.push(tree_claim(at.clone(), &path, true)?);
            if marker["marketplace_created"] == true || marker["registry_created"] == true {
                made_registry = true;
            }
            inherited.extend(made_directories(site, at, &path, &marker)?);
        }
        for leftover in leftovers(&path) {
            let sibling =
                disk::relative(&Path::new(&at.path).with_file_name(disk::file_name(&leftover)), Path::new(""))
                    .unwrap_or_default();
            claim.trees.push(tree_claim(Location { root: at.root.clone(), path: sibling }, &leftover, false)?);
            inherited.push(disk::resolve(&leftover));
        }
    }
    if claim.trees.is_empty() && claim.files.is_empty() {
        return Ok(false);
    }
    for entry in plan.earlier_entries.iter().chain(plan.edits.iter().map(|edit| &edit.entry)) {
        if entries::present(site, entry)?.is_some() {
            claim.entries.push(EntryClaim { entry: entry.clone(), value: None, placeholder: None });
            let undo = receipt.undo.entry(undo_key(&entry.file)).or_default();
            if made_registry && entry.format == Format::Json {
                undo.disposable = true;
            }
        }
    }
    receipt.claims.push(claim);
    Ok(true)
}

fn is_marked(content: &[u8]) -> bool {
    content.starts_with(b"// Managed by Ultra Builder Pro.")
        || String::from_utf8_lossy(content).contains("<!-- ultra-builder-pro:managed -->")
}

fn marker(directory: &Path) -> Option<Value> {
    let marker: Value = json::read_file(&directory.join(MARKER)).ok()??;
    let is_empty = marker.as_object().is_some_and(|members| members.is_empty());
    if marker["source"] == "ubp" || is_empty { Some(marker) } else { None }
}

/// Where provenance gives no hash, an edit cannot be told from the original, so the file is set aside.
fn tree_claim(at: Location, directory: &Path, spares_added_files: bool) -> Result<TreeClaim> {
    let provenance: Value = json::read_file(&directory.join(PROVENANCE)).ok().flatten().unwrap_or_default();
    let assets = json::elements(&provenance["assets"]);
    let mut files = std::collections::BTreeMap::new();
    for name in owned::contents(directory)?.iter().filter_map(|path| disk::relative(path, Path::new(""))) {
        let path = directory.join(&name);
        if matches!(&*name, MARKER | PROVENANCE) || name.contains("__pycache__/") {
            files.insert(name, text::sha256(disk::read(&path)?.unwrap_or_default()));
        } else if let Some(asset) = assets.iter().find(|asset| asset["path"] == *name) {
            files.insert(name, json::text(&asset["sha256"]).into());
        } else if assets.is_empty() || !spares_added_files {
            files.insert(name, String::new());
        }
    }
    Ok(TreeClaim { at, files })
}

/// Staging and backup directories of its interrupted runs, which a host may load in place of ours.
fn leftovers(path: &Path) -> Vec<PathBuf> {
    let name = disk::file_name(path);
    let prefixes = [
        format!(".{PLUGIN}-staging-"),
        format!(".{PLUGIN}-recovery-"),
        format!("{name}.ubp-backup-"),
        format!("{name}.ubp-recovery-"),
    ];
    let mut siblings = path.parent().map(disk::entries).unwrap_or_default();
    siblings.retain(|sibling| {
        prefixes.iter().any(|prefix| disk::file_name(sibling).starts_with(prefix))
            && sibling.is_dir()
            && !sibling.is_symlink()
    });
    siblings
}

fn made_directories(site: &Site, at: &Location, path: &Path, marker: &Value) -> Result<Vec<PathBuf>> {
    let mut made: Vec<PathBuf> = path
        .ancestors()
        .take(2)
        .filter(|directory| *directory == path || disk::file_name(directory) == PLUGIN)
        .map(Into::into)
        .collect();
    // In a project the marker is untrusted, and its paths start at the host's directory there.
    let is_in_project = at.root == crate::adapter::manifest::PROJECT_ROOT;
    let base = if is_in_project { at.path.split('/').next().unwrap_or(".") } else { "." };
    let mut lists = vec![(at.root.clone(), &marker["cleanup_absent"])];
    if !is_in_project {
        for listed in json::elements(&marker["cleanup_roots"]) {
            if let Some(root) = site.roots.for_guest().into_iter().find(|root| listed["root"] == *root.path) {
                lists.push((root.name, &listed["absent"]));
            }
        }
    }
    for (root, absent) in lists {
        let places = json::elements(absent).iter().map(json::text).map(|name| match (base, name) {
            (".", only) | (only, ".") => only.into(),
            _ => format!("{base}/{name}"),
        });
        made.extend(places.filter_map(|path| site.roots.path(&Location { root: root.clone(), path }).ok()));
    }
    Ok(made
        .into_iter()
        .filter(|directory| !directory.is_symlink())
        .map(|directory| disk::resolve(&directory))
        .collect())
}
