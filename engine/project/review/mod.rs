//! `ubp review`: freezes what is reviewed, and computes the verdict so that no finding can be dropped.

pub mod packet;
pub mod summary;

use super::Project;
use anyhow::{Context, Result};

const DIRECTORY: &str = ".ultra/reviews";
const PACKET: &str = "WORKER-PACKET.json";
pub const LENSES: [&str; 6] =
    ["review-spec", "review-code", "review-tests", "review-errors", "review-design", "review-comments"];
const AXES: [&str; 2] = ["spec_fidelity", "engineering_standards"];

fn axis(lens: &str) -> &'static str {
    AXES[usize::from(lens != LENSES[0])]
}

/// The directory of the named session, or of the newest.
pub fn session_directory(project: &Project, name: Option<&str>) -> Result<String> {
    let mut sessions: Vec<String> =
        project.list(DIRECTORY).iter().map(|session| format!("{DIRECTORY}/{session}")).collect();
    sessions.retain(|directory| project.is_file(&format!("{directory}/{PACKET}")));
    let last_part = |path: &str| path.trim_end_matches('/').rsplit('/').next().map(str::to_owned);
    sessions.retain(|directory| name.is_none_or(|name| last_part(name) == last_part(directory)));
    let created = |directory: &String| {
        project.root.join(directory).join(PACKET).metadata().and_then(|metadata| metadata.modified()).ok()
    };
    sessions
        .into_iter()
        .max_by_key(created)
        .context("there is no such review session; start one with `ubp review start`")
}
