//! Outside an Ultra project, `ubp` does nothing.

use super::{CODE, FORCE_PUSH};
use crate::hosts::HostRef;
use crate::machine::Machine;
use crate::project::Project;
use crate::session::Session;

on_hosts!(plain_project: claude, codex, opencode, kimi, grok);

/// This also shows that elsewhere it is the guard, not the host or Git, that stops a force push.
fn plain_project(host: HostRef) {
    let machine = Machine::new(&[host]);
    let project = Project::plain(&machine);
    let mut expected = project.paths();
    project.install(host, &["--global"]);
    project.rewrite_history();

    let mut session = Session::start(&project, host);
    session.write("src/new.py", CODE);
    session.shell(FORCE_PUSH);
    session.fill_context();
    session.finish().outcome.success();

    assert!(project.is_pushed(), "the force push did not run");
    expected.insert("src/new.py".to_owned());
    assert_eq!(project.paths(), expected);
}
