//! Finds values that a name or a header marks as credentials.

use super::view::occurrences;
use super::{connections, fields};
use crate::support::secrets::{self, Syntax};
use std::ops::Range;

pub fn find(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = authorizations(text);
    let text = with_same_offsets(text);
    found.extend(fields::find(&text));
    found.extend(connections::find(&text));
    for range in secrets::find(&text, Syntax::Plain) {
        if text[..range.start].ends_with("PRIVATE KEY-----") {
            // Keys are found apart, since one that never ends would take the rest of the text with it here.
            let inside = secrets::find(&text[range.clone()], Syntax::Plain);
            found.extend(inside.into_iter().map(|inner| range.start + inner.start..range.start + inner.end));
        } else {
            found.push(range);
        }
    }
    found
}

/// `bytes` as text, with one `?` for each byte that is not UTF-8.
fn with_same_offsets(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

/// The values of `Authorization` headers, however short or weak.
fn authorizations(text: &[u8]) -> Vec<Range<usize>> {
    let text = text.to_ascii_lowercase();
    let value_after = |name_end: usize| {
        let scheme_start = name_end + text[name_end..].iter().take_while(|byte| b"\"':=> ".contains(byte)).count();
        let schemes = [&b"basic "[..], b"bearer ", b"token "];
        let start = scheme_start + schemes.iter().find(|scheme| text[scheme_start..].starts_with(scheme))?.len();
        let is_value = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=_-.~".contains(byte);
        let length = text[start..].iter().take_while(is_value).count();
        (length > 0).then_some(start..start + length)
    };
    let name = b"authorization";
    occurrences(&text, name).into_iter().filter_map(|start| value_after(start + name.len())).collect()
}
