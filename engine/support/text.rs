//! Small operations on text: digests, times, quoting and cutting.

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};
use std::hash::{DefaultHasher, Hash, Hasher};

pub const BOM: &str = "\u{feff}";

pub fn utf8(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        anyhow!("line {} is not UTF-8; save the file as UTF-8", valid.split(|&byte| byte == b'\n').count())
    })
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// The line ending that `text` uses.
pub fn newline(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Where the line that holds `position` starts.
pub fn line_start(text: &str, position: usize) -> usize {
    text[..position].rfind('\n').map_or(0, |end| end + 1)
}

/// The number of the line that holds `position`, from 1.
pub fn line_number(text: &str, position: usize) -> usize {
    text[..position].matches('\n').count() + 1
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// A quick hash for caches. It may differ between builds, so it never goes into a lasting file.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The present time in ISO 8601, to the second.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

pub fn today() -> String {
    jiff::Timestamp::now().strftime("%F").to_string()
}

/// A name that sorts by time of creation, such as `20270102-141530-042917`. Its end tells processes apart.
pub fn timestamp_id() -> String {
    format!("{}{:03}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f"), std::process::id() % 1000)
}

/// `word` as one word of a POSIX shell line. The form never varies, since hosts tie trust to it.
pub fn shell_quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:".contains(&byte));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// `text` within `limit` bytes, ending in an ellipsis if it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub(3))])
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first `shown` items, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>], shown: usize) -> String {
    let names = items.iter().take(shown).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > shown { format!("{names} and {} more", items.len() - shown) } else { names }
}

/// Whether `text` could be a Git object's id, or the start of one.
pub fn is_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Whether `id` is safe as a file name and as part of a Git ref.
pub fn is_identifier(id: &str) -> bool {
    id.starts_with(|first: char| first.is_ascii_alphanumeric())
        && id.len() <= 128
        && id.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
}

pub fn check_identifier(id: &str) -> Result<()> {
    anyhow::ensure!(
        is_identifier(id),
        "`{id}` cannot be an id; use letters, digits, `.`, `_` and `-`, starting with a letter or digit"
    );
    Ok(())
}

/// Fills `{{name}}` placeholders in one pass, so that a value is never read as a placeholder.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut parts = template.split("{{");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known =
            part.split_once("}}").and_then(|(name, rest)| Some((values.iter().find(|value| value.0 == name)?.1, rest)));
        let (head, rest) = known.unwrap_or(("{{", part));
        filled.extend([head, rest]);
    }
    filled
}
