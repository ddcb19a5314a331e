//! Commands whose spelling shows that they check nothing.

use super::idioms::{is_assignment, program, stages};
use super::runners;
use super::tree::{Form, Item, Role, Stage, Word};

pub fn reason(items: &[Item]) -> Option<&'static str> {
    if items.is_empty() {
        return Some("it runs nothing; write a command that exits with 0 only when the criterion holds");
    }
    if items.iter().all(|item| item.is_background) {
        return Some("it only starts a background job, so it can never fail; remove the `&`, or add a check after it");
    }
    if only_reports(items) {
        return Some(
            "every branch of its `if` succeeds, so it can never fail; run the condition by itself, or end the bad \
             branch with `exit 1`",
        );
    }
    if only_collects(items) {
        return Some("pytest only collects the tests and runs none; remove `--collect-only` or `--co`");
    }
    let [item] = items else { return None };
    let last = item.pipelines.last()?;
    let stage = last.only_stage().filter(|_| !last.is_negated())?;
    if item.pipelines.len() == 1 && stage.form == Form::Group {
        return reason(&stage.bodies.first()?.1);
    }
    // `grep -q bad file && exit 1 || true` can fail.
    (last.follows_or && always_succeeds(stage) && !may_exit_with_failure(items)).then_some(
        "what follows its last `||` always succeeds, so it can never fail; remove that part, or write `! command` \
         if the command has to fail",
    )
}

fn may_exit_with_failure(items: &[Item]) -> bool {
    stages(items).any(|stage| {
        let exits = program(stage) == "exit" && stage.words.get(1).is_none_or(|code| code.text != "0");
        exits || stage.bodies.iter().any(|(_, inner)| may_exit_with_failure(inner))
    })
}

fn always_succeeds(stage: &Stage) -> bool {
    match program(stage) {
        "exit" => stage.words.get(1).is_some_and(|code| code.text == "0"),
        name => matches!(name, "true" | ":" | "echo" | "printf"),
    }
}

/// `if ./check; then echo PASS; else echo FAIL; fi`, after nothing but preparations.
fn only_reports(items: &[Item]) -> bool {
    let mut commands = stages(items).filter(|stage| !prepares(stage));
    let (Some(stage), None) = (commands.next(), commands.next()) else { return false };
    let only_prints = |inner: &Stage| always_succeeds(inner) && !inner.words.iter().any(Word::has_substitution);
    let mut branches = stage.bodies.iter().filter(|(role, _)| *role == Role::Body);
    let is_if = stage.has_role(Role::Condition) && !stage.has_role(Role::Loop);
    is_if && branches.all(|(_, branch)| stages(branch).all(only_prints)) && !may_exit_with_failure(items)
}

fn prepares(stage: &Stage) -> bool {
    let is_setting = matches!(program(stage), "cd" | "set" | "export") || stage.words.iter().all(is_assignment);
    stage.form == Form::Simple && is_setting && !stage.words.iter().any(Word::has_substitution)
}

/// With `-qq`, nothing in the output says so.
fn only_collects(items: &[Item]) -> bool {
    let mut commands = stages(items).filter(|stage| !prepares(stage));
    let (Some(stage), None) = (commands.next(), commands.next()) else { return false };
    let is_negated = items.iter().flat_map(|item| &item.pipelines).any(|pipeline| pipeline.is_negated());
    runners::name(stage) == Some("pytest")
        && (stage.has_word("--co") || stage.has_word("--collect-only"))
        && !is_negated
}
