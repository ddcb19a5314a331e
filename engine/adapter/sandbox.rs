//! Runs an adapter under limits. Built-in and added adapters take the same path.

use super::contract::{Adapter as Guest, AdapterPre};
use super::files::FileAccess;
use super::{Adapter, Manifest, Roots, cache, delegate, layout, wire};
use crate::support::{disk::MIB, environment::State, text};
use anyhow::{Context, Result, anyhow, ensure};
use wasmtime::component::{Component, HasSelf, Linker, ResourceTable};
use wasmtime::{Config, Engine, Store, StoreLimits, StoreLimitsBuilder, Strategy, Trap};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

/// Roughly one unit per instruction: about a second of work, and room for an interpreter.
const FUEL: u64 = 2_000_000_000;
const MEMORY_LIMIT: usize = 256 * MIB as usize;
/// The most that one call may hand back.
const OUTPUT_LIMIT: usize = 32 * MIB as usize;

/// Winch compiles several times sooner, and a hook runs too little code to gain from optimising.
/// It lacks some processors and wasm features, which Cranelift has.
const COMPILERS: [Strategy; 2] = [Strategy::Winch, Strategy::Cranelift];

pub struct Sandbox {
    id: String,
    digest: String,
    component: Component,
    is_cached: bool,
    linked: AdapterPre<Host>,
}

struct Host {
    files: FileAccess,
    limits: StoreLimits,
    /// Made on first use, with no directories, variables or network.
    wasi: Option<(WasiCtx, ResourceTable)>,
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (ctx, table) = self.wasi.get_or_insert_with(|| {
            let context = WasiCtx::builder().allow_tcp(false).allow_udp(false).build();
            (context, ResourceTable::new())
        });
        WasiCtxView { ctx, table }
    }
}

impl Sandbox {
    /// Loads the adapter from the cache, or compiles it. Nothing is written until [`Sandbox::remember`].
    pub fn load(adapter: &Adapter, state: &State) -> Result<Sandbox> {
        let load = || -> Result<Sandbox> {
            let cached =
                COMPILERS.iter().find_map(|&compiler| cache::load(state, &engine(compiler).ok()?, &adapter.digest));
            let is_cached = cached.is_some();
            let component = cached.map_or_else(|| compile(&adapter.wasm()?), Ok)?;
            let engine = component.engine().clone();
            let mut linker = Linker::new(&engine);
            Guest::add_to_linker::<Host, HasSelf<FileAccess>>(&mut linker, |host| &mut host.files)?;
            if component.component_type().imports(&engine).any(|(name, _)| name.starts_with("wasi:")) {
                link_wasi(&mut linker)?;
            }
            let linked = linker.instantiate_pre(&component).and_then(AdapterPre::new);
            let linked = linked.map_err(|error| {
                anyhow!("it does not fit wit/adapter.wit ({error:#}); rebuild it against that file")
            })?;
            Ok(Sandbox { id: adapter.id.clone(), digest: adapter.digest.clone(), component, is_cached, linked })
        };
        load().with_context(|| format!("the adapter `{}` cannot be loaded", adapter.id))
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
        self.start(access(manifest, roots))?
            .call(|guest, store| guest.ubp_adapter_layout().call_plan(store, target, skills))
    }

    pub fn inspect(&self, manifest: &Manifest, roots: &Roots, target: &layout::Target) -> Result<Vec<layout::Finding>> {
        self.start(access(manifest, roots))?.call(|guest, store| guest.ubp_adapter_layout().call_inspect(store, target))
    }

    pub fn command(&self, manifest: &Manifest, roots: &Roots, job: &delegate::Job) -> Result<delegate::Invocation> {
        let run = self
            .start(access(manifest, roots))?
            .call(|guest, store| guest.ubp_adapter_delegate().call_command(store, job))?;
        let check = || {
            ensure!(
                run.program == manifest.executable,
                "it asked to run `{}`, but declares `{}`",
                run.program,
                manifest.executable
            );
            for (name, _) in &run.variables {
                ensure!(
                    manifest.variables.contains(name),
                    "it set {name}, which is not under `variables` in its manifest"
                );
            }
            for share in &run.shares {
                ensure!(
                    manifest.shares.find(&share.at).is_some(),
                    "it shared `{}`, which is not under `shares` in its manifest",
                    share.at
                );
            }
            let mut paths =
                run.files.iter().map(|file| &file.path).chain(run.shares.iter().flat_map(|share| &share.link));
            ensure!(
                paths.all(|path| crate::support::disk::is_plain_relative(path)),
                "it placed a file outside the scratch directory"
            );
            Ok(())
        };
        check().with_context(|| format!("the adapter `{}` was refused", self.id))?;
        Ok(run)
    }

