//! The flag-only form, such as `ubp --claude --local`, as a translation to the subcommands.

use anyhow::{Result, ensure};
use std::ffi::OsString;

pub fn translate(arguments: &[OsString]) -> Result<Vec<OsString>> {
    let has = |names: &[&str]| arguments.iter().skip(1).any(|word| names.iter().any(|name| word == name));
    let first = arguments.iter().skip(1).find(|word| *word != "--json");
    if first.is_none_or(|word| !word.as_encoded_bytes().starts_with(b"-")) {
        return Ok(arguments.to_vec());
    }
    if let Some(flag) = [["--version", "-v", "-V"], ["--help", "-h", "-h"]].iter().find(|names| has(&names[..])) {
        return Ok(vec!["ubp".into(), flag[0].into()]);
    }
    let (doctor, uninstall) = (has(&["-d", "--doctor"]), has(&["-u", "--uninstall"]));
    ensure!(!(doctor && uninstall), "--doctor and --uninstall exclude each other; give one");
    ensure!(doctor || !has(&["--json"]), "in this form --json needs --doctor");
    let lacks_value = |pair: &[OsString]| {
        (pair[0] == "-c" || pair[0] == "--config-dir") && pair[1].as_encoded_bytes().starts_with(b"-")
    };
    ensure!(
        !arguments.windows(2).any(lacks_value),
        "--config-dir needs a directory; write ./-name for one that starts with a dash"
    );
    let mut translated: Vec<OsString> = vec![
        "ubp".into(),
        if doctor {
            "doctor"
        } else if uninstall {
            "uninstall"
        } else {
            "install"
        }
        .into(),
    ];
    let mut names_host = has(&["--all"]);
    for word in &arguments[1..] {
        let text = word.to_string_lossy();
        let is_known = ["--all", "--global", "--local", "--json", "--dry-run", "--config-dir"]
            .contains(&text.split('=').next().unwrap_or_default());
        match text.strip_prefix("--") {
            _ if matches!(&*text, "-d" | "--doctor" | "-u" | "--uninstall") => {}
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
