//! The real hosts, with `ubp` installed, against a scripted model on loopback.
//!
//! `tests/live/run [FILTER]` installs the hosts and runs these tests in isolation. A test plays the
//! model, turn by turn, and judges only the requests it gets, the files and Git. When it fails, its
//! home, project, logs and `requests.jsonl` stay in `target/live-scratch`.

mod cases;
mod files;
mod findings;
mod hosts;
mod isolation;
mod machine;
mod model;
mod process;
mod project;
mod session;
