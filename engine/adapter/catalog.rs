//! The adapters that exist: those built in, and those the user added. None comes from a project.

use super::cache;
use super::manifest::{Manifest, is_adapter_id};
use crate::support::environment::State;
use crate::support::{disk, text};
use anyhow::{Context, Result, bail, ensure};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Id, SHA-256 and bytes.
const BUILT_IN: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));
const SIZE_LIMIT: u64 = 64 * disk::MIB;

#[derive(Clone)]
pub struct Adapter {
    pub id: String,
    /// The SHA-256 of the component. For an added adapter, it is the one the user agreed to.
    pub digest: String,
    bytes: Bytes,
}

#[derive(Clone)]
enum Bytes {
    BuiltIn(&'static [u8]),
    File(PathBuf),
}

impl Adapter {
    pub fn find(state: &State, id: &str) -> Result<Adapter> {
        let agreed = if is_adapter_id(id) { disk::read_text(&consent_path(state, id))? } else { None };
        if let Some(digest) = agreed.map(|digest| digest.trim().to_owned()) {
            return Ok(Adapter { id: id.into(), bytes: Bytes::File(component_path(state, &digest)), digest });
        }
        match BUILT_IN.iter().find(|entry| entry.0 == id) {
            Some(&(_, digest, bytes)) => {
                Ok(Adapter { id: id.into(), digest: digest.into(), bytes: Bytes::BuiltIn(bytes) })
            }
            None => {
                bail!("there is no adapter `{id}`; choose from {}, or use `ubp adapters add`", ids(state).join(", "))
            }
        }
    }

    pub fn from_file(path: &Path) -> Result<Adapter> {
        let wasm = read_component(path)?;
        let manifest = Manifest::read(&wasm).with_context(|| format!("the adapter {}", path.display()))?;
        Ok(Adapter { id: manifest.id, digest: text::sha256(&wasm), bytes: Bytes::File(path.into()) })
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.bytes, Bytes::BuiltIn(_))
    }

    pub fn wasm(&self) -> Result<Cow<'static, [u8]>> {
        match &self.bytes {
            Bytes::BuiltIn(bytes) => Ok(Cow::Borrowed(bytes)),
            Bytes::File(path) => {
                let wasm = read_component(path)?;
                ensure!(
                    text::sha256(&wasm) == self.digest,
                    "the adapter `{}` changed after you agreed to it; run `ubp adapters add` again",
                    self.id
                );
                Ok(Cow::Owned(wasm))
            }
        }
    }

    pub fn manifest(&self) -> Result<Manifest> {
        let manifest = Manifest::read(&self.wasm()?).with_context(|| format!("the adapter `{}`", self.id))?;
        ensure!(manifest.id == self.id, "the adapter `{}` calls itself `{}`; add it again", self.id, manifest.id);
        Ok(manifest)
    }

    /// Records the user's consent to exactly these bytes.
    pub fn add_to(&self, state: &State) -> Result<()> {
        let previous = Adapter::find(state, &self.id).ok().filter(|previous| !previous.is_built_in());
        disk::write_atomic(&component_path(state, &self.digest), &self.wasm()?)?;
        disk::write_atomic(&consent_path(state, &self.id), self.digest.as_bytes())?;
        match previous {
            Some(previous) if previous.digest != self.digest => previous.remove_files(state),
            _ => Ok(()),
        }
    }

    pub fn remove_from(&self, state: &State) -> Result<()> {
        disk::remove(&consent_path(state, &self.id))?;
        self.remove_files(state)
    }

    fn remove_files(&self, state: &State) -> Result<()> {
        cache::forget(state, &self.digest)?;
        disk::remove(&component_path(state, &self.digest))
    }
}

pub fn ids(state: &State) -> Vec<String> {
    let files = disk::entries(&state.adapters());
    let added = files.iter().filter_map(|path| disk::file_name(path).strip_suffix(".sha256"));
    added.chain(BUILT_IN.iter().map(|entry| entry.0)).collect::<BTreeSet<_>>().into_iter().map(Into::into).collect()
}

pub fn has_built_in(id: &str) -> bool {
    BUILT_IN.iter().any(|entry| entry.0 == id)
}

pub fn read_component(path: &Path) -> Result<Vec<u8>> {
    disk::read_up_to(path, SIZE_LIMIT)?
        .with_context(|| format!("the adapter {} does not exist; check the path", path.display()))
}

fn consent_path(state: &State, id: &str) -> PathBuf {
    state.adapters().join(format!("{id}.sha256"))
}

fn component_path(state: &State, digest: &str) -> PathBuf {
    state.adapters().join(format!("{digest}.wasm"))
}
