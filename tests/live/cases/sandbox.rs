//! The workflow's commands inside a host's sandbox, where home and `.git` are read-only.

use std::fs;

use super::CODE;
use crate::files;
use crate::hosts::codex;
use crate::machine::{Machine, UBP};
use crate::project::{CURRENT_TASK, Project};
use crate::session::Session;

const NOTE: &str = "Written from the sandbox.";

#[test]
#[ignore = "needs the real hosts: run tests/live/run"]
fn commands_work_under_codex_workspace_write() {
    let machine = Machine::new(&[codex::HOST]);
    let project = Project::installed(&machine, codex::HOST);
    let args = ["exec", "--sandbox", "workspace-write"];
    let mut session = Session::start_with(&project, codex::HOST, &args);

    session.shell(r#"touch "$HOME/probe" .git/probe"#);
    assert!(!machine.home.join("probe").exists(), "home is writable");
    assert!(!project.root.join(".git/probe").exists(), ".git is writable");

    run_ubp(&mut session, &["status"]);
    run_ubp(&mut session, &["check"]);
    session.write("src/new.py", CODE);
    run_ubp(&mut session, &["task", "note", NOTE]);
    run_ubp(&mut session, &["verify"]);
    run_ubp(&mut session, &["review", "start", "--task", CURRENT_TASK]);
    session.finish().outcome.success();

    let ultra = project.root.join(".ultra");
    let context = ultra.join(format!("contexts/task-{CURRENT_TASK}.md"));
    assert!(fs::read_to_string(context).unwrap().contains(NOTE));
    let evidence = files::read_json(&ultra.join(format!("evidence/{CURRENT_TASK}/evidence.json")));
    assert_eq!(evidence["commands"][0]["exit_code"], 0, "{evidence}");
    let paths = project.paths();
    assert!(paths.iter().any(|path| path.ends_with("/WORKER-PACKET.json")), "{paths:#?}");
}

/// Has the model run `ubp`, which must exit 0.
#[track_caller]
fn run_ubp(session: &mut Session<'_>, args: &[&str]) {
    let command = shlex::try_join([UBP].into_iter().chain(args.iter().copied())).unwrap();
    let before = session.prompt();
    let after = session.shell(&format!("{command}; echo ubp-exit-$?"));
    let result = after.body["input"]
        .as_array()
        .and_then(|items| items.iter().rfind(|item| item["type"] == "custom_tool_call_output"));
    assert!(after.adds("ubp-exit-0", &before), "`{command}` failed: {result:#?}");
}
