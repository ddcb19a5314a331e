//! The language of the rule tables and of users' own rules.
//!
//! A pattern is words separated by spaces, each with `|` between alternatives and `*` for any text.
//! The first is the program. Plain words then match the leading operands in order, passing over
//! flags and their values. `-flag` must be present, and `?word` must be among the arguments.
//! A `!` before either means that it must not.

use crate::guard::shell::Call;

/// The program and subcommands that matched.
pub fn matches(pattern: &str, call: &Call) -> Option<String> {
    let (programs, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
    if !fits(programs.trim_start_matches("./"), &call.program) {
        return None;
    }
    let (conditions, subcommands): (Vec<&str>, Vec<&str>) =
        rest.split_whitespace().partition(|word| word.starts_with(['-', '?', '!']));
    let holds = |condition: &&str| {
        let wanted = condition.trim_start_matches('!');
        let is_present =
            wanted.strip_prefix('?').map_or_else(|| call.has(wanted), |word| call.texts().any(|text| fits(word, text)));
        is_present != condition.starts_with('!')
    };
    if !conditions.iter().all(holds) {
        return None;
    }
    let matched = leading(&subcommands, &call.texts().collect::<Vec<_>>())?;
    Some([vec![&*call.program], matched].concat().join(" "))
}

/// Which flags take a value is not known, so the word after one may be passed over or matched.
fn leading<'a>(wanted: &[&str], arguments: &[&'a str]) -> Option<Vec<&'a str>> {
    let Some((first, later)) = wanted.split_first() else { return Some(vec![]) };
    let mut may_be_value = false;
    for (index, &text) in arguments.iter().enumerate() {
        if text.starts_with(['-', '+']) {
            may_be_value = !text.contains('=') && text != "--";
        } else if fits(first, text)
            && let Some(rest) = leading(later, &arguments[index + 1..])
        {
            return Some([vec![text], rest].concat());
        } else if may_be_value || text.contains('=') {
            may_be_value = false;
        } else {
            return None;
        }
    }
    None
}

pub fn fits(alternatives: &str, text: &str) -> bool {
    let mode = gix::glob::wildmatch::Mode::IGNORE_CASE;
    alternatives.split('|').any(|wanted| {
        if wanted.contains('*') {
            gix::glob::wildmatch(wanted.into(), text.into(), mode)
        } else {
            wanted.eq_ignore_ascii_case(text)
        }
    })
}
