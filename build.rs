//! What would be too slow to work out in a hook: the built-in adapters' digests, and the identity of the sources.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs};

const SOURCES: [&str; 4] = ["Cargo.lock", "assets", "engine", "wit"];

fn main() -> Result<(), Box<dyn Error>> {
    list_adapters(&PathBuf::from(env::var("OUT_DIR")?))?;
    identify_sources()
}

fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn list_adapters(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut paths: Vec<_> = fs::read_dir("assets/adapters")?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    let mut table = String::new();
    for path in paths {
        let id = path.file_stem().ok_or("an adapter has no name")?;
        let digest = hex(&Sha256::digest(fs::read(&path)?));
        table +=
            &format!("({id:?}, {digest:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),");
    }
    Ok(fs::write(out.join("built_in.rs"), format!("&[{table}]"))?)
}

/// An install takes the small hook binary only if it was built from the same sources as the full one.
fn identify_sources() -> Result<(), Box<dyn Error>> {
    let mut hasher = Sha256::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(fs::read(entry.path())?);
            }
        }
    }
    println!("cargo::rustc-env=UBP_BUILD={}", &hex(&hasher.finalize())[..32]);
    Ok(())
}
