//! The guard's settings. A project can only tighten it; only the user can relax it.

use super::class::Class;
use crate::store::Project;
use crate::store::paths::GUARD_SETTINGS;
use crate::support::{disk, environment::State, toml};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Names or globs.
    pub protected_branches: Vec<String>,
    /// Patterns in the language of the built-in tables.
    pub deny: Vec<String>,
    pub advise: Vec<String>,
    relax: Vec<Class>,
}

impl Settings {
    /// Both files together, and what is wrong with either.
    pub fn load(project: Option<&Project>, state: &State) -> (Settings, Vec<String>) {
        let mut problems = vec![];
        let mut or_default =
            |result: Result<Settings>| result.map_err(|error| problems.push(format!("{error:#}"))).unwrap_or_default();
        let path = state.settings();
        let mut settings =
            or_default(disk::read_text(&path).and_then(|text| parse(text).with_context(|| path.display().to_string())));
        if let Some(project) = project {
            let added = or_default(Settings::read(project));
            if let Err(error) = added.check_tightens() {
                problems.push(error.to_string());
            }
            settings.protected_branches.extend(added.protected_branches);
            settings.deny.extend(added.deny);
            settings.advise.extend(added.advise);
        }
        (settings, problems)
    }

    pub fn check(project: &Project) -> Result<()> {
        Settings::read(project)?.check_tightens()
    }

    fn read(project: &Project) -> Result<Settings> {
        parse(project.text(GUARD_SETTINGS)?).context(GUARD_SETTINGS)
    }

    fn check_tightens(&self) -> Result<()> {
        ensure!(
            self.relax.is_empty(),
            "{GUARD_SETTINGS}: `relax` is ignored in a project; only the user's own guard.toml can relax a class"
        );
        Ok(())
    }

    pub fn relaxes(&self, class: Class) -> bool {
        self.relax.contains(&class)
    }
}

fn parse(text: Option<String>) -> Result<Settings> {
    text.map_or_else(|| Ok(Settings::default()), |text| toml::parse(&text))
}
