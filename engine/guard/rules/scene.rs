//! What a command is judged against.

use crate::guard::settings::Settings;
use crate::support::environment::Environment;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub struct Scene<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub environment: &'a Environment,
    /// The guard's own files, worked out once.
    pub(super) guarded: OnceCell<Vec<PathBuf>>,
}

impl<'a> Scene<'a> {
    pub fn new(root: &'a Path, settings: &'a Settings, environment: &'a Environment) -> Scene<'a> {
        Scene { root, settings, environment, guarded: Default::default() }
    }
}
