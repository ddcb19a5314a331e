//! What the author of a command means by its parts, as far as their spelling tells.

use super::tree::{Form, Item, Pipeline, Role, Stage, Word};
use brush_parser::word::WordPiece;

/// Programs for which 1 means no, and more than 1 an error.
const QUESTIONS: [&str; 10] = ["grep", "egrep", "fgrep", "zgrep", "rg", "pgrep", "diff", "cmp", "test", "["];
const WRAPPERS: [&str; 6] = ["env", "timeout", "command", "exec", "nice", "nohup"];
const RUNNER_MARKS: [&str; 11] =
    ["test", "spec", "suite", "check", "jest", "mocha", "mvn", "gradle", "tox", "bats", "phpunit"];
const NO_RUNNERS: [&str; 16] = [
    "cat", "echo", "printf", "ls", "find", "head", "tail", "sed", "awk", "wc", "sort", "git", "jq", "curl", "cd",
    "pushd",
];

/// The program and its arguments, without assignments and wrappers such as `timeout 5`.
pub fn invocation(stage: &Stage) -> &[Word] {
    if stage.form != Form::Simple {
        return &[];
    }
    let mut is_wrapped = false;
    for (index, word) in stage.words.iter().enumerate() {
        let is_wrapper_option = is_wrapped && word.text.starts_with(|first: char| first == '-' || first.is_numeric());
        if WRAPPERS.contains(&base_name(word)) {
            is_wrapped = true;
        } else if !is_wrapper_option && !is_assignment(word) {
            return &stage.words[index..];
        }
    }
    &[]
}

pub fn program(stage: &Stage) -> &str {
    invocation(stage).first().map_or("", base_name)
}

fn base_name(word: &Word) -> &str {
    let name = word.text.rsplit('/').next().unwrap_or_default();
    name.trim_matches(['"', '\'', '\\'])
}

pub fn is_assignment(word: &Word) -> bool {
    let Some((name, _)) = word.text.split_once('=') else { return false };
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_' || letter == '+')
}

pub fn is_question(stage: &Stage) -> bool {
    let words = invocation(stage);
    match program(stage) {
        "git" => words.iter().any(|word| word.text == "grep" || word.text == "diff"),
        // A project's own `./test` is not the builtin.
        "test" => words[0].text == "test" || words[0].text.ends_with("/bin/test"),
        name => stage.form == Form::Test || QUESTIONS.contains(&name),
    }
}

pub fn is_test_runner(stage: &Stage) -> bool {
    let has_mark = |word: &Word| RUNNER_MARKS.iter().any(|mark| word.text.to_lowercase().contains(mark));
    if stage.form == Form::Simple {
        let is_other = is_question(stage) || is_lookup(stage) || NO_RUNNERS.contains(&program(stage));
        return !is_other && invocation(stage).iter().any(has_mark);
    }
    stage.bodies.iter().flat_map(|(_, items)| stages(items)).any(is_test_runner)
}

fn is_lookup(stage: &Stage) -> bool {
    let is_command_v = matches!(&stage.words[..], [name, flag, ..] if name.text == "command" && flag.text == "-v");
    is_command_v || matches!(program(stage), "which" | "type" | "hash")
}

pub fn stages(items: &[Item]) -> impl Iterator<Item = &Stage> {
    items.iter().flat_map(|item| &item.pipelines).flat_map(|pipeline| &pipeline.stages)
}

/// Whether it is a simple command or an `&&` chain of them, with no other commands inside.
pub fn is_plain(items: &[Item]) -> bool {
    let [item] = items else { return false };
    let is_plain_stage = |stage: &Stage| {
        let has_substitution = stage.expanded_words().any(|word| word.text.contains("$(") || word.text.contains('`'));
        stage.form == Form::Simple && stage.bodies.is_empty() && !has_substitution && shell_script(stage).is_none()
    };
    let is_plain_pipeline = |pipeline: &Pipeline| {
        !pipeline.follows_or && pipeline.bangs.is_empty() && pipeline.only_stage().is_some_and(is_plain_stage)
    };
    !item.is_background && item.pipelines.iter().all(is_plain_pipeline)
}

/// The literal script of `sh -c` or `bash -c`, and the word that holds it.
pub fn shell_script(stage: &Stage) -> Option<(&Word, String)> {
    let [shell, arguments @ ..] = invocation(stage) else { return None };
    if !matches!(shell.text.as_str(), "sh" | "bash" | "/bin/sh" | "/bin/bash" | "/usr/bin/bash") {
        return None;
    }
    let options = arguments.iter().take_while(|word| word.text.starts_with('-') || word.text == "pipefail").count();
    let has_script = arguments[..options].iter().any(|word| !word.text.starts_with("--") && word.text.contains('c'));
    let word = arguments.get(options).filter(|_| has_script)?;
    for part in word.pieces().ok()? {
        if !matches!(part.piece, WordPiece::Text(_) | WordPiece::SingleQuotedText(_) | WordPiece::EscapeSequence(_)) {
            return None;
        }
    }
    Some((word, shlex::split(&word.text)?.pop()?))
}

