//! Where an adapter's roots lie on this machine.

use super::manifest::{CONFIG_ROOT, Manifest, PROJECT_ROOT, RootRule};
use super::types::{Location, Root};
use crate::support::{disk, environment::Environment};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Default, PartialEq)]
pub struct Roots(BTreeMap<String, PathBuf>);

impl From<BTreeMap<String, PathBuf>> for Roots {
    fn from(paths: BTreeMap<String, PathBuf>) -> Roots {
        Roots(paths)
    }
}

impl Roots {
    /// The roots that the host itself would use.
    pub fn of_host(manifest: &Manifest, environment: &Environment, project: &Path) -> Roots {
        Roots::with(manifest, project, |_, rule| {
            let moved = rule.variables.iter().find_map(|variable| {
                Some(environment.absolute(environment.variable(&variable.name)?).join(&variable.append))
            });
            moved.unwrap_or_else(|| environment.home.join(&rule.default))
        })
    }

    /// Roots that all lie in `directory`, which is the host's own directory and stands in for home.
    pub fn confined(manifest: &Manifest, directory: &Path) -> Roots {
        Roots::with(manifest, directory, |name, rule| {
            if name == CONFIG_ROOT { directory.into() } else { directory.join(&rule.default) }
        })
    }

    fn with(manifest: &Manifest, project: &Path, place: impl Fn(&str, &RootRule) -> PathBuf) -> Roots {
        let declared = manifest.roots.iter().map(|(name, rule)| (name.clone(), disk::normalize(&place(name, rule))));
        Roots(declared.chain([(PROJECT_ROOT.into(), project.into())]).collect())
    }

    pub fn by_name(&self) -> &BTreeMap<String, PathBuf> {
        &self.0
    }

    pub fn get(&self, name: &str) -> Result<&Path> {
        self.0.get(name).map(PathBuf::as_path).with_context(|| format!("there is no root `{name}`"))
    }

    /// These roots, and those of `newer` that they lack.
    pub fn or(self, newer: Roots) -> Roots {
        Roots(newer.0.into_iter().chain(self.0).collect())
    }

    pub fn set(&mut self, name: &str, path: &Path) {
        self.0.insert(name.into(), path.into());
    }

    /// The path of `at`. The user's own links are theirs to follow; a project's may not lead out of it.
    pub fn path(&self, at: &Location) -> Result<PathBuf> {
        ensure!(at.path == "." || disk::is_plain_relative(&at.path), "`{at}` is not a plain relative path");
        let root = self.get(&at.root)?;
        let path = disk::normalize(&root.join(&at.path));
        let escapes = at.root == PROJECT_ROOT && !disk::resolve(&path).starts_with(disk::resolve(root));
        ensure!(!escapes, "{} leads out of the project through a link; replace the link", path.display());
        Ok(path)
    }

    pub fn for_guest(&self) -> Vec<Root> {
        self.0.iter().map(|(name, path)| Root { name: name.clone(), path: path.to_string_lossy().into() }).collect()
    }
}
