//! Lists the built-in adapters with their digests, so that no hook has to hash one.

use sha2::{Digest, Sha256};
use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=assets");
    let mut paths: Vec<_> = fs::read_dir("assets/adapters")?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    let mut table = String::new();
    for path in paths {
        let id = path.file_stem().ok_or("an adapter has no name")?;
        let digest: String = Sha256::digest(fs::read(&path)?).iter().map(|byte| format!("{byte:02x}")).collect();
        table += &format!("({id:?}, {digest:?}, include_bytes!({:?})),", std::path::absolute(&path)?);
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in.rs"), format!("&[{table}]"))?)
}
