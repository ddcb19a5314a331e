//! A Change is one directory, which its state names. A checkout works on one of the active ones.

use super::paths::{CHANGES, RUNTIME};
use super::project::Project;
use crate::support::text;
use anyhow::{Context, Result, bail};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Active,
    Archive,
    Abandoned,
}

impl State {
    pub const ALL: [State; 3] = [State::Active, State::Archive, State::Abandoned];

    pub fn name(self) -> &'static str {
        match self {
            State::Active => "active",
            State::Archive => "archive",
            State::Abandoned => "abandoned",
        }
    }

    /// Where the Changes in this state lie.
    pub fn directory(self) -> String {
        format!("{CHANGES}/{}", self.name())
    }
}

#[derive(Clone, PartialEq)]
pub struct Change {
    pub id: String,
    pub state: State,
}

impl Change {
    pub fn directory(&self) -> String {
        format!("{}/{}", self.state.directory(), self.id)
    }

    pub fn intent_path(&self) -> String {
        self.file("intent.md")
    }

    pub fn delivery_path(&self) -> String {
        self.file("delivery.md")
    }

    pub(super) fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.directory())
    }

    /// This Change as it would be in each state.
    pub fn in_every_state(&self) -> [Change; 3] {
        State::ALL.map(|state| Change { id: self.id.clone(), state })
    }

    /// The Change in whose directory `path` lies, and the path from there.
    pub fn holding(path: &str) -> Option<(Change, &str)> {
        let (state, rest) = path.strip_prefix(CHANGES)?.strip_prefix('/')?.split_once('/')?;
        let (id, inside) = rest.split_once('/')?;
        let state = State::ALL.into_iter().find(|known| known.name() == state)?;
        Some((Change { id: id.into(), state }, inside))
    }

    /// A path in this Change's directory as it is now, since ending or renaming a Change moves its files and rewrites none.
    pub(super) fn relocated(&self, path: &str) -> String {
        match Change::holding(path) {
            Some((then, inside)) if then.id == self.id || inside.starts_with("contexts/") => self.file(inside),
            _ => path.into(),
        }
    }

    pub fn in_state(project: &Project, state: State) -> Vec<Change> {
        let changes = project.list(&state.directory()).into_iter().map(|id| Change { id, state });
        changes.filter(|change| project.is_file(&change.intent_path())).collect()
    }

    pub fn all(project: &Project) -> Vec<Change> {
        State::ALL.into_iter().flat_map(|state| Change::in_state(project, state)).collect()
    }

    /// The Change with this id, in any state.
    pub fn find(project: &Project, id: &str) -> Result<Option<Change>> {
        text::check_identifier(id)?;
        let mut found = Vec::from(Change { id: id.into(), state: State::Active }.in_every_state());
        found.retain(|change| project.is_file(&change.intent_path()));
        if found.len() > 1 {
            let paths: Vec<String> = found.iter().map(Change::intent_path).collect();
            bail!("the Change `{id}` exists more than once ({}); rename or remove one", paths.join(", "));
        }
        Ok(found.pop())
    }

    pub fn require(project: &Project, id: &str) -> Result<Change> {
        Change::find(project, id)?.with_context(|| format!("there is no Change `{id}`; `ubp change list` names them"))
    }

    /// Of the `active` Changes, the only one or the chosen one.
    pub fn chosen_among<'a>(project: &Project, active: &'a [Change]) -> Option<&'a Change> {
        if let [only] = active {
            return Some(only);
        }
        let chosen = project.text(&choice_path()).ok()??;
        active.iter().find(|change| change.id == chosen.trim())
    }

    /// The Change that this checkout works on; none if none is active, and an error if there is no telling which.
    pub fn chosen(project: &Project) -> Result<Option<Change>> {
        let active = Change::in_state(project, State::Active);
        match Change::chosen_among(project, &active) {
            Some(change) => Change::find(project, &change.id).with_context(|| State::Active.directory()),
            None if active.is_empty() => Ok(None),
            None => {
                let ids: Vec<&String> = active.iter().map(|change| &change.id).collect();
                bail!(
                    "several Changes are active ({}); choose one with `ubp change switch ID`",
                    text::some_of(&ids, 10)
                )
            }
        }
    }

    pub fn choose(&self, project: &Project) -> Result<()> {
        project.write(&choice_path(), format!("{}\n", self.id))
    }

    /// Moves the directory, and with it everything that the Change holds.
    pub fn end(&self, project: &Project, state: State) -> Result<Change> {
        let ended = Change { id: self.id.clone(), state };
        project.rename(&self.directory(), &ended.directory())?;
        Ok(ended)
    }
}

/// Git ignores it, so that each checkout has its own.
fn choice_path() -> String {
    format!("{RUNTIME}/change")
}
