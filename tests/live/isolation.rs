//! What `tests/live/run` must have set up before any host may start.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// A variable that `tests/live/run` sets.
pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run tests/live/run"))
}

/// The directory for homes and projects. Panics if any network but loopback is up.
pub fn scratch_space() -> PathBuf {
    assert_eq!(interfaces_up(), ["lo"], "refusing to start a host with any network but loopback: run tests/live/run");
    PathBuf::from(setting("UBP_LIVE_SCRATCH"))
}

/// Asks `ip`, since `/sys` describes the network namespace that mounted it, which is not ours.
fn interfaces_up() -> Vec<String> {
    let output = Command::new("ip")
        .args(["-brief", "link", "show", "up"])
        .output()
        .expect("`ip` is needed to check the network");
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .map(str::to_owned)
        .collect()
}
