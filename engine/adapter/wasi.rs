//! An empty WASI, so that components of any toolchain load.

use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

/// Made on first use, with no directories, variables or network.
#[derive(Default)]
pub struct Context(Option<(WasiCtx, ResourceTable)>);

impl Context {
    pub fn view(&mut self) -> WasiCtxView<'_> {
        let (ctx, table) = self.0.get_or_insert_with(|| {
            let context = WasiCtx::builder().allow_tcp(false).allow_udp(false).build();
            (context, ResourceTable::new())
        });
        WasiCtxView { ctx, table }
    }
}

/// Sleeping burns no fuel, so waiting is a trap.
pub fn link<T: WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    let mut clock = linker.instance("wasi:clocks/monotonic-clock@0.2.12")?;
    for name in ["subscribe-duration", "subscribe-instant"] {
        clock.func_new(name, |_, _, _, _| Err(wasmtime::format_err!("it tried to sleep")))?;
    }
    Ok(())
}
