//! Undoes the escapes of JSON, shells, HTML, URLs and terminals, without knowing which of them a text uses.

use super::view::View;

/// How many times over a text may have been escaped.
const MOST_LAYERS: usize = 5;
/// No escape is longer, which keeps the scan linear.
const LONGEST_ESCAPE: usize = 32;

const ENTITIES: &[(&str, char)] =
    &[("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("sol", '/'), ("nbsp", ' ')];

/// `view` as it is, and after each layer of escapes comes off.
pub fn layers(view: View) -> impl Iterator<Item = View> {
    std::iter::successors(Some(view), unescaped).take(MOST_LAYERS + 1)
}

/// What an escape stands for, and its length.
type Escape = (Vec<u8>, usize);

/// `view` with one layer less, or `None` if it holds no escape.
fn unescaped(view: &View) -> Option<View> {
    let mut plain = View::default();
    let mut position = 0;
    while position < view.bytes.len() {
        let rest = &view.bytes[position..view.bytes.len().min(position + LONGEST_ESCAPE)];
        let escape = escape_at(rest);
        let (meaning, length) = escape.as_ref().map_or((&rest[..1], 1), |(meaning, length)| (meaning, *length));
        plain.push(meaning, view.origin(position..position + length));
        position += length;
    }
    (plain.bytes.len() < view.bytes.len()).then_some(plain)
}

fn escape_at(text: &[u8]) -> Option<Escape> {
    match text {
        [b'%', digits @ ..] => byte_escape(digits.get(..2)?, 16, 3),
        [b'&', rest @ ..] => entity(rest),
        [b'\\', b'u', ..] => unicode_escape(text),
        [b'\\', b'x', digits @ ..] => byte_escape(digits.get(..2)?, 16, 4),
        [b'\\', b'0'..=b'3', ..] => byte_escape(text.get(1..4)?, 8, 4),
        [b'\\', b'n', ..] => Some((vec![b'\n'], 2)),
        [b'\\', b'r', ..] => Some((vec![b'\r'], 2)),
        [b'\\', b't', ..] => Some((vec![b'\t'], 2)),
        [b'\\', quoted, ..] if !quoted.is_ascii_alphanumeric() => Some((vec![*quoted], 2)),
        [0x1b, b'[', rest @ ..] => Some((vec![], rest.iter().position(u8::is_ascii_alphabetic)? + 3)),
        [byte, ..] if byte.is_ascii_control() && !byte.is_ascii_whitespace() => Some((vec![], 1)),
        _ => None,
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

fn byte_escape(digits: &[u8], radix: u32, length: usize) -> Option<Escape> {
    Some((vec![u8::try_from(number(digits, radix)?).ok()?], length))
}

/// JSON writes a character as one `\uXXXX` or as a pair of them.
fn unicode_escape(text: &[u8]) -> Option<Escape> {
    let unit = |escape: &[u8]| u16::try_from(number(escape.strip_prefix(b"\\u")?, 16)?).ok();
    let letter = char::decode_utf16(text.chunks_exact(6).map_while(unit)).next()?.ok()?;
    Some((letter.to_string().into_bytes(), 6 * letter.len_utf16()))
}

fn entity(after_ampersand: &[u8]) -> Option<Escape> {
    let name = &after_ampersand[..after_ampersand.iter().position(|byte| *byte == b';')?];
    let letter = match name {
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(number(digits, 16)?)?,
        [b'#', digits @ ..] => char::from_u32(number(digits, 10)?)?,
        _ => ENTITIES.iter().find(|(known, _)| known.as_bytes() == name)?.1,
    };
    Some((letter.to_string().into_bytes(), name.len() + 2))
}
