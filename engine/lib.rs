//! The `ubp` engine. It knows the workflow and no host; see `docs/architecture.md`.
//!
//! This library exists for the binary and its tests, and is not a stable interface.

pub mod adapter;
pub mod cli;
pub mod delegate;
pub mod guard;
pub mod hook;
pub mod install;
pub mod project;
pub mod support;
