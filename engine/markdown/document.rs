//! A file's headings and sections, and edits that leave every other byte alone.

use super::html::HtmlHeading;
use super::words::{is_placeholder, slug, without_comments, without_number};
use crate::support::text::{self, BOM};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

pub struct Document {
    text: String,
    /// `text` for parsers, byte for byte as long: with no BOM or front matter, and `\n` for a lone `\r`.
    plain: String,
    front_matter: Range<usize>,
    headings: Vec<Heading>,
}

pub struct Heading {
    pub level: usize,
    /// As written, with its markup.
    pub title: String,
    /// As a reader sees it.
    pub words: String,
    pub is_underlined: bool,
    pub range: Range<usize>,
}

impl Heading {
    /// Case, emphasis, a number in front and a remark in brackets make no difference.
    pub fn is_called(&self, name: &str) -> bool {
        let words = without_number(&self.words);
        let before_remark = words.split(['(', '（', '{']).next().unwrap_or(words);
        slug(before_remark) == slug(name)
    }
}

impl Document {
    pub fn new(text: String) -> Document {
        let mut plain = if text.contains('\r') {
            text.split("\r\n").map(|piece| piece.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
        } else {
            text.clone()
        };
        let start = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let front_matter = start..start + front_matter_length(&plain[start..]);
        if front_matter.end > 0 {
            plain.replace_range(..front_matter.end, &"\n".repeat(front_matter.end));
        }
        Document { headings: headings(&plain), text, plain, front_matter }
    }

    /// Exactly as saved.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What parsers are given. Its positions are those of [`Document::text`].
    pub fn plain(&self) -> &str {
        &self.plain
    }

    pub fn front_matter(&self) -> &str {
        &self.text[self.front_matter.clone()]
    }

    pub fn headings(&self) -> &[Heading] {
        &self.headings
    }

    /// The headings after the document's own title.
    pub fn section_headings(&self) -> &[Heading] {
        match self.headings.split_first() {
            Some((title, rest)) if title.level == 1 => rest,
            _ => &self.headings,
        }
    }

    pub fn line_number(&self, position: usize) -> usize {
        let start = self.front_matter.end.min(position);
        self.text[..start].matches('\n').count() + text::line_number(&self.plain[start..], position - start)
    }

    /// The first section with one of `names`, the earlier names preferred. A subsection of another is not one.
    fn find(&self, names: &[&str]) -> Option<&Heading> {
        let top = self.section_headings().iter().map(|heading| heading.level).min().unwrap_or(2).max(2);
        let sections = || self.headings.iter().filter(|heading| heading.level <= top);
        names.iter().find_map(|name| sections().find(|heading| heading.is_called(name)))
    }

    /// What lies under `heading`, up to the next of its rank that `can_end` it.
    pub fn body_of(&self, heading: &Heading, can_end: impl Fn(&Heading) -> bool) -> Range<usize> {
        let mut later = self.headings.iter().filter(|other| other.range.start > heading.range.start);
        let next = later.find(|other| other.level <= heading.level.max(2) && can_end(other));
        heading.range.end..next.map_or(self.text.len(), |next| next.range.start)
    }

    pub fn body(&self, names: &[&str]) -> Option<Range<usize>> {
        Some(self.body_of(self.find(names)?, |_| true))
    }

    /// A section's text without comments; empty if it is absent.
    pub fn section(&self, names: &[&str]) -> String {
        self.body(names).map(|body| without_comments(&self.plain[body])).unwrap_or_default()
    }

    /// A section without its placeholder lines, if anything is left.
    pub fn settled(&self, names: &[&str]) -> Option<String> {
        let section = self.section(names);
        let lines: Vec<&str> = section.lines().filter(|line| !is_placeholder(line)).collect();
        Some(lines.join("\n").trim().to_owned()).filter(|rest| rest.contains(char::is_alphanumeric))
    }

    /// A section with content and no placeholder at all.
    pub fn fully_settled(&self, names: &[&str]) -> Option<String> {
        self.settled(names).filter(|_| !is_placeholder(&self.section(names)))
    }

    /// What comes before the first section.
    pub fn preamble(&self) -> &str {
        let sections = self.section_headings();
        let first = sections.iter().find(|heading| heading.level <= 2).or(sections.first());
        &self.plain[..first.map_or(self.plain.len(), |heading| heading.range.start)]
    }

    /// The document with `range` replaced by `new`, which gets the file's own line ends.
    pub fn with(&self, range: Range<usize>, new: &str) -> Document {
        let has_only_returns = self.text.contains('\r') && !self.text.contains('\n');
        let newline = if has_only_returns { "\r" } else { text::newline(&self.text) };
        let new = new.replace("\r\n", "\n").replace('\n', newline);
        Document::new([&self.text[..range.start], &new, &self.text[range.end..]].concat())
    }

    /// The document with this section's body replaced. A missing section goes before `before`, or at the end.
    pub fn with_section(&self, name: &str, body: &str, before: &[&str]) -> Document {
        let end = self.text.len();
        let (range, heading) = match (self.body(&[name]), self.find(before)) {
            (Some(range), _) => (range, String::new()),
            (None, Some(next)) => (next.range.start..next.range.start, format!("## {name}\n")),
            (None, None) => (end..end, format!("\n## {name}\n")),
        };
        let is_line_ended = range.start == 0 || self.plain[..range.start].ends_with('\n');
        let line_end = if is_line_ended { "" } else { "\n" };
        let gap = if range.end == end { "" } else { "\n" };
        self.with(range, &format!("{line_end}{heading}\n{}\n{gap}", body.trim()))
    }

    /// The document with `addition` at the end of this section.
    pub fn with_more(&self, name: &str, addition: &str, before: &[&str]) -> Document {
        let earlier = self.body(&[name]).map_or("", |body| self.plain[body].trim());
        self.with_section(name, &format!("{earlier}\n\n{addition}"), before)
    }

    /// The document with the heading called one of `names` renamed to the first of them.
    pub fn with_heading(&self, names: &[&str]) -> Document {
        match self.find(names) {
            Some(heading) => self.with(heading.range.clone(), &format!("## {}\n", names[0])),
            None => Document::new(self.text.clone()),
        }
    }

    /// The number of a line in this section that was meant to start the next one, such as `next`, but is swallowed
    /// by an open fence or HTML block, or reads as a sentence above a rule.
    pub fn hidden_heading(&self, name: &str, next: &str) -> Option<usize> {
        let body = self.body(&[name])?;
        let lines: Vec<&str> = self.plain[body.clone()].lines().map(str::trim_end).collect();
        let fences = |lines: &[&str]| lines.iter().filter(|line| is_fence(line)).count();
        let has_text = |lines: &[&str]| lines.iter().any(|line| !line.is_empty());
        let is_heading = |&index: &usize| {
            let (before, line, after) = (&lines[..index], lines[index], &lines[index + 1..]);
            let is_quoted = || fences(before) % 2 == 1 && fences(after) > 0;
            let is_underlined = || {
                let stands_apart = !line.is_empty() && before.last() == Some(&"") && has_text(before);
                stands_apart && after.split_first().is_some_and(|(rule, rest)| is_underline(rule) && has_text(rest))
            };
            line.strip_prefix("## ") == Some(next) || (line.starts_with("## ") || is_underlined()) && !is_quoted()
        };
        Some((0..lines.len()).find(is_heading)? + self.line_number(body.start))
    }
}

fn front_matter_length(source: &str) -> usize {
    let mut lines = source.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else { return 0 };
    // A rule at the top of a page is followed by a blank line or a heading.
    if lines.clone().next().is_none_or(|line| line.trim().is_empty() || line.starts_with("# ") && !line.contains('=')) {
        return 0;
    }
    let mut length = opening.len();
    for line in lines {
        length += line.len();
        if line.trim_end() == opening.trim_end() || line.trim_end() == "..." {
            return length;
        }
    }
    0
}

fn headings(source: &str) -> Vec<Heading> {
    let mut found: Vec<Heading> = vec![];
    let mut depth = 0;
    let mut is_inside = false;
    for (event, range) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            // A heading in a quote or a list belongs to that.
            Event::Start(Tag::BlockQuote(_) | Tag::Item) => depth += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::Item) => depth -= 1,
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                if let Some(heading) = heading(source, level as usize, range) {
                    found.push(heading);
                    is_inside = true;
                }
            }
            Event::Start(Tag::HtmlBlock) if depth == 0 => found.extend(html_heading(source, range)),
            Event::End(TagEnd::Heading(_)) => is_inside = false,
            Event::Text(words) | Event::Code(words) if is_inside => {
                found.last_mut().into_iter().for_each(|heading| heading.words.push_str(&words));
            }
            _ => {}
        }
    }
    found
}

