//! What the interfaces share. `wit/adapter.wit` documents the fields of these and of the interfaces' own types.

use crate::support::{json, toml};
use std::fmt;

/// A place on the user's disk.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub root: String,
    pub path: String,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.root, self.path)
    }
}

/// Where a root lies on this machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    pub name: String,
    pub path: String,
}

/// A file inside some directory.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub path: String,
    pub content: Vec<u8>,
}

/// The syntax of a configuration file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Toml,
}

impl Format {
    /// A configuration file's content as JSON. An empty file is null.
    pub fn parse(self, text: &str) -> anyhow::Result<serde_json::Value> {
        match self {
            Format::Json => json::parse(text),
            Format::Toml => toml::parse(text),
        }
    }
}
