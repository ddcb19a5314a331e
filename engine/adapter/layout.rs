//! Where a host wants skills and hooks.

use super::types::{File, Format, Location, Root};
use serde::{Deserialize, Serialize, Serializer};
use std::fmt;

/// Whom an install serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    Local,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Scope::Global => "global",
            Scope::Local => "local",
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Scope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Who starts a skill.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Owner,
    Model,
    Router,
}

pub struct Skill {
    pub name: String,
    pub description: String,
    pub role: Role,
    pub body: String,
    pub references: Vec<File>,
}

/// One command for every hook event, in two equivalent forms.
pub struct HookCommand {
    pub program: String,
    pub arguments: Vec<String>,
    pub shell: String,
}

/// One install.
pub struct Target {
    pub plugin: String,
    pub version: String,
    pub description: String,
    pub scope: Scope,
    pub hook: HookCommand,
    pub roots: Vec<Root>,
    pub options: Vec<String>,
}

/// A directory that the install owns.
#[derive(PartialEq)]
pub struct Tree {
    pub at: Location,
    pub files: Vec<File>,
}

/// A file that the install owns, in a directory shared with others.
#[derive(Clone, PartialEq)]
pub struct OwnedFile {
    pub at: Location,
    pub content: Vec<u8>,
}

/// Picks an array element by one of its strings.
#[derive(Clone, PartialEq)]
pub struct FieldMatch {
    pub pointer: String,
    pub equals: String,
}

#[derive(Clone, PartialEq)]
pub enum Selector {
    Member(String),
    Element(FieldMatch),
}

/// One entry of a file that is shared with the user.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub file: Location,
    pub format: Format,
    pub parent: Vec<String>,
    pub selector: Selector,
}

/// An entry to add or bring up to date.
#[derive(PartialEq)]
pub struct Edit {
    pub entry: Entry,
    pub value: String,
    pub seed: Option<String>,
    pub placeholder: Option<String>,
}

#[derive(PartialEq)]
pub struct InstallPlan {
    pub trees: Vec<Tree>,
    pub files: Vec<OwnedFile>,
    pub edits: Vec<Edit>,
    pub earlier_paths: Vec<Location>,
    pub earlier_entries: Vec<Entry>,
    pub steps: Vec<String>,
    pub invoke: String,
}

/// Something in the host's settings that keeps the install from working.
pub struct Finding {
    pub code: String,
    pub message: String,
    pub fix: String,
}
