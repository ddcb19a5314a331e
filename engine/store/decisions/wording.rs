//! Whether the words of one decision say that it blocks. In doubt they do, as a missed block costs more.

use crate::markdown::slug;

pub const CLAUSE_ENDS: [char; 18] =
    ['.', ';', ',', '?', '!', ':', '=', '|', '(', ')', '[', ']', '—', '–', '。', '；', '，', '\n'];

const BLOCK_WORDS: &str = "block blocks blocked blocker blockers blocking showstopper showstoppers";
/// The `t` is that of "doesn't".
const DENIALS: &str = "no not non none nothing never neither t without";
const NO: &str = "no n false none nothing n-a not nope not-really not-yet not-now not-at-all no-longer 否";
/// Words that may stand beside a marker without making it part of a sentence.
const FILLERS: &str = "a is it this yes true does doesn isn longer status decisions questions";
/// Words across which a denial still holds, as in "none of the open questions is blocking".
const DENIAL_BRIDGES: &str = "a an the of is are be been it this that these those them which will would should do does \
    longer really currently actually strictly considered hard release known other more further else here left above \
    below open remaining unresolved outstanding pending decision decisions question questions item items issue issues \
    need needs have has to going";
const SETTLING: &str = "decide decided decision settle settled resolve resolved answer answered needed required \
    chosen agreed confirmed known clarified";
const WORKING: &str = "start started begin proceed continue ahead until";
const WAITS: [&str; 11] = [
    "waits on",
    "waits for this",
    "waiting on this",
    "waiting for this",
    "wait for this",
    "depends on this",
    "depend on this",
    "on hold",
    "holds up",
    "holding up",
    "prerequisite",
];
const INABILITIES: [&str; 9] =
    ["cannot", "can t", "can not", "must not", "do not", "don t", "won t", "nothing can", "no work can"];

/// How far a statement can be trusted.
#[derive(Clone, Copy, PartialEq)]
enum Weight {
    /// It stands alone, as "Non-blocking." does.
    Marker,
    Sentence,
    /// It may be what is to be decided, as in "use blocking I/O?"
    Topic,
}

struct Clause {
    words: Vec<String>,
    end: char,
}

/// Whether `entry` blocks; none if neither it nor the heading above it, which said `inherited`, tells.
pub fn blocks(entry: &str, inherited: Option<bool>) -> Option<bool> {
    let clauses = clauses(entry);
    let mut statements = vec![];
    for (index, clause) in clauses.iter().enumerate() {
        let answer = clauses.get(index + 1).filter(|_| ":?=".contains(clause.end));
        statements.extend(clause.statements(answer.is_some_and(Clause::is_no)));
    }
    let said = |wanted: Weight| {
        statements.iter().filter(|(weight, _)| *weight == wanted).map(|(_, is_blocking)| *is_blocking).max()
    };
    said(Weight::Marker).or(said(Weight::Sentence).max(inherited)).or(said(Weight::Topic))
}

pub fn has_block_word(text: &str) -> bool {
    clauses(text).iter().flat_map(|clause| &clause.words).any(|word| is_among(BLOCK_WORDS, word))
}

/// Whether `text` says no more than "blocking" or "not blocking".
pub fn is_marker(text: &str) -> bool {
    has_block_word(text) && clauses(text).iter().all(Clause::is_marker)
}

pub fn starts_with_no(text: &str) -> bool {
    clauses(text).first().is_some_and(Clause::is_no)
}

