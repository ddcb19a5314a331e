//! The flag-only form, such as `ubp --claude --local`, as a translation to the subcommands.

use crate::support::BUILD;
use anyhow::{Result, ensure};
use std::ffi::OsString;

pub fn translate(arguments: &[OsString]) -> Result<Vec<OsString>> {
    let has = |names: &[&str]| arguments.iter().skip(1).any(|word| names.iter().any(|name| word == name));
    let first = arguments.iter().skip(1).find(|word| *word != "--json");
    if first.is_none_or(|word| !word.as_encoded_bytes().starts_with(b"-")) {
        return Ok(arguments.to_vec());
    }
    if has(&["--version", "-v", "-V"]) {
        return Ok(vec!["ubp".into(), "--version".into()]);
    }
    if has(&["--help", "-h"]) {
        return Ok(vec!["ubp".into(), "--help".into()]);
    }
    // `doctor` tells the two binaries apart by this flag, which must not install an adapter called `build`.
    ensure!(arguments[1..] != ["--build"], "only ubp-hook answers --build; this is the full program of build {BUILD}");
    let doctor = has(&["-d", "--doctor"]);
    let uninstall = has(&["-u", "--uninstall"]);
    ensure!(!(doctor && uninstall), "--doctor and --uninstall exclude each other; give one");
    ensure!(doctor || !has(&["--json"]), "in this form --json needs --doctor");
    let lacks_value = |pair: &[OsString]| {
        (pair[0] == "-c" || pair[0] == "--config-dir") && pair[1].as_encoded_bytes().starts_with(b"-")
    };
    ensure!(
        !arguments.windows(2).any(lacks_value),
        "--config-dir needs a directory; write ./-name for one that starts with a dash"
    );
    let subcommand = if doctor {
        "doctor"
    } else if uninstall {
        "uninstall"
    } else {
        "install"
    };
    let mut translated: Vec<OsString> = vec!["ubp".into(), subcommand.into()];
    let mut names_host = has(&["--all"]);
    for word in &arguments[1..] {
        let text = word.to_string_lossy();
        if matches!(&*text, "-d" | "--doctor" | "-u" | "--uninstall") {
            continue;
        }
        let is_known = ["--all", "--global", "--local", "--json", "--dry-run", "--config-dir"]
            .contains(&text.split('=').next().unwrap_or_default());
        match text.strip_prefix("--") {
            Some(id) if !is_known => {
                translated.push(format!("--host={id}").into());
                names_host = true;
            }
            _ => translated.push(word.clone()),
        }
    }
    ensure!(names_host, "name a host with --<id> or --all, or see `ubp --help` for the subcommands");
    if !has(&["-g", "--global", "-l", "--local"]) {
        translated.push("--local".into());
    }
    Ok(translated)
}
