//! What keeps hooks fast: the built-in adapters' digests, and a binary that starts without a loader and touches few pages.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=assets");
    println!("cargo::rerun-if-env-changed=UBP_LINK_DYNAMICALLY");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    list_adapters(&out)?;
    if can_link_statically() {
        link_statically(&out)?;
        gather_hook_code(&out)?;
    }
    Ok(())
}

fn list_adapters(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut paths: Vec<_> = fs::read_dir("assets/adapters")?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    let mut table = String::new();
    for path in paths {
        let id = path.file_stem().ok_or("an adapter has no name")?;
        let digest: String = Sha256::digest(fs::read(&path)?).iter().map(|byte| format!("{byte:02x}")).collect();
        table +=
            &format!("({id:?}, {digest:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),");
    }
    Ok(fs::write(out.join("built_in.rs"), format!("&[{table}]"))?)
}

/// A native release build on a system with the static archives of glibc 2.34 or later, which has no `libpthread.so`.
fn can_link_statically() -> bool {
    let variable = |name| env::var(name).unwrap_or_default();
    let has = |library: &str| {
        let found = Command::new("cc").arg(format!("-print-file-name={library}")).output();
        found.is_ok_and(|found| found.stdout.starts_with(b"/"))
    };
    variable("PROFILE") == "release"
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("TARGET") == variable("HOST")
        && ["UBP_LINK_DYNAMICALLY", "RUSTC_LINKER"].iter().all(|name| variable(name).is_empty())
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        && ["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(has)
        && !has("libpthread.so")
}

/// Loading libraries and relocating this binary would be almost half of a hook's time. `crt-static` cannot be
/// set from a package, so linker scripts stand in for the shared libraries that rustc names.
fn link_statically(out: &Path) -> std::io::Result<()> {
    for (shared, archives) in [("c", "libc.a libgcc_eh.a libgcc.a"), ("m", "libm.a"), ("gcc_s", "libgcc_eh.a libgcc.a")]
    {
        fs::write(out.join(format!("lib{shared}.so")), format!("GROUP({archives})"))?;
    }
    for argument in [&format!("-L{}", out.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Scattered through the binary, a hook's functions would cost a third more time and twice the memory.
/// A linker that the user chose may not read the script.
fn gather_hook_code(out: &Path) -> Result<(), Box<dyn Error>> {
    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" && !env::var("CARGO_ENCODED_RUSTFLAGS")?.contains("link") {
        // Cargo keeps this path, and the checkout may move.
        let script = out.join("layout.ld");
        fs::write(&script, include_str!("engine/hook/layout.ld"))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}
