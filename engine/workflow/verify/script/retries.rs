//! Loops that try something until it succeeds.

use super::futile;
use super::idioms::{is_polling, is_question, program, stages};
use super::tree::{Form, Item, Pipeline, Role, Stage};

fn leaves_content(stage: &Stage) -> bool {
    program(stage) == "break" || program(stage) == "exit" && stage.has_word("0")
}

/// Whether it sleeps until something holds, so that its probes may fail on the way.
pub fn is_waiting(stage: &Stage) -> bool {
    let asks = |(role, items): &(Role, Vec<Item>)| *role == Role::Condition && stages(items).any(is_question);
    is_polling(stage) && (stage.contains(&leaves_content) || stage.bodies.iter().any(asks))
}

/// A `for` loop of retries with no check after it. It ends with 0 even when every try failed.
pub fn final_loop(items: &[Item]) -> Option<&Pipeline> {
    let last = items.iter().rfind(|item| !futile::is_tidying(item)).filter(|item| !item.is_background)?;
    let pipeline = last.pipelines.iter().rfind(|pipeline| !pipeline.only_stage().is_some_and(futile::tidies))?;
    let stage = pipeline.only_stage().filter(|_| !pipeline.is_negated())?;
    let [(Role::Loop, body)] = &stage.bodies[..] else { return None };
    ((is_polling(stage) || body.len() == 1) && body.iter().any(leaves_on_success)).then_some(pipeline)
}

fn leaves_on_success(item: &Item) -> bool {
    let leaves = |stage: &Stage| leaves_content(stage) || stage.form == Form::Group && stage.contains(&leaves_content);
    let is_negated = |item: &Item| item.pipelines.iter().any(Pipeline::is_negated);
    if let [(Role::Condition, condition), (Role::Body, branch), ..] = &item.pipelines[0].stages[0].bodies[..] {
        return !condition.iter().any(is_negated) && stages(branch).any(leaves);
    }
    let mut chain = item.pipelines[1..].iter().take_while(|pipeline| !pipeline.follows_or);
    !is_negated(item) && chain.any(|pipeline| pipeline.only_stage().is_some_and(leaves))
}

/// Where each `break` inside the stage starts.
pub fn breaks(stage: &Stage) -> Vec<usize> {
    if program(stage) == "break" {
        return vec![stage.start];
    }
    stage.bodies.iter().flat_map(|(_, items)| stages(items)).flat_map(breaks).collect()
}
