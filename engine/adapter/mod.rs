//! Host adapters: finding them, and running them in a sandbox.

mod cache;
pub mod catalog;
mod files;
pub mod manifest;
pub mod roots;
mod sandbox;

pub use catalog::Adapter;
pub use contract::exports::ubp::adapter::{delegate, layout, wire};
pub use contract::ubp::adapter::types::{File, Format, Location, Root};
pub use manifest::Manifest;
pub use roots::Roots;
pub use sandbox::Sandbox;

mod contract {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "adapter",
        imports: { default: trappable },
        additional_derives: [Clone, PartialEq, serde::Serialize, serde::Deserialize],
    });
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.root, self.path)
    }
}

/// A configuration file's content as JSON. An empty file is null.
pub fn parse_config(text: &str, format: Format) -> anyhow::Result<serde_json::Value> {
    match format {
        Format::Json => crate::support::json::parse(text),
        Format::Toml => crate::support::toml::parse(text),
    }
}
