//! The anchors that common renderers give a page. They agree on letters and digits, so nothing else is compared.

use super::document::{Document, Heading};
use super::words::without_number;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// By key, the position of the heading that an anchor leads to; none for one that is written by hand elsewhere.
pub struct Anchors(HashMap<String, Option<usize>>);

/// The letters and digits of an anchor or a title, without accents, which some renderers drop.
pub fn anchor_key(anchor: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(anchor).decode_utf8_lossy().to_lowercase();
    let bare = decoded.strip_prefix("user-content-").unwrap_or(&decoded);
    bare.nfkd().filter(|&letter| letter.is_alphanumeric() && !is_combining_mark(letter)).collect()
}

impl Anchors {
    pub fn of(document: &Document) -> Anchors {
        let mut anchors = HashMap::new();
        let mut repeats: HashMap<String, usize> = HashMap::new();
        // A heading's own key outranks another's variant.
        for (position, heading) in document.headings().iter().enumerate() {
            let key = anchor_key(&heading.words);
            let earlier = repeats.entry(key.clone()).or_default();
            let numbered = if *earlier == 0 { key } else { format!("{key}{earlier}") };
            *earlier += 1;
            anchors.entry(numbered).or_insert(Some(position));
        }
        for (position, heading) in document.headings().iter().enumerate() {
            for variant in variants(heading) {
                anchors.entry(anchor_key(&variant)).or_insert(Some(position));
            }
        }
        for opening in [" id=", " name="] {
            for (start, _) in document.plain().match_indices(opening) {
                let value = document.plain()[start + opening.len()..].trim_start_matches(['"', '\'']);
                anchors
                    .entry(anchor_key(value.split(['"', '\'', ' ', '>']).next().unwrap_or_default()))
                    .or_insert(None);
            }
        }
        anchors.remove("");
        Anchors(anchors)
    }

    pub fn contains(&self, anchor: &str) -> bool {
        self.0.contains_key(&anchor_key(anchor))
    }

    pub fn heading(&self, anchor: &str) -> Option<usize> {
        *self.0.get(&anchor_key(anchor))?
    }
}

fn variants(heading: &Heading) -> Vec<String> {
    let (words, given_id) = heading.words.split_once("{#").unwrap_or((&heading.words, ""));
    let mut variants = vec![heading.title.clone(), given_id.split([' ', '}']).next().unwrap_or_default().into()];
    for words in [words, without_number(words)] {
        let ascii: String = words.nfkd().filter(char::is_ascii).collect();
        variants.extend([words.into(), words.replace('&', "and")]);
        if ascii.contains(char::is_alphabetic) {
            variants.push(ascii);
        }
    }
    variants
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_renderers_anchor_resolves_and_no_other() {
        let page = "## 2.1 Prices & Tax\n\n## Größe `n`\n\n## [Link](http://x.test)\n\n## Same\n\n## Same\n\n\
                    ## Named {#given}\n\nUnder\n---\n\n<a id=\"by-hand\"></a>\n\n## 计数\n\n```\n# fenced\n```\n";
        let anchors = Anchors::of(&Document::new(page.into()));
        let known = "21-prices--tax prices-tax _2-1-prices-and-tax user-content-größe-n groe-n link same-1 same_1 given \
                     named under by-hand %E8%AE%A1%E6%95%B0";
        for anchor in known.split(' ') {
            assert!(anchors.contains(anchor), "{anchor}");
        }
        for anchor in ["", "22-prices--tax", "prices", "same-2", "fenced", "其他"] {
            assert!(!anchors.contains(anchor), "{anchor}");
        }
    }
}