pub fn any_examines_status(items: &[Item]) -> bool {
    items.iter().flat_map(|item| &item.pipelines).any(examines_status)
}

/// Whether the first thing it does is to look at the status of the command before, and not just to print it.
pub fn examines_status(pipeline: &Pipeline) -> bool {
    let stage = &pipeline.stages[0];
    let only_prints = matches!(program(stage), "echo" | "printf") && !pipeline.stages.iter().any(is_question);
    if only_prints || stage.form == Form::Definition {
        return false;
    }
    let first_inside = stage.bodies.first().and_then(|(_, items)| items.first());
    stage.expanded_words().any(expands_status) || first_inside.is_some_and(|item| examines_status(&item.pipelines[0]))
}

fn expands_status(word: &Word) -> bool {
    word.pieces().unwrap_or_default().iter().any(|part| {
        let text = &word.text[part.start_index..part.end_index];
        match part.piece {
            WordPiece::ParameterExpansion(_) | WordPiece::ArithmeticExpression(_) => {
                ["$?", "${?", "PIPESTATUS"].iter().any(|name| text.contains(name))
            }
            WordPiece::Text(_) => text.starts_with("PIPESTATUS["),
            _ => false,
        }
    })
}

/// The command that a pipeline ends with, looking into groups: the `exit` of `{ echo no; exit 1; }`.
fn final_command(pipeline: &Pipeline) -> Option<&Stage> {
    let stage = pipeline.only_stage()?;
    if stage.form != Form::Group {
        return Some(stage);
    }
    match &stage.bodies.first()?.1.last()?.pipelines[..] {
        [only] => final_command(only),
        _ => None,
    }
}

pub fn leaves_with_failure(pipeline: &Pipeline) -> bool {
    final_command(pipeline).is_some_and(|stage| {
        matches!(program(stage), "exit" | "return") && stage.words.get(1).is_some_and(|code| code.text != "0")
    })
}

/// Whether the pipeline only decides on a jump: `./prog --bad && exit 1`, or `./ping && break` in a loop.
pub fn decides_jump(item: &Item, index: usize, is_in_loop: bool) -> bool {
    let mut chain = item.pipelines[index + 1..].iter().take_while(|pipeline| !pipeline.follows_or);
    let is_jump = |stage: &Stage| matches!(program(stage), "break" | "continue" | "exit" | "return");
    // In `./suite && ./other && exit 1`, all that comes before the jump decides on it.
    chain.any(|next| leaves_with_failure(next) || is_in_loop && final_command(next).is_some_and(is_jump))
}

/// Whether the pipeline is the test in `[ -f x ] && rm x`. A chain that ends in a test is a row of checks instead.
pub fn is_guard(item: &Item, index: usize) -> bool {
    let asks = |stage: &Stage| is_question(stage) || is_lookup(stage) || stage.form == Form::Arithmetic;
    let is_test = |pipeline: &Pipeline| pipeline.only_stage().is_some_and(asks);
    let ends_in_action = item.pipelines.last().is_some_and(|last| !last.stages.last().is_some_and(asks));
    ends_in_action && item.pipelines[..=index].iter().all(is_test)
}

/// Whether a compound command may end with the status of a guard, which says nothing about success.
pub fn ends_in_guard(stage: &Stage) -> bool {
    stage.bodies.iter().any(|(role, items)| {
        let Some(last) = items.last().filter(|_| matches!(role, Role::Body | Role::Loop)) else { return false };
        let ends_in_nested_guard = last.pipelines.last().and_then(Pipeline::only_stage).is_some_and(ends_in_guard);
        is_guard(last, 0) || decides_jump(last, 0, *role == Role::Loop) || ends_in_nested_guard
    })
}

/// `((count++))` is false when the count was 0, and `kill $job; wait $job` reports the signal.
pub fn has_meaningless_status(pipeline: &Pipeline, previous: Option<&Item>) -> bool {
    let Some(stage) = pipeline.only_stage() else { return false };
    if stage.form == Form::Arithmetic || program(stage) == "let" {
        return stage.words.iter().any(|word| word.text.contains("++") || word.text.contains("--"));
    }
    program(stage) == "wait" && previous.is_some_and(|item| program(&item.pipelines[0].stages[0]) == "kill")
}

pub fn why_it_cannot_fail(items: &[Item]) -> Option<&'static str> {
    if items.is_empty() {
        return Some("it runs nothing; write a command that exits with 0 only when the criterion holds");
    }
    if items.iter().all(|item| item.is_background) {
        return Some("it only starts a background job, so it can never fail; remove the `&`, or add a check after it");
    }
    let [item] = items else { return None };
    let last = item.pipelines.last()?;
    let stage = last.only_stage().filter(|_| !last.is_negated())?;
    if item.pipelines.len() == 1 && stage.form == Form::Group {
        return why_it_cannot_fail(&stage.bodies.first()?.1);
    }
    let succeeds = match program(stage) {
        "exit" => stage.words.get(1).is_some_and(|code| code.text == "0"),
        name => matches!(name, "true" | ":" | "echo" | "printf"),
    };
    // `grep -q bad file && exit 1 || true` can fail.
    (last.follows_or && succeeds && !may_exit_with_failure(items)).then_some(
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