    /// The inner error is the host's failure; the outer one is the adapter's.
    pub fn parse(&self, ending: &delegate::Ending) -> Result<Result<String, String>> {
        self.start(FileAccess::default())?
            .call(|guest, store| guest.ubp_adapter_delegate().call_parse(store, ending).map(Ok))
    }

    pub fn wire(&self) -> Result<WireSession<'_>> {
        self.start(FileAccess::default()).map(WireSession)
    }

    fn start(&self, files: FileAccess) -> Result<Instance<'_>> {
        let limits = StoreLimitsBuilder::new()
            .memory_size(MEMORY_LIMIT)
            .memories(2)
            .table_elements(1 << 20)
            .instances(256)
            .tables(256);
        let host = Host { files, limits: limits.trap_on_grow_failure(true).build(), wasi: None };
        let mut store = Store::new(self.linked.engine(), host);
        store.limiter(|host| &mut host.limits);
        store.set_fuel(FUEL)?;
        store.set_hostcall_fuel(OUTPUT_LIMIT);
        let guest = self.linked.instantiate(&mut store).map_err(|error| self.stopped(error))?;
        Ok(Instance { sandbox: self, store, guest })
    }

    fn stopped(&self, error: wasmtime::Error) -> anyhow::Error {
        let detail = error.root_cause().to_string();
        let cause = match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => "it ran too long".into(),
            Some(trap) => format!("it crashed ({trap})"),
            None if detail.contains("growing memory") => format!("it used over {} MiB of memory", MEMORY_LIMIT >> 20),
            None if detail.contains("too much data") => format!("its answer is over {} MiB", OUTPUT_LIMIT >> 20),
            None => detail,
        };
        anyhow!("the adapter `{}` was stopped: {cause}. Report this to its author", self.id)
    }
}

struct Instance<'a> {
    sandbox: &'a Sandbox,
    store: Store<Host>,
    guest: Guest,
}

impl Instance<'_> {
    fn call<T>(
        &mut self,
        call: impl FnOnce(&Guest, &mut Store<Host>) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<T> {
        let answer = call(&self.guest, &mut self.store).map_err(|error| self.sandbox.stopped(error))?;
        answer.map_err(|message| anyhow!("the adapter `{}` says: {}", self.sandbox.id, text::clip(&message, 2000)))
    }
}

/// One hook call, with no file access.
pub struct WireSession<'a>(Instance<'a>);

impl WireSession<'_> {
    pub fn decode(&mut self, payload: &[u8]) -> Result<Option<wire::Event>> {
        self.0.call(|guest, store| guest.ubp_adapter_wire().call_decode(store, payload))
    }

    pub fn encode(&mut self, payload: &[u8], reply: &wire::Reply) -> Result<wire::Output> {
        self.0.call(|guest, store| guest.ubp_adapter_wire().call_encode(store, payload, reply))
    }
}

fn access(manifest: &Manifest, roots: &Roots) -> FileAccess {
    FileAccess { grants: manifest.reads.clone(), roots: roots.clone() }
}

fn engine(compiler: Strategy) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.strategy(compiler).consume_fuel(true);
    // The default reserves over 4 GiB of addresses, which fails under `ulimit -v`.
    config.memory_reservation(MEMORY_LIMIT as u64).memory_guard_size(1 << 16).memory_may_move(false);
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(cfg!(windows));
    Engine::new(&config)
}

fn compile(wasm: &[u8]) -> Result<Component> {
    let with = |compiler| Component::from_binary(&engine(compiler)?, wasm);
    Ok(with(COMPILERS[0]).or_else(|_| with(COMPILERS[1]))?)
}

/// Links WASI so that components of any toolchain load. Sleeping burns no fuel, so waiting is a trap.
fn link_wasi(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    let mut clock = linker.instance("wasi:clocks/monotonic-clock@0.2.12")?;
    for name in ["subscribe-duration", "subscribe-instant"] {
        clock.func_new(name, |_, _, _, _| Err(wasmtime::format_err!("it tried to sleep")))?;
    }
    Ok(())
}
