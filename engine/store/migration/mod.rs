//! Moving earlier layouts into Changes' own directories. Each is planned before anything is touched, loses no byte,
//! and can be repeated after a kill.

mod harness;
mod harness_row;
mod shared_ledger;
mod steps;

pub use harness::{CHANGE as HARNESS_CHANGE, plan as from_harness};
pub use shared_ledger::plan as from_shared_ledger;
