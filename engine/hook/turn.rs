//! One event in one project.

use crate::adapter::wire::Event;
use crate::store::Project;
use crate::support::environment::Environment;
use std::path::PathBuf;

pub struct Turn<'a> {
    pub host: &'a str,
    pub event: &'a Event,
    /// What the event's relative paths start from.
    pub directory: PathBuf,
    pub project: Project,
    pub environment: &'a Environment,
}
