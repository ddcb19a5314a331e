//! Plumbing that every other part uses.

pub mod disk;
pub mod environment;
pub mod json;
pub mod json_edit;
pub mod process;
pub mod secrets;
pub mod text;
pub mod toml;

/// Tells whether a small hook binary was built from the same sources as this program.
pub const BUILD: &str = "dev";
