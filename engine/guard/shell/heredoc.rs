//! Finds here-documents by line.
//!
//! Agents write them constantly, and the parser rejects some valid ones, so their bodies are set
//! aside before parsing. That also keeps a long file from costing parse time.

use std::collections::HashMap;
use std::ops::Range;

pub struct Heredoc<'a> {
    /// Where `<<` is.
    pub operator: usize,
    pub tag: &'a str,
    pub is_quoted: bool,
    pub body: Range<usize>,
    /// Just past the closing tag.
    pub end: usize,
}

/// Those that are closed. A `<<` inside quotes can be among them; the caller puts such a body back.
pub fn find(text: &str) -> Vec<Heredoc<'_>> {
    let mut found = vec![];
    if !text.contains("<<") {
        return found;
    }
    let mut lines: Vec<(usize, &str)> = vec![];
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        lines.push((start, line));
        start += line.len();
    }
    let mut by_content: HashMap<&str, Vec<usize>> = HashMap::new();
    for (number, (_, line)) in lines.iter().enumerate() {
        by_content.entry(line.trim_start_matches('\t').trim_end_matches(['\n', '\r'])).or_default().push(number);
    }
    let mut next = 0;
    while let Some(&(start, line)) = lines.get(next) {
        next += 1;
        for (offset, _) in line
            .match_indices("<<")
            .filter(|(offset, _)| !line[*offset..].starts_with("<<<") && !line[..*offset].ends_with('<'))
        {
            let word = line[offset + 2..].trim_start_matches('-').trim_start_matches(' ');
            let unquoted = word.trim_start_matches(['\'', '"', '\\']);
            let tag = unquoted
                .split(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter))
                .next()
                .unwrap_or_default();
            if tag.is_empty() {
                continue;
            }
            let closings = by_content.get(tag);
            let Some(&closing) =
                closings.and_then(|numbers| numbers.get(numbers.partition_point(|&number| number < next)))
            else {
                continue;
            };
            let body = lines[next].0..lines[closing].0;
            let end = body.end + lines[closing].1.trim_end().len();
            found.push(Heredoc { operator: start + offset, tag, is_quoted: unquoted.len() < word.len(), body, end });
            next = closing + 1;
        }
    }
    found
}

/// Bodies that were set aside. Each stands in the text as a number between two private-use characters.
#[derive(Default)]
pub struct Bodies(Vec<String>);

const MARK: char = '\u{e0b9}';

impl Bodies {
    pub fn set_aside(&mut self, text: &str) -> String {
        let mut shortened = String::new();
        let mut kept_from = 0;
        for Heredoc { body, .. } in find(text).into_iter().filter(|document| !document.body.is_empty()) {
            shortened += &format!("{}{MARK}{}{MARK}\n", &text[kept_from..body.start], self.0.len());
            self.0.push(self.restore(text[body.clone()].strip_suffix('\n').unwrap_or_default()));
            kept_from = body.end;
        }
        shortened + &text[kept_from..]
    }

    pub fn restore(&self, text: &str) -> String {
        let mut restored = String::new();
        for (index, part) in text.split(MARK).enumerate() {
            let is_between_marks = index % 2 == 1;
            if is_between_marks
                && let Ok(number) = part.parse::<usize>()
                && let Some(body) = self.0.get(number)
            {
                restored += body;
            } else {
                restored += part;
            }
        }
        restored
    }

    pub fn is_mark(word: &str) -> bool {
        word.starts_with(MARK)
    }
}
