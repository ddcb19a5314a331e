//! A project's `.ultra/` files, and the exact work on them. Nothing here stores a workflow position.

pub mod change;
pub mod check;
pub mod context;
pub mod digest;
pub mod git;
pub mod goal;
pub mod init;
pub mod intent;
pub mod ledger;
pub mod markdown;
pub mod migrate;
pub mod progress;
pub mod report;
pub mod review;
mod root;
pub mod route;
pub mod source;
pub mod status;
pub mod task;
pub mod test_report;
pub mod trace;
pub mod trail;
pub mod verify;

pub use root::{Found, Project, stored_path};
