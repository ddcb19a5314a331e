//! Where a test runner's report goes, as far as the command tells.

use super::idioms::{base_name, invocation, is_test_runner, program, stages};
use super::tree::{Form, Item, Stage, Word};

/// These print one summary each time they are called.
const NAMES: [&str; 6] = ["pytest", "unittest", "--test", "jest", "vitest", "mocha"];

/// The word by which the stage calls a runner itself, and not through a script.
pub fn name(stage: &Stage) -> Option<&str> {
    let name = invocation(stage).iter().take(3).map(base_name).find(|word| NAMES.contains(word))?;
    (is_test_runner(stage) && !stage.has_word("install") && !stage.has_word("--version")).then_some(name)
}

/// Whether the author wrote out several runs, each of which is then meant to test something.
pub fn has_several_runs(items: &[Item]) -> bool {
    let has_fallback = items.iter().flat_map(|item| &item.pipelines).any(|pipeline| pipeline.follows_or);
    !has_fallback && stages(items).filter_map(name).count() > 1
}

/// The files that a runner's output replaces. One that it is appended to may also hold older runs.
pub fn log_files(stage: &Stage) -> Vec<&Word> {
    if stage.form != Form::Simple || !is_test_runner(stage) {
        return Vec::new();
    }
    let replaces = |operator: &str| matches!(operator, ">" | "1>" | "2>" | "&>" | ">|");
    let redirections = stage.redirections.iter().filter(|redirection| replaces(&redirection.operator));
    let targets = redirections.map(|redirection| &redirection.target);
    targets.filter(|target| !target.text.starts_with("/dev/") && !target.has_substitution()).collect()
}

/// The word that makes `dot` Node's only reporter. It prints the same for a skipped test as for a passed one.
pub fn dot_reporter(stage: &Stage) -> Option<&Word> {
    let mut options = stage.words.iter().enumerate().filter(|(_, word)| word.text.starts_with("--test-reporter"));
    let (Some((index, option)), None, "node") = (options.next(), options.next(), program(stage)) else { return None };
    match option.text.as_str() {
        "--test-reporter=dot" => Some(option),
        "--test-reporter" => stage.words.get(index + 1).filter(|value| value.text == "dot"),
        _ => None,
    }
}
