//! The commands on a project. Each is given its focus, and nothing here stores a workflow position.

pub mod change;
#[cfg(feature = "full")]
pub mod check;
pub mod content;
pub mod digest;
pub mod findings;
pub mod focus;
#[cfg(feature = "full")]
pub mod gate;
mod graph;
pub mod init;
pub mod migrate;
pub mod packages;
pub mod promise;
mod proposals;
pub mod readiness;
#[cfg(feature = "full")]
pub mod report;
pub mod review;
pub mod route;
pub mod schedule;
pub mod status;
pub mod task;
pub mod trace;
pub mod verify;
mod work;
