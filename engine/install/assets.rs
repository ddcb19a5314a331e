//! The skills, in the neutral form that adapters receive.

use crate::adapter::File;
use crate::adapter::layout::{Role, Skill};
use crate::support::{disk, text};
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::Deserialize;

static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/skills");

#[derive(Deserialize)]
struct Frontmatter {
    name: String,
    description: String,
    role: Role,
}

/// `program` is the shell word that runs `ubp` when it is not on `PATH`.
pub fn skills(program: &str) -> Result<Vec<Skill>> {
    let mut skills = SKILLS.dirs().map(|directory| skill(directory, program)).collect::<Result<Vec<_>>>()?;
    skills.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(skills)
}

fn skill(directory: &Dir, program: &str) -> Result<Skill> {
    let fill = |file: &include_dir::File| text::fill(&String::from_utf8_lossy(file.contents()), &[("ubp", program)]);
    let broken = || format!("the built-in skill {} is malformed", directory.path().display());
    let page_path = directory.path().join("SKILL.md");
    let page = fill(directory.get_file(&page_path).with_context(broken)?);
    let (header, body) = page.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")).with_context(broken)?;
    let Frontmatter { name, description, role } = serde_saphyr::from_str(header).with_context(broken)?;
    let references = disk::embedded_files(directory).into_iter().filter(|file| file.path() != page_path);
    let references = references.filter_map(|file| {
        Some(File { path: disk::relative(file.path(), directory.path())?, content: fill(file).into_bytes() })
    });
    Ok(Skill { name, description, role, body: body.into(), references: references.collect() })
}
