//! Ids of criteria and constraints, such as `AC-1` and `HC-02`. They match whole.

/// A range cannot make a few bytes stand for more ids than this.
const RANGE_LIMIT: usize = 1000;
const RANGE_MARKS: [&str; 9] = ["...", "..", "…", "–", "—", "～", " - ", " to ", " through "];

/// An id in the form under which `AC-01` and `ac-1` are the same.
pub fn key(id: &str) -> String {
    let upper = id.trim().to_ascii_uppercase();
    let runs = upper.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let unpadded = runs.flat_map(|run| {
        let zeros = run.iter().take_while(|&&byte| byte == b'0').count();
        &run[zeros.min(run.len() - 1)..]
    });
    String::from_utf8_lossy(&unpadded.copied().collect::<Vec<u8>>()).into()
}

pub fn same(left: &str, right: &str) -> bool {
    key(left) == key(right)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-~".contains(letter));
    parts.map(|word| word.trim_matches(['.', '-', '_'])).filter(|word| !word.is_empty())
}

/// Whether `word` is letters, a dash and a number, with anything after.
pub fn is_id(word: &str) -> bool {
    word.split_once('-').is_some_and(|(prefix, number)| {
        !prefix.is_empty()
            && prefix.bytes().all(|byte| byte.is_ascii_alphabetic())
            && number.starts_with(|first: char| first.is_ascii_digit())
    })
}

/// The ids with this prefix that prose mentions.
pub fn mentioned(text: &str, prefix: &str) -> Vec<String> {
    let text = text.replace("..", " ");
    words(&text).filter(|word| is_id(word) && key(word).starts_with(prefix)).map(Into::into).collect()
}

/// The ids of a list such as `AC-1, 3` or `AC-1..AC-3`. Every word with a digit is one, except in a bracketed remark.
pub fn listed(text: &str) -> Vec<String> {
    let mut text = without_remarks(text).replace('~', " ~ ").replace("-AC-", " ~ AC-");
    for mark in RANGE_MARKS {
        text = text.replace(mark, " ~ ");
    }
    let mut ids: Vec<String> = vec![];
    let mut is_range = false;
    for word in words(&text) {
        if word.contains(|letter: char| letter.is_ascii_digit()) {
            let previous =
                ids.last().and_then(|id| split_number(id)).map(|(prefix, number)| (prefix.to_owned(), number));
            let id = match &previous {
                Some((prefix, _)) if word.parse::<usize>().is_ok() => format!("{prefix}{word}"),
                _ => word.to_owned(),
            };
            if is_range
                && let Some((prefix, first)) = previous
                && let Some((_, last)) = split_number(&id)
            {
                let between = first.min(last) + 1..first.max(last);
                ids.extend(between.take(RANGE_LIMIT).map(|number| format!("{prefix}{number}")));
            }
            ids.push(id);
        }
        is_range = word == "~";
    }
    ids
}

fn split_number(id: &str) -> Option<(&str, usize)> {
    let prefix = id.trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some((prefix, id[prefix.len()..].parse::<u32>().ok()? as usize))
}

fn without_remarks(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('(') {
        let (remark, after) = after.split_once(')').unwrap_or((after, ""));
        kept += &format!("{before} {} ", mentioned(remark, "AC-").join(" "));
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_match_whole() {
        assert!(same("ac-01", "AC-1") && same("AC-1.02", "AC-1.2") && same("AC-00", "AC-0"));
        for other in ["AC-10", "AC-1.1", "AC-1a", "AC-1-2", "XAC-1"] {
            assert!(!same(other, "AC-1"), "{other}");
            assert_eq!(listed(&format!("{other}.")), [other]);
        }
    }

    #[test]
    fn lists_and_ranges_name_each_id() {
        for text in [
            "AC-1..AC-3",
            "AC-1..3",
            "AC-1 - AC-3",
            "AC-1–3",
            "AC-1-AC-3",
            "AC-1 to AC-3",
            "AC-1, 2 and 3",
            "AC-1/AC-2 (step 7; AC-3)",
        ] {
            assert_eq!(listed(text), ["AC-1", "AC-2", "AC-3"], "{text}");
        }
        assert_eq!(listed("none"), [""; 0]);
    }
}
