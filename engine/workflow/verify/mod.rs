//! `ubp verify`: runs acceptance commands, and judges criteria from what really happened.

pub mod audit;
pub mod command;
pub mod execute;
pub mod prove;
pub mod run;
mod script;
pub mod subject;
mod tally;
pub mod verdict;
