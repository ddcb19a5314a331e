//! The `ubp` engine. It knows the workflow and no host; see `docs/architecture.md`.
//!
//! This library exists for the binary, and is not a stable interface.

mod adapter;
pub mod cli;
mod delegate;
mod guard;
mod hook;
mod install;
mod project;
mod support;
