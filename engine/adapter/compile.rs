//! Loading any adapter, which may take the compiler and WASI.

use super::catalog::Adapter;
use super::sandbox::{Sandbox, imports_wasi};
use super::{cache, host, wasi};
use crate::support::environment::State;
use anyhow::{Context, Result};
use wasmtime::component::{Component, Linker};

impl Sandbox {
    /// Loads the adapter from the cache, or compiles it. Nothing is written until [`Sandbox::remember`].
    pub fn load(adapter: &Adapter, state: &State) -> Result<Sandbox> {
        load(adapter, state).with_context(|| format!("the adapter `{}` cannot be loaded", adapter.id))
    }
}

fn load(adapter: &Adapter, state: &State) -> Result<Sandbox> {
    let engine = host::engine()?;
    let cached = cache::load(state, &engine, &adapter.digest);
    let is_cached = cached.is_some();
    let component = match cached {
        Some(component) => component,
        None => Component::from_binary(&engine, &adapter.wasm()?)?,
    };
    let mut linker = Linker::new(&engine);
    if imports_wasi(&component) {
        wasi::link(&mut linker)?;
    }
    Sandbox::link(adapter, component, linker, is_cached)
}
