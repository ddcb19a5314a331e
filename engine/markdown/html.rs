//! Headings that are written in HTML.

use super::words::without_comments;
use crate::support::text;

pub struct HtmlHeading {
    pub level: usize,
    pub words: String,
    /// How many bytes it takes, with its tags.
    pub length: usize,
}

impl HtmlHeading {
    /// The heading that `html` starts with.
    pub fn at_start(html: &str) -> Option<HtmlHeading> {
        let [b'<', b'h' | b'H', digit @ b'1'..=b'6', b'>' | b' ' | b'\t' | b'\r' | b'\n', ..] = *html.as_bytes() else {
            return None;
        };
        let closing = [b'<', b'/', b'h', digit, b'>'];
        let end = html.as_bytes().windows(closing.len()).position(|bytes| bytes.eq_ignore_ascii_case(&closing))?;
        let words = text::one_line(&without_tags(&html[..end]).replace("&amp;", "&").replace("&nbsp;", " "));
        Some(HtmlHeading { level: usize::from(digit - b'0'), words, length: end + closing.len() })
    }

    pub(super) fn all_in(html: &str) -> Vec<HtmlHeading> {
        let html = without_comments(html);
        html.match_indices('<').filter_map(|(start, _)| HtmlHeading::at_start(&html[start..])).collect()
    }
}

fn without_tags(html: &str) -> String {
    html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, after)| after)).collect()
}
