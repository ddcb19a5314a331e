//! Whether a status or an output that a command keeps goes on to decide anything.

use super::futile;
use super::idioms::{self, is_assignment, is_question, program, stages};
use super::tree::{self, Form, Item, Pipeline, Stage, Word};
use brush_parser::word::WordPiece;

/// Whether the first of `rest` looks at the status of the command before, to some effect. `whole` is the entire
/// command, since a saved status may be used anywhere in it.
pub fn heeds_status(rest: &[Item], whole: &[Item]) -> bool {
    let Some(next) = rest.first().filter(|next| idioms::examines_status(&next.pipelines[0])) else { return false };
    let stage = &next.pipelines[0].stages[0];
    let declares = matches!(program(stage), "" | "local" | "export" | "declare" | "readonly");
    let names: Vec<&str> = stage.words.iter().filter_map(assigned_name).collect();
    if stage.form == Form::Simple && declares && !names.is_empty() {
        return program(stage) == "export" || names.iter().any(|name| is_heeded(name, whole, true));
    }
    !futile::only_reports(next, rest.len() == 1)
}

/// With `is_shown`, what the items print goes only to the log.
fn is_heeded(name: &str, items: &[Item], is_shown: bool) -> bool {
    items.iter().enumerate().any(|(position, item)| {
        if is_shown && futile::only_reports(item, position + 1 == items.len()) {
            return false;
        }
        item.pipelines.iter().any(|pipeline| {
            pipeline.stages.iter().any(|stage| {
                let is_shown = is_shown && pipeline.stages.len() == 1 && !futile::writes_file(stage);
                let is_used = uses(stage, name) && !(is_shown && futile::only_prints(stage));
                let is_shown_inside = is_shown && stage.form != Form::Definition;
                is_used || stage.bodies.iter().any(|(_, inner)| is_heeded(name, inner, is_shown_inside))
            })
        })
    })
}

fn assigned_name(word: &Word) -> Option<&str> {
    let (name, _) = word.text.split_once('=').filter(|_| is_assignment(word))?;
    Some(name.trim_end_matches('+'))
}

/// Arithmetic names a variable without a `$`.
fn uses(stage: &Stage, name: &str) -> bool {
    stage.expanded_words().any(|word| {
        let value = assigned_name(word).filter(|_| stage.form == Form::Simple).map_or(0, str::len);
        word.text[value..]
            .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
            .any(|part| part == name)
    })
}

fn asks(stage: &Stage) -> bool {
    is_question(stage) || stage.form == Form::Arithmetic
}

fn any_pipeline(items: &[Item], test: &dyn Fn(&Pipeline) -> bool) -> bool {
    items.iter().flat_map(|item| &item.pipelines).any(test)
        || stages(items).flat_map(|stage| &stage.bodies).any(|(_, inner)| any_pipeline(inner, test))
}

/// `name=$(...)` and nothing else.
pub fn capture(item: &Item) -> Option<&Word> {
    let [pipeline] = &item.pipelines[..] else { return None };
    let stage = pipeline.only_stage().filter(|stage| stage.form == Form::Simple && !pipeline.is_negated())?;
    let [word] = &stage.words[..] else { return None };
    (is_assignment(word) && word.has_substitution()).then_some(word)
}

/// `hits=$(grep x f)`, where one of `rest` tests the variable, so that no match is an answer.
pub fn keeps_answer(item: &Item, rest: &[Item]) -> bool {
    let Some((word, name)) = capture(item).and_then(|word| Some((word, assigned_name(word)?))) else { return false };
    let searches = word.pieces().unwrap_or_default().iter().any(|part| match &part.piece {
        WordPiece::CommandSubstitution(inner) | WordPiece::BackquotedCommandSubstitution(inner) => {
            let is_search = |stage: &Stage| is_question(stage) || idioms::fails_as_an_answer(stage);
            tree::parse(inner).is_ok_and(|items| stages(&items).any(is_search))
        }
        _ => false,
    });
    searches && any_pipeline(rest, &|later| later.stages.iter().any(|stage| asks(stage) && uses(stage, name)))
}

/// Whether a status that the pipeline prints is compared, behind a pipe or by way of a file.
pub fn is_printed_status_compared(pipeline: &Pipeline, rest: &[Item]) -> bool {
    let compares = |stage: &Stage| {
        let has_number = |word: &Word| word.text.contains(|letter: char| letter.is_ascii_digit());
        matches!(program(stage), "diff" | "cmp" | "exit") || asks(stage) && stage.words.iter().any(has_number)
    };
    pipeline.stages[1..].iter().any(compares) || is_file_read(pipeline, rest, &compares)
}

/// Whether one of `rest` asks about the file that the pipeline writes.
pub fn is_file_asked_about(pipeline: &Pipeline, rest: &[Item]) -> bool {
    is_file_read(pipeline, rest, &asks)
}

fn is_file_read(pipeline: &Pipeline, rest: &[Item], is_reader: &dyn Fn(&Stage) -> bool) -> bool {
    pipeline.stages.iter().flat_map(futile::written_files).any(|file| {
        let names_file = |stage: &Stage| stage.expanded_words().any(|word| word.text.contains(file.trim_matches('"')));
        any_pipeline(rest, &|later| later.stages.iter().any(names_file) && later.stages.iter().any(is_reader))
    })
}
