//! Finds credentials in named fields that are no simple assignment: phrases, XML elements, pairs and cookies.

use super::urls::is_reference;
use crate::support::secrets::{is_literal_secret, is_secret_name};
use std::ops::Range;

/// The most that is looked at after a name, which keeps the scan linear.
const LOOKAHEAD: usize = 4096;
const QUOTES: [char; 2] = ['"', '\''];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = vec![];
    for name in text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_-.".contains(letter)) {
        let Range { start, end } = range_in(text, name);
        let (before, rest) = (&text[..start], &text[end..text.floor_char_boundary(end + LOOKAHEAD)]);
        let values = if name.eq_ignore_ascii_case("cookie") {
            cookies(rest)
        } else if name.eq_ignore_ascii_case("set-cookie") {
            // The later pairs are attributes.
            cookies(rest).into_iter().take(1).collect()
        } else if name.eq_ignore_ascii_case("pwd") || is_secret_name(name) {
            Vec::from_iter(value(before, name, rest))
        } else {
            continue;
        };
        found.extend(values.into_iter().filter(|value| is_given(value)).map(|value| range_in(text, value)));
    }
    found
}

/// Where `part`, a slice of `text`, lies in it.
pub fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Whether there is a value, and not just a variable's name or a mask.
pub fn is_given(value: &str) -> bool {
    !value.trim().is_empty() && !is_reference(value.as_bytes()) && value != "[masked]"
}

fn value<'a>(before: &str, name: &str, rest: &'a str) -> Option<&'a str> {
    let lower = name.to_ascii_lowercase();
    let is_password = lower.contains("pass") || lower == "pwd";
    if before.ends_with('<') {
        let (content, closing) = rest.strip_prefix('>')?.split_once('<')?;
        let is_element = closing.strip_prefix('/')?.starts_with(name);
        return Some(content.trim()).filter(|content| is_element && (is_password || has_secret_word(content)));
    }
    // A connection string. The shell's PWD is a path.
    if let Some(value) = rest.strip_prefix('=').filter(|value| is_password && !value.starts_with(['/', '"', '\'', ' ']))
    {
        let value = value.split(|letter: char| letter.is_whitespace() || ";\"'".contains(letter)).next()?;
        let is_path = value.contains(":\\");
        return (!is_path && (before.ends_with(';') || lower == "pwd" && is_literal_secret(value))).then_some(value);
    }
    let separated = rest.trim_start_matches(['"', '\'', ']']).trim_start_matches(' ');
    if let Some(second) = separated.strip_prefix(',').filter(|_| rest.starts_with(QUOTES)) {
        return quoted(second.trim_start()).filter(|value| is_literal_secret(value));
    }
    let after_sign = ["=>", ":=", "=", ":"].iter().find_map(|sign| separated.strip_prefix(sign))?;
    let value = after_sign.trim_start();
    if let Some(phrase) = quoted(value) {
        let is_passphrase = is_password && lower != "pwd" && phrase.trim().contains(' ');
        return (is_passphrase || has_secret_word(phrase)).then_some(phrase);
    }
    let is_on_next_line = after_sign[..after_sign.len() - value.len()].contains('\n');
    let line = value.lines().next()?.trim_end();
    (is_on_next_line && !line.contains([':', '(']) && is_literal_secret(line)).then_some(line)
}

fn has_secret_word(phrase: &str) -> bool {
    phrase.split_whitespace().any(is_literal_secret)
}

/// What stands between the quote that `text` starts with and its pair on the same line.
pub fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let line = text[1..].lines().next()?;
    let (end, _) = line.match_indices(quote).find(|(index, _)| !line[..*index].ends_with('\\'))?;
    Some(&line[..end])
}

/// The values in `: a=1; b=2`.
fn cookies(rest: &str) -> Vec<&str> {
    let Some(header) = rest.trim_start_matches(QUOTES).strip_prefix([':', ',']) else { return vec![] };
    let header = header.trim_start_matches([' ', '[']);
    let header = quoted(header).or(header.lines().next()).unwrap_or_default();
    let pairs = header.split(';').map_while(|pair| pair.trim_start().split_once('='));
    let values = pairs.take_while(|(name, _)| !name.contains(' ')).map(|(_, value)| value);
    values.filter_map(|value| quoted(value).or(value.split([' ', '"', '\'']).next())).collect()
}