fn heading(source: &str, level: usize, range: Range<usize>) -> Option<Heading> {
    let written = source[range.clone()].trim();
    let range = text::line_start(source, range.start)..range.end;
    let Some((title, underline)) = written.rsplit_once('\n') else {
        let title = written.trim_matches(['#', ' ', '\t']).into();
        return Some(Heading { level, title, words: String::new(), is_underlined: false, range });
    };
    // People end a section with `---` right under its last sentence, which Markdown would make a heading.
    let title = title.trim();
    let is_sentence = title.contains(['\n', '`', '|']) || title.contains(": ") || title.ends_with(['.', '。']);
    let rest = source[range.end..].trim_start();
    if underline.trim() == "---" && (is_sentence || rest.is_empty() || rest.starts_with("## ")) {
        return None;
    }
    Some(Heading { level, title: text::one_line(title), words: String::new(), is_underlined: true, range })
}

/// The heading that opens this block of HTML, if it has its lines to itself.
fn html_heading(source: &str, block: Range<usize>) -> Option<Heading> {
    let html = source[block.clone()].trim_start();
    let HtmlHeading { level, words, length } = HtmlHeading::at_start(html)?;
    let rest_of_line = html[length..].split_inclusive('\n').next().unwrap_or_default();
    let range = text::line_start(source, block.start)..block.end - html.len() + length + rest_of_line.len();
    rest_of_line.trim().is_empty().then(|| Heading { level, title: words.clone(), words, is_underlined: false, range })
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark))
}

