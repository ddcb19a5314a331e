//! Judgments of source code, given its path and text.

pub mod edits;
#[cfg(feature = "full")]
pub mod exports;
pub mod source;
mod table;
pub mod tags;
