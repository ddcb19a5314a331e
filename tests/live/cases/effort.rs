//! OpenCode's `high-effort` option, as the provider sees it.

use crate::hosts::opencode;
use crate::machine::Machine;
use crate::project::Project;
use crate::session::Session;

const OPTION: &[&str] = &["--option", "high-effort"];

#[test]
#[ignore = "needs the real hosts: run tests/live/run"]
fn opencode_asks_for_high_effort_with_the_option() {
    assert_eq!(requested_effort(OPTION, None).as_deref(), Some("high"));
}

#[test]
#[ignore = "needs the real hosts: run tests/live/run"]
fn opencode_asks_for_no_effort_without_the_option() {
    assert_eq!(requested_effort(&[], None), None);
}

#[test]
#[ignore = "needs the real hosts: run tests/live/run"]
fn opencode_keeps_the_users_higher_effort() {
    assert_eq!(requested_effort(OPTION, Some("xhigh")).as_deref(), Some("xhigh"));
}

fn requested_effort(install_flags: &[&str], users_effort: Option<&str>) -> Option<String> {
    let machine = Machine::new(&[opencode::HOST]);
    if let Some(effort) = users_effort {
        opencode::set_effort(&machine.home, effort);
    }
    let project = Project::ultra(&machine);
    project.install(opencode::HOST, install_flags);

    let mut session = Session::start(&project, opencode::HOST);
    let prompt = session.prompt();
    session.finish().outcome.success();
    prompt.body["reasoning_effort"].as_str().map(str::to_owned)
}