fn is_underline(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty() && ['-', '='].iter().any(|&mark| line.trim_matches(mark).is_empty())
}

/// `prose` made safe to put in a section: it can open no heading, fence or comment that outlasts it.
pub fn as_text(prose: &str) -> String {
    let prose = prose.replace("\r\n", "\n").replace('\r', "\n");
    let probe = Document::new(format!("## start\n\n{prose}\n\n## end\n"));
    let sections = probe.headings.iter().filter(|heading| heading.level <= 2).map(|heading| &*heading.title);
    if sections.eq(["start", "end"])
        && probe.hidden_heading("start", "Completion").is_none()
        && !prose.lines().any(is_underline)
        && !prose.contains("<!--")
        && !prose.contains("<<<<<<< ")
    {
        return prose;
    }
    let escape = |line: &str| {
        let opens_block = is_fence(line) || is_underline(line) || line.trim_start().starts_with(['#', '<']);
        if opens_block { format!("\\{}", line.trim_start()) } else { line.replace("<!--", "\\<!--") }
    };
    prose.lines().map(escape).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::testing::seeded;
    use proptest::prelude::*;

    #[test]
    fn a_heading_counts_in_any_form_with_any_line_end() {
        for heading in [
            "## Resume Note",
            "   ## Resume Note ##",
            "##\t*Resume* note:",
            "Resume Note\n-----------",
            "Resume Note\n---",
            "Resume Note\n=",
            "# Resume Note",
            "## 7. 📝 Resume Note（续）",
            "## [Resume Note](#top)",
            "<h2>Resume Note</h2>",
            " <H2 id=\"note\">\n<b>Resume</b> Note\n</H2>",
        ] {
            for newline in ["\n", "\r\n", "\r"] {
                let text =
                    format!("\u{feff}# Task\n\n{heading}\n\nGo on\n\nLater\n-----\n\nKept\n").replace('\n', newline);
                let document = Document::new(text.clone());
                assert_eq!(document.section(&["Resume Note"]), "Go on", "{text:?}");
                assert_eq!(document.with_section("Resume Note", "New", &[]).text(), text.replace("Go on", "New"));
            }
        }
    }

    #[test]
    fn a_rule_under_a_sentence_or_front_matter_makes_no_heading() {
        let document =
            Document::new("---\nstatus: a\n---\n## One-line\n\nA shop.\n---\n\n## Next\n\nTea\n---\n".into());
        assert_eq!(document.section(&["One-line"]), "A shop.");
        assert_eq!(document.section(&["Next"]), "Tea");
        assert_eq!(document.line_number(document.headings()[1].range.start), 9);
    }

    #[test]
    fn a_subsection_is_not_taken_for_a_section() {
        let document = Document::new("# Task\n\n## Notes\n\n### Completion\n\nTheirs\n".into());
        assert_eq!(document.body(&["Completion"]), None);
        assert_eq!(Document::new("# Task\n\n### Completion\n\nOurs\n".into()).section(&["Completion"]), "Ours");
    }

    proptest! {
        #![proptest_config(seeded(300))]
        #[test]
        fn any_note_stays_inside_its_section(note in "(#|## |```|~~~|<!--|<div>|-|---|=|a|b\\.| |\n|\r){1,12}") {
            let original = "# Task\n\n## Note\n\nOld\n\n## Completion\n\nKept\n";
            let noted = Document::new(original.into()).with_section("Note", &as_text(&format!("x{note}")), &[]);
            let restored = noted.with_section("Note", "Old", &[]);
            prop_assert_eq!(restored.text(), original);
        }
    }
}
