//! Finds the bodies of private keys, even when their first or last line is missing.

use super::view::{View, occurrences};
use std::ops::Range;

const SHORTEST_DATA: usize = 16;
/// Room between two lines of data for headers, indentation or a timestamp.
const WIDEST_GAP: usize = 100;
/// Room in a marker for the kind of key.
const LONGEST_KIND: usize = 24;

struct Marker {
    begins: bool,
    place: Range<usize>,
}

/// The bodies as ranges of `text`, of which `compact` is a view without white space.
pub fn bodies(text: &[u8], compact: &View) -> Vec<Range<usize>> {
    let markers = markers(compact);
    let mut found = vec![];
    for index in 0..=markers.len() {
        let (before, after) = (index.checked_sub(1).map(|index| &markers[index]), markers.get(index));
        let start = before.map_or(0, |marker| marker.place.end);
        let end = after.map_or(text.len(), |marker| marker.place.start).max(start);
        let is_opened = before.is_some_and(|marker| marker.begins);
        let is_closed = after.is_some_and(|marker| !marker.begins);
        match (is_opened, is_closed) {
            (true, true) => found.push(start..end),
            (true, false) => found.push(start..start + data_length(text[start..end].iter())),
            (false, true) => found.push(end - data_length(text[start..end].iter().rev())..end),
            (false, false) => {}
        }
    }
    found
}

fn markers(compact: &View) -> Vec<Marker> {
    let bytes = &compact.bytes;
    let marker_at = |middle: usize| {
        let endings = [&b"PRIVATEKEY-----"[..], b"PRIVATEKEYBLOCK-----"];
        let ending = endings.iter().find(|ending| bytes[middle..].starts_with(ending))?;
        let dashes_end = (middle.saturating_sub(LONGEST_KIND)..middle).rfind(|index| bytes[*index] == b'-')? + 1;
        let place = compact.origin(dashes_end.saturating_sub("-----".len())..middle + ending.len());
        Some(Marker { begins: bytes[dashes_end..].starts_with(b"BEGIN"), place })
    };
    occurrences(bytes, b"PRIVATEKEY").into_iter().filter_map(marker_at).collect()
}

/// How far lines of base64 go on.
fn data_length<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    let (mut length, mut run) = (0, 0);
    for (index, byte) in bytes.enumerate() {
        run = if byte.is_ascii_alphanumeric() || b"+/=".contains(byte) { run + 1 } else { 0 };
        if run >= SHORTEST_DATA {
            length = index + 1;
        } else if index - length > WIDEST_GAP {
            break;
        }
    }
    length
}
