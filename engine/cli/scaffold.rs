//! `ubp adapters new`: a working adapter, with its own copy of the SDK and the contract.

use crate::adapter::manifest::is_adapter_id;
use crate::support::{disk, text};
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use std::path::Path;

static PROJECT: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/new-adapter");
static SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/sdk");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/wit");

pub fn create(directory: &Path) -> Result<()> {
    let id = crate::markdown::slug(disk::file_name(directory));
    ensure!(is_adapter_id(&id), "the directory's name becomes the id; start it with a letter and use only ASCII");
    ensure!(disk::entries(directory).is_empty(), "{} is not empty; name a new directory", directory.display());
    for (source, place) in [(&PROJECT, ""), (&SDK, "sdk/adapters-wit"), (&WIT, "sdk/wit")] {
        for file in disk::embedded_files(source) {
            let name = file.path().to_string_lossy().replace("dot-", ".");
            let path = directory.join(place).join(name.trim_end_matches(".in"));
            let content =
                text::fill(&String::from_utf8_lossy(file.contents()), &[("id", &id), ("crate", &id.replace('-', "_"))]);
            std::fs::create_dir_all(path.parent().unwrap_or(directory))
                .and_then(|()| std::fs::write(&path, content))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}
