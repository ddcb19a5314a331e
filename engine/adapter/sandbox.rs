//! Runs an adapter under limits. Built-in and added adapters take the same path.

use super::catalog::Adapter;
use super::files::FileAccess;
use super::host::{self, Host};
use super::manifest::Manifest;
use super::roots::Roots;
use super::v1_0::{Answer, Guest, Linked};
use super::{cache, delegate, layout, wire};
use crate::support::{disk, environment::State, text};
use anyhow::{Context, Result, anyhow, ensure};
use wasmtime::component::{Component, Linker};

pub struct Sandbox {
    id: String,
    digest: String,
    component: Component,
    is_cached: bool,
    linked: Linked,
}

impl Sandbox {
    /// The adapter as it was compiled earlier. None if it takes the compiler or WASI, which only `load` has.
    #[cfg_attr(feature = "full", allow(dead_code))]
    pub fn cached(adapter: &Adapter, state: &State) -> Option<Sandbox> {
        let engine = host::engine().ok()?;
        let component = cache::load(state, &engine, &adapter.digest)?;
        if imports_wasi(&component) {
            return None;
        }
        Sandbox::link(adapter, component, Linker::new(&engine), true).ok()
    }

    pub(super) fn link(
        adapter: &Adapter,
        component: Component,
        linker: Linker<Host>,
        is_cached: bool,
    ) -> Result<Sandbox> {
        let linked = Linked::new(linker, &component)
            .map_err(|error| anyhow!("it does not fit wit/adapter.wit ({error:#}); rebuild it against that file"))?;
        Ok(Sandbox { id: adapter.id.clone(), digest: adapter.digest.clone(), component, is_cached, linked })
    }

    /// Keeps the compiled code for next time. A read-only state only makes the next load slower.
    pub fn remember(&self, state: &State) {
        if !self.is_cached {
            let _ = cache::store(state, &self.component, &self.digest);
        }
    }

    pub fn plan(
        &self,
        manifest: &Manifest,
        roots: &Roots,
        target: &layout::Target,
        skills: &[layout::Skill],
    ) -> Result<layout::InstallPlan> {
        self.accept(self.start(access(manifest, roots))?.plan(target, skills))
    }

    pub fn inspect(&self, manifest: &Manifest, roots: &Roots, target: &layout::Target) -> Result<Vec<layout::Finding>> {
        self.accept(self.start(access(manifest, roots))?.inspect(target))
    }

    pub fn command(&self, manifest: &Manifest, roots: &Roots, job: &delegate::Job) -> Result<delegate::Invocation> {
        let run = self.accept(self.start(access(manifest, roots))?.command(job))?;
        check_declared(&run, manifest).with_context(|| format!("the adapter `{}` was refused", self.id))?;
        Ok(run)
    }

    /// The inner error is the host's failure; the outer one is the adapter's.
    pub fn parse(&self, ending: &delegate::Ending) -> Result<Result<String, String>> {
        self.start(FileAccess::default())?.parse(ending).map_err(|error| self.stopped(&error))
    }

    pub fn wire(&self) -> Result<WireSession<'_>> {
        Ok(WireSession { sandbox: self, guest: self.start(FileAccess::default())? })
    }

    fn start(&self, files: FileAccess) -> Result<Guest> {
        let store = host::store(self.component.engine(), files)?;
        self.linked.instantiate(store).map_err(|error| self.stopped(&error))
    }

    fn accept<T>(&self, answer: Answer<T>) -> Result<T> {
        let answer = answer.map_err(|error| self.stopped(&error))?;
        answer.map_err(|message| anyhow!("the adapter `{}` says: {}", self.id, text::clip(&message, 2000)))
    }

    fn stopped(&self, error: &wasmtime::Error) -> anyhow::Error {
        anyhow!("the adapter `{}` was stopped: {}. Report this to its author", self.id, host::cause_of(error))
    }
}

/// One hook call, with no file access.
pub struct WireSession<'a> {
    sandbox: &'a Sandbox,
    guest: Guest,
}

impl WireSession<'_> {
    pub fn decode(&mut self, payload: &[u8]) -> Result<Option<wire::Event>> {
        self.sandbox.accept(self.guest.decode(payload))
    }

    pub fn encode(&mut self, payload: &[u8], reply: &wire::Reply) -> Result<wire::Output> {
        self.sandbox.accept(self.guest.encode(payload, reply))
    }
}

pub fn imports_wasi(component: &Component) -> bool {
    component.component_type().imports(component.engine()).any(|(name, _)| name.starts_with("wasi:"))
}

fn access(manifest: &Manifest, roots: &Roots) -> FileAccess {
    FileAccess { grants: manifest.reads.clone(), roots: roots.clone() }
}

fn check_declared(run: &delegate::Invocation, manifest: &Manifest) -> Result<()> {
    ensure!(
        run.program == manifest.executable,
        "it asked to run `{}`, but declares `{}`",
        run.program,
        manifest.executable
    );
    for (name, _) in &run.variables {
        ensure!(manifest.variables.contains(name), "it set {name}, which is not under `variables` in its manifest");
    }
    for share in &run.shares {
        ensure!(
            manifest.shares.find(&share.at).is_some(),
            "it shared `{}`, which is not under `shares` in its manifest",
            share.at
        );
    }
    let files = run.files.iter().map(|file| &file.path);
    let links = run.shares.iter().flat_map(|share| &share.link);
    for path in files.chain(links) {
        ensure!(disk::is_plain_relative(path), "it placed a file outside the scratch directory");
    }
    Ok(())
}

#[cfg(all(test, feature = "full"))]
mod tests {
    use super::*;
    use crate::adapter::catalog;
    use std::path::Path;

    #[test]
    fn only_an_adapter_that_was_compiled_and_remembered_is_cached() {
        let scratch = tempfile::tempdir().unwrap();
        let state = State(scratch.path().into());
        let adapter = Adapter::find(&state, &catalog::ids(&state)[0]).unwrap();
        let compiled = Sandbox::load(&adapter, &state).unwrap();
        assert!(Sandbox::cached(&adapter, &state).is_none());

        compiled.remember(&state);
        let sandbox = Sandbox::cached(&adapter, &state).unwrap();
        let payload = adapter.manifest().unwrap().probe_payload("true", Path::new("/project"));
        let event = sandbox.wire().unwrap().decode(payload.as_bytes()).unwrap().unwrap();
        assert!(matches!(event.kind, wire::EventKind::BeforeCommand(command) if command.text == "true"));
    }

    #[test]
    fn an_adapter_that_imports_wasi_is_left_to_load() {
        let scratch = tempfile::tempdir().unwrap();
        let state = State(scratch.path().into());
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/adapters/misbehave.wasm");
        let adapter = Adapter::from_file(&file).unwrap();
        Sandbox::load(&adapter, &state).unwrap().remember(&state);
        assert!(Sandbox::load(&adapter, &state).unwrap().is_cached);
        assert!(Sandbox::cached(&adapter, &state).is_none());
    }
}
