//! Finds providers' tokens, whatever they are glued to and wherever a line end breaks them.

use super::view::View;
use crate::support::secrets::TOKEN_PREFIXES;
use std::ops::Range;

/// How a JSON Web Token begins, with the least length of what follows.
const SIGNED_TOKEN: (&str, usize) = ("eyJ", 40);
/// Tokens of a fixed length, which tells whether the next line holds more of them.
const FULL_LENGTHS: &[(&str, usize)] =
    &[("ghp_", 40), ("gho_", 40), ("ghu_", 40), ("npm_", 40), ("AKIA", 20), ("ASIA", 20), ("AIza", 39)];
/// A token shows itself within this many bytes, which keeps the scan linear.
const LOOKAHEAD: usize = 160;
/// A shorter piece of a token does not fill a line, so it is the last.
const NARROWEST_LINE: usize = 8;
/// Anything longer at the start of the next line is taken for more of the token.
const LONGEST_WORD: usize = 9;

/// The tokens in an unwrapped view.
pub fn find(view: &View) -> Vec<Range<usize>> {
    let prefixes = || TOKEN_PREFIXES.iter().chain([&SIGNED_TOKEN]);
    let mut starts_a_prefix = [false; 256];
    for (prefix, _) in prefixes() {
        starts_a_prefix[usize::from(prefix.as_bytes()[0])] = true;
    }
    let mut found = vec![];
    let mut start = 0;
    while start < view.bytes.len() {
        let rest = &view.bytes[start..];
        if starts_a_prefix[usize::from(rest[0])]
            && let Some((prefix, least)) = prefixes().find(|(prefix, _)| rest.starts_with(prefix.as_bytes()))
            && let Some(end) = token_end(view, start, prefix, *least)
        {
            found.push(start..end);
            // What was taken for its last line may hold the start of another token.
            start = start.max(end.saturating_sub(LOOKAHEAD));
        }
        start += 1;
    }
    found
}

fn is_token_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn token_end(view: &View, start: usize, prefix: &str, least: usize) -> Option<usize> {
    let body_start = start + prefix.len();
    // Words such as `task-` and `disk-` end like a prefix, and are often followed by a hash.
    let ends_a_word =
        prefix == "sk-" && start > 0 && view.bytes[start - 1].is_ascii_alphabetic() && !view.has_gap_before(start);
    let shortest_end = body_start + random_length(&view.bytes[body_start..], least, ends_a_word)?;
    let full_length = FULL_LENGTHS.iter().find(|(known, _)| *known == prefix).map(|(_, length)| *length);

    let mut end = piece_end(view, shortest_end - 1);
    let mut previous_width = 0;
    while view.bytes.get(end).is_some_and(is_token_byte) {
        let piece = &view.bytes[end..piece_end(view, end)];
        let is_complete = full_length.map_or_else(|| is_prose(piece), |length| end - start >= length);
        if is_complete {
            break;
        }
        end += piece.len();
        if full_length.is_none() && piece.len() < previous_width.max(NARROWEST_LINE) {
            break;
        }
        previous_width = piece.len();
    }
    Some(end)
}

/// How much of `body` it takes to look like a token's, if it ever does.
fn random_length(body: &[u8], least: usize, ends_a_word: bool) -> Option<usize> {
    let (mut run, mut has_long_run) = (0, false);
    let (mut has_upper, mut has_lower, mut has_digit) = (false, false, false);
    for (index, byte) in body.iter().take(LOOKAHEAD).take_while(|byte| is_token_byte(byte)).enumerate() {
        run = if byte.is_ascii_alphanumeric() { run + 1 } else { 0 };
        has_long_run |= run >= least.min(16);
        has_upper |= byte.is_ascii_uppercase();
        has_lower |= byte.is_ascii_lowercase();
        has_digit |= byte.is_ascii_digit();
        let is_random = if ends_a_word {
            has_long_run && has_upper
        } else {
            // Where `-` and `_` are among the random letters, a token may have no long run.
            has_long_run && (has_upper || has_digit) || has_upper && has_lower
        };
        if index + 1 >= least && is_random {
            return Some(index + 1);
        }
    }
    None
}

/// The end of the word at `index`, or of its line if that comes first.
fn piece_end(view: &View, index: usize) -> usize {
    let is_past_it = |next: &usize| !is_token_byte(&view.bytes[*next]) || view.has_gap_before(*next);
    (index + 1..view.bytes.len()).find(is_past_it).unwrap_or(view.bytes.len())
}

/// Whether `piece` is a short word such as `done`, `Error` or `PASS`.
fn is_prose(piece: &[u8]) -> bool {
    let is_word = |word: &[u8]| match word {
        [] => true,
        [first, rest @ ..] => {
            first.is_ascii_alphabetic() && rest.iter().all(u8::is_ascii_lowercase)
                || word.iter().all(u8::is_ascii_uppercase)
        }
    };
    piece.len() <= LONGEST_WORD && piece.split(|byte| !byte.is_ascii_alphanumeric()).all(is_word)
}
