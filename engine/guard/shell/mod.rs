//! Turns a command line into the simple commands that would really run.

mod call;
mod expand;
pub mod heredoc;
mod inline;
mod programs;
mod state;
mod syntax;
mod variables;
mod walk;
mod word;
mod wrappers;

pub use call::{Call, Script};
pub use variables::is_name_letter;
pub use walk::calls;
pub use word::{SCRATCH, Word};
