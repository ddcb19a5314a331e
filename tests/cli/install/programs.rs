//! Which programs the state gets, with a shell script in the place of the small hook binary.

use super::setup::*;
use crate::support::*;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

const INSTALL: &str = "install --host claude";

/// The full program fails on `--build`, and names its build last in the message.
fn this_build(world: &World) -> String {
    let ran = world.ubp(&["--build"]).fails(&["only ubp-hook"]);
    ran.stderr.split_whitespace().last().unwrap().into()
}

/// An unpacked release: the program under test, and beside it a `ubp-hook` that reports `build`.
fn release(world: &World, build: &str) -> PathBuf {
    let directory = world.root.join("release");
    let script = format!(
        "#!/bin/sh\nif [ \"$1\" = --build ]; then echo {build}; exit; fi\nexec \"${{0%/*}}/ubp-full\" \"$@\"\n"
    );
    set_mode(&world.write(directory.join("ubp-hook"), script), 0o755);
    let program = directory.join("ubp");
    if !program.exists() && fs::hard_link(UBP, &program).is_err() {
        run(world.program("cp").arg(UBP).arg(&program), "").ok();
    }
    provide_cache(&world.state_path(""));
    program
}

fn start(world: &World, program: &Path, line: &str) -> Ran {
    run(world.program(program).args(line.split(' ')), "")
}

fn diagnose(world: &World, program: &Path) -> Value {
    start(world, program, "doctor --json").json()["reports"][0].take()
}

#[track_caller]
fn assert_has_both(world: &World) {
    assert_eq!(names(&world.state_path("bin")), ["ubp", "ubp-full"]);
    assert_eq!(world.read(world.state_path("bin/ubp")), world.read(world.root.join("release/ubp-hook")));
    assert_is_full(&world.state_path("bin/ubp-full"));
}

#[track_caller]
fn assert_is_full(path: &Path) {
    assert_eq!(path.metadata().unwrap().len(), fs::metadata(UBP).unwrap().len());
}

#[test]
fn a_small_program_of_this_build_is_what_hooks_start_and_uninstall_removes_both() {
    let world = world();
    let ubp = release(&world, &this_build(&world));
    start(&world, &ubp, INSTALL).ok();
    assert_has_both(&world);
    lacks(&world.read(world.receipt("claude-global")), &["ubp-full"]);
    assert_nowhere(&world.home, "ubp-full");
    assert_eq!(diagnose(&world, &ubp)["status"], "healthy");

    let path = world.state_path("bin");
    let report = run(world.program(&ubp).args(["doctor", "--json"]).env("PATH", path), "").ok().stdout;
    lacks(&report, &["ubp-shadowed", "ubp-not-on-path"]);

    start(&world, &world.state_path("bin/ubp"), "uninstall").ok();
    assert!(!world.state_path("bin").exists());
    assert_empty(&world.home);
}

#[test]
fn without_a_small_program_of_this_build_the_full_one_serves_alone() {
    let world = world();
    let build = this_build(&world);
    for other in ["another".into(), format!("{build}-and-more"), format!("{build}; false")] {
        start(&world, &release(&world, &this_build(&world)), INSTALL).ok();
        assert_has_both(&world);
        start(&world, &release(&world, &other), INSTALL).ok();
        assert_eq!(names(&world.state_path("bin")), ["ubp"], "{other}");
        assert_is_full(&world.state_path("bin/ubp"));
    }
}

#[test]
fn an_install_by_the_states_own_programs_keeps_both() {
    let world = world();
    start(&world, &release(&world, &this_build(&world)), INSTALL).ok();
    let small = world.state_path("bin/ubp");
    // The copies know their state without the variable.
    run(world.program(&small).args(["install", "--host", "grok"]).env_remove("UBP_HOME"), "").ok();
    world.receipt("grok-global");
    assert_has_both(&world);
    assert_eq!(diagnose(&world, &small)["status"], "healthy");

    fs::remove_file(&small).unwrap();
    start(&world, &world.state_path("bin/ubp-full"), INSTALL).ok();
    assert_is_full(&small);
}

#[test]
fn doctor_finds_either_program_missing_or_of_another_build() {
    let world = world();
    let ubp = release(&world, &this_build(&world));
    start(&world, &ubp, INSTALL).ok();
    let build = this_build(&world);
    let older_small = world.read(world.state_path("bin/ubp")).replace(&format!("echo {build}"), "echo an-older-build");
    for (name, content, code) in [
        ("bin/ubp-full", None, "binary-missing"),
        ("bin/ubp", None, "binary-missing"),
        ("bin/ubp-full", Some("#!/bin/sh\n"), "version-skew"),
        ("bin/ubp", Some(&older_small), "version-skew"),
    ] {
        let path = world.state_path(name);
        fs::remove_file(&path).unwrap();
        if let Some(content) = content {
            set_mode(&world.write(&path, content), 0o755);
        }
        let report = diagnose(&world, &ubp);
        assert_eq!(codes(&report)[0], code, "{name}: {report:#}");
        if content.is_none() {
            has(report["issues"][0]["message"].as_str().unwrap(), &[path.to_str().unwrap()]);
        }
        start(&world, &ubp, INSTALL).ok();
        assert_has_both(&world);
    }
    assert_eq!(diagnose(&world, &ubp)["status"], "healthy");
}

#[test]
#[ignore = "needs UBP_PACKAGE, the directory into which packaging/build put both programs"]
fn the_real_small_program_answers_a_hook_alone_and_hands_over_the_rest() {
    let world = World::with_project();
    let package = PathBuf::from(std::env::var_os("UBP_PACKAGE").unwrap());
    start(&world, &package.join("ubp"), INSTALL).ok();
    let small = world.state_path("bin/ubp");
    let payload = serde_json::json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": world.project,
        "tool_name": "Bash", "tool_input": {"command": FORCE_PUSH},
    });
    let hook = || run(world.program(&small).args(["hook", "--host", "claude"]), &payload.to_string()).stdout;
    has(&start(&world, &small, "status").ok().stdout, &["ultra-dev"]);

    // Only the full program can compile the adapter again.
    fs::remove_dir_all(world.state_path("cache")).unwrap();
    has(&hook(), &["deny"]);
    fs::remove_file(world.state_path("bin/ubp-full")).unwrap();
    has(&hook(), &["deny"]);
    start(&world, &small, "status").fails(&["ubp-full"]);
}
