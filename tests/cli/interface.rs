//! What every command has in common, and the generated reference.

use crate::support::*;
use std::process::Stdio;

fn reference(world: &World, path: &[&str], page: &mut String) {
    let help = world.ubp(&[path, &["-h"]].concat()).ok().stdout;
    let trimmed: Vec<&str> = help.lines().map(str::trim_end).collect();
    *page += &format!(
        "\n{} `{}`\n\n```text\n{}\n```\n",
        "#".repeat(path.len().max(1) + 1),
        [&["ubp"], path].concat().join(" "),
        trimmed.join("\n")
    );
    for name in subcommands(&help) {
        reference(world, &[path, &[name]].concat(), page);
    }
}

#[test]
fn the_command_reference_matches_the_help() {
    let mut page =
        "# Commands\n\nGenerated from the program's help by `UPDATE_DOCS=1 cargo test command_reference`.\n".to_owned();
    reference(&World::new(), &[], &mut page);
    let path = repository_file("docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test command_reference`");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let world = World::new();
    for arguments in [&["completions", "bash"][..], &["adapters", "list"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = world.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{arguments:?}");
    }
}

#[test]
fn bad_usage_exits_1_and_piped_output_has_no_escape_codes() {
    let world = World::with_project();
    assert!(!world.ubp(&["task", "frob"]).fails(&["frob", "--help"]).stderr.contains('\u{1b}'));
    world.replace(CONTEXT, NOTE, "\u{1b}[2J");
    assert!(!world.ubp(&["status"]).ok().stdout.contains('\u{1b}'));
}

#[test]
fn completions_are_written_for_the_named_shell() {
    assert!(World::new().ubp(&["completions", "zsh"]).ok().stdout.starts_with("#compdef ubp"));
}
