//! The log of hook failures. A hook never breaks its host, so this is how `doctor` learns of them.

use crate::support::{disk, environment::State, secrets, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::io::Write;

const SIZE_LIMIT: u64 = 256 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub time: String,
    pub host: String,
    pub message: String,
}

pub fn log(state: &State, host: &str, error: &anyhow::Error) {
    let append = || -> Result<()> {
        let (path, message) = (state.failure_log(), text::clip(&secrets::mask(&format!("{error:#}")), 500));
        std::fs::create_dir_all(state.cache())?;
        if path.metadata().is_ok_and(|metadata| metadata.len() > SIZE_LIMIT) {
            disk::remove(&path)?;
        }
        let line = serde_json::to_string(&Failure { time: text::now(), host: host.into(), message })? + "\n";
        Ok(std::fs::File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())?)
    };
    // There is nowhere left to report a failure to log.
    let _ = append();
}

fn all(state: &State) -> Vec<Failure> {
    let content = disk::read_text(&state.failure_log()).ok().flatten().unwrap_or_default();
    content.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

pub fn read(state: &State, host: &str) -> Vec<Failure> {
    all(state).into_iter().filter(|failure| failure.host == host).collect()
}

pub fn clear(state: &State, host: &str) -> Result<()> {
    let (cleared, kept): (Vec<_>, Vec<_>) = all(state).into_iter().partition(|failure| failure.host == host);
    if cleared.is_empty() {
        return Ok(());
    }
    let lines = kept.iter().map(|failure| Ok(serde_json::to_string(failure)? + "\n")).collect::<Result<String>>()?;
    disk::write_atomic(&state.failure_log(), lines.as_bytes())
}
