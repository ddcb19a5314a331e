//! Programs that an interpreter runs. It reports a missing one with the status of an ordinary failure.

use super::idioms::{invocation, is_assignment, program};
use super::tree::{Stage, Word};

const FIND_MODULE: &str = "import importlib.util as u, sys; sys.exit(u.find_spec(sys.argv[1]) is None)";

/// A command that notes the stage's script as missing, if it is. With `may_be_optional`, only a file is looked for,
/// since a condition often asks whether a module or a task exists.
pub fn probe(stage: &Stage, may_be_optional: bool) -> Option<String> {
    // The probe would run these twice, or change them.
    let is_fragile = |word: &Word| word.has_substitution() || word.text.contains("$?") || word.text.contains("$_");
    if stage.words.iter().any(is_fragile) || !stage.bodies.is_empty() {
        return None;
    }
    let words: Vec<&str> = invocation(stage).iter().map(|word| word.text.as_str()).collect();
    let (interpreter, arguments) = words.split_first()?;
    let name = program(stage).trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let plain_flags = match name {
        "python" | "pypy" => "uBOb",
        "sh" | "bash" | "dash" | "zsh" => "euxn",
        "ruby" | "perl" => "w",
        "node" | "php" => "",
        "npm" if !may_be_optional => return npm_task(arguments).map(|task| format!("__ubp_needs_npm_task {task}")),
        _ => return None,
    };
    let is_plain_flag = |word: &str| {
        word.strip_prefix('-')
            .is_some_and(|flags| !flags.is_empty() && flags.chars().all(|flag| plain_flags.contains(flag)))
    };
    match arguments[arguments.iter().take_while(|word| is_plain_flag(word)).count()..] {
        ["-m", module, ..] if name.starts_with("py") && !may_be_optional => {
            let prefix = &stage.words[..stage.words.len() - words.len()];
            let settings: Vec<&str> =
                prefix.iter().filter(|word| is_assignment(word)).map(|word| &*word.text).collect();
            let settings = settings.join(" ");
            Some(format!("{settings} {interpreter} -c '{FIND_MODULE}' {module} </dev/null >&2 || __ubp_lacks {module}"))
        }
        [file, ..] if !file.starts_with(['-', '+']) => Some(format!("__ubp_needs_file {file}")),
        _ => None,
    }
}

/// Any other option may name another package.
fn npm_task<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let own = arguments.iter().copied().take_while(|word| *word != "--");
    let own: Vec<&str> = own.filter(|word| !matches!(*word, "-s" | "--silent")).collect();
    match own[..] {
        _ if own.iter().any(|word| word.starts_with('-')) => None,
        ["run" | "run-script", task, ..] if !matches!(task, "start" | "restart" | "env") => Some(task),
        ["test", ..] => Some("test"),
        _ => None,
    }
}