/// `text` without what is struck through.
pub fn unstruck(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("~~") {
        let Some((_, after)) = after.split_once("~~") else { break };
        kept += before;
        rest = after;
    }
    kept + rest
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn clauses(text: &str) -> Vec<Clause> {
    let mut text = unstruck(text).to_lowercase();
    for (written, plain) in [
        ("nonblocking", "non-blocking"),
        (" - ", ";"),
        ("？", "?"),
        ("：", ":"),
        ("非阻塞", ";non-blocking;"),
        ("不阻塞", ";non-blocking;"),
        ("阻塞:", ";blocking:"),
        ("阻塞", ";blocking;"),
    ] {
        text = text.replace(written, plain);
    }
    let clause = |written: &str| Clause {
        words: slug(written).split_terminator('-').map(Into::into).collect(),
        end: written.chars().next_back().unwrap_or('.'),
    };
    text.split_inclusive(CLAUSE_ENDS).map(clause).filter(|clause| !clause.words.is_empty()).collect()
}

impl Clause {
    fn is_no(&self) -> bool {
        is_among(NO, &self.words.join("-"))
    }

    fn is_marker(&self) -> bool {
        self.words.iter().all(|word| [BLOCK_WORDS, DENIALS, FILLERS].iter().any(|list| is_among(list, word)))
    }

    fn is_at(&self, position: usize, list: &str) -> bool {
        self.words.get(position).is_some_and(|word| is_among(list, word))
    }

    fn has_at(&self, position: usize, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(offset, word)| self.is_at(position + offset, word))
    }

    fn is_denied_at(&self, position: usize) -> bool {
        let Some(nearest) = self.words[..position].iter().rposition(|word| !is_among(DENIAL_BRIDGES, word)) else {
            return false;
        };
        // "Cache or not" is the question.
        let is_alternative = nearest > 0 && self.has_at(nearest - 1, "or not");
        self.is_at(nearest, DENIALS) && !is_alternative
    }

    /// Each thing that it says on blocking, and whether that is a yes.
    fn statements(&self, is_answered_no: bool) -> Vec<(Weight, bool)> {
        let mut found = vec![];
        for position in 0..self.words.len() {
            if let Some(weight) = self.block_word_weight(position) {
                let blocks_nothing = self.is_at(position + 1, "nothing no none nobody");
                found.push((weight, !self.is_denied_at(position) && !blocks_nothing && !is_answered_no));
            } else if self.is_wait_at(position) {
                let weight = if self.end == '?' { Weight::Topic } else { Weight::Sentence };
                found.push((weight, !self.is_denied_at(position)));
            }
        }
        found
    }

    fn block_word_weight(&self, position: usize) -> Option<Weight> {
        if !self.is_at(position, BLOCK_WORDS) {
            return None;
        }
        let is_question = self.end == '?';
        let is_our_act = self.is_at(position, "block") && (position == 0 || self.is_at(position - 1, "we to"));
        let is_about_decision = self.is_at(position, "blocks")
            && self.words[..position].iter().all(|word| is_among("this it but and so still", word));
        if self.is_marker() || is_about_decision && !is_question {
            return Some(Weight::Marker);
        }
        match (is_question, is_our_act) {
            (true, true) => None,
            (false, false) => Some(Weight::Sentence),
            _ => Some(Weight::Topic),
        }
    }

    /// Whether a phrase starts here that makes work wait for the decision.
    fn is_wait_at(&self, position: usize) -> bool {
        let is_due_first = self.is_at(position, SETTLING)
            && (self.is_at(position + 1, "before first prior upfront")
                || self.is_at(position + 1, "this it") && self.is_at(position + 2, "before first"));
        let is_work_stopped = INABILITIES.iter().any(|phrase| self.has_at(position, phrase))
            && self.words[position..].iter().any(|word| is_among(WORKING, word));
        is_due_first || is_work_stopped || WAITS.iter().any(|phrase| self.has_at(position, phrase))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn these_words_block() {
        for entry in [
            "no owner so blocks t2",
            "not yet decided and blocking",
            "cache or not blocking t2",
            "Store? Must be decided first.",
            "Store? Work cannot begin until this is answered.",
            "Store? Needs an answer before we start.",
            "Store? t2 waits on this.",
            "Store? Blocking. None.",
            "keep the cache, blocking, N/A",
            "Store? Blocking: no owner yet",
            "Store? Non-blocking, but it blocks the release.",
            "Store? Does this block t2? Yes.",
            "Should we block bots? Blocking.",
        ] {
            assert_eq!(blocks(entry, None), Some(true), "{entry}");
        }
    }

    #[test]
    fn these_do_not() {
        for entry in [
            "None of the remaining questions is blocking.",
            "There are no open decisions that block this.",
            "Should we block disposable emails? Owner decides later.",
            "Colour? Blocking: not really",
            "Colour? No longer a blocker.",
            "Colour? It blocks nothing.",
            "Colour? It does not need to be decided first.",
            "Colour? Not needed before launch, and nothing waits on it.",
            "Colour? Does this block t2? No.",
        ] {
            assert_ne!(blocks(entry, None), Some(true), "{entry}");
        }
    }
}
