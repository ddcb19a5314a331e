//! `ubp init`: the files that a project starts with. Nothing that exists is overwritten.

use super::git::Git;
use super::goal::{self, Goal};
use super::{Project, markdown};
use crate::support::disk;
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use serde::Serialize;
use std::path::{Path, PathBuf};

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/template");
const EMPTY_DIRECTORIES: [&str; 6] =
    ["changes/active", "changes/archive", "changes/abandoned", "decisions", "evidence", "research"];
const MANIFESTS: [&str; 12] = [
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "CMakeLists.txt",
    "Makefile",
];

#[derive(Serialize)]
pub struct Initialized {
    #[serde(rename = "$schema")]
    schema: &'static str,
    pub project: PathBuf,
    template: &'static str,
    pub created: Vec<String>,
    pub preserved: Vec<String>,
    pub created_repository: bool,
    pub manifests: Vec<&'static str>,
}

pub fn template(path: &str) -> &'static str {
    TEMPLATE.get_file(path).and_then(|file| file.contents_utf8()).expect("the template is embedded")
}

/// The 16 files, relative to `.ultra/`.
pub fn skeleton() -> Vec<(String, &'static [u8])> {
    // Under its real name the ignore file would act on this repository.
    let name = |path: &Path| Some(disk::relative(path, Path::new(""))?.replace("gitignore", ".gitignore"));
    let files =
        disk::embedded_files(&TEMPLATE).into_iter().filter_map(|file| Some((name(file.path())?, file.contents())));
    let mut files: Vec<_> =
        files.chain(EMPTY_DIRECTORIES.map(|directory| (format!("{directory}/.gitkeep"), &b""[..]))).collect();
    files.sort();
    files
}

pub fn init(directory: &Path) -> Result<Initialized> {
    for path in [directory, &directory.join(".ultra")] {
        ensure!(
            !path.is_symlink() && !path.is_file(),
            "{} must be a real directory; replace it with one",
            path.display()
        );
    }
    let project = Project::open(directory)?;
    ensure!(!super::migrate::is_needed(&project), "this is a Claude-harness project; run `ubp migrate` instead");
    let (created, preserved) = create_skeleton(&project)?;
    let created_repository = Git::open(directory).is_none() && !project.exists(".git");
    if created_repository {
        gix::init(directory).with_context(|| format!("cannot create a Git repository in {}", directory.display()))?;
    }
    let manifests = MANIFESTS.into_iter().filter(|name| project.is_file(name)).collect();
    Ok(Initialized {
        schema: "ultra-init-result-v1",
        project: project.root,
        template: "built-in",
        created,
        preserved,
        created_repository,
        manifests,
    })
}

/// The files that were created, and those that were already there.
pub fn create_skeleton(project: &Project) -> Result<(Vec<String>, Vec<String>)> {
    project.make_directory(".ultra")?;
    let _lock = project.lock()?;
    let (mut created, mut preserved) = (vec![], vec![]);
    for (name, content) in skeleton() {
        let path = format!(".ultra/{name}");
        if project.create(&path, content)? {
            created.push(name)
        } else {
            preserved.push(name)
        }
        ensure!(project.is_file(&path), "{path} is not a file inside the project; move it away and run this again");
    }
    fill_brief(project)?;
    Ok((created, preserved))
}

/// An older north star held what the brief now does. That file stays as it is.
fn fill_brief(project: &Project) -> Result<()> {
    let Goal { north_star, mut brief } = Goal::read(project)?;
    let Some(line) = north_star.settled(&["One-line"]).filter(|_| brief.settled(&["One-line"]).is_none()) else {
        return Ok(());
    };
    brief = markdown::Document::new(brief.with_section("One-line", &line, &[]));
    if let Some(mut constraints) =
        north_star.settled(&["Hard Constraints"]).filter(|_| brief.settled(&["Explicit Inputs"]).is_none())
    {
        for id in markdown::ids(&constraints, "HC-") {
            constraints = constraints.replace(&format!("`{id}`: "), "").replace(&format!("{id}: "), "");
        }
        brief = markdown::Document::new(brief.with_section("Explicit Inputs", &constraints, &[]));
    }
    project.write(goal::BRIEF, brief.text)
}
