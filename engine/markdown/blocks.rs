//! The parser's events as a flat list of blocks, so that a reader can account for every one.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

/// Stands in for a pipe inside backticks, which would end a cell although few writers escape it.
const PIPE: &str = "\u{1}";

#[derive(Clone, Debug, PartialEq)]
pub enum Span {
    /// Without emphasis. A line break is `\n`.
    Text(String),
    Code(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inline(pub Vec<Span>);

#[derive(Debug)]
pub struct Block {
    pub line: usize,
    /// How many list items it lies in. An item lies in itself.
    pub depth: usize,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Heading(Inline),
    Paragraph(Inline),
    /// An item's first paragraph. The rest of it follows as blocks of its own.
    Item {
        text: Inline,
        is_ticked: bool,
    },
    Code {
        language: String,
        text: String,
    },
    /// What is left of an HTML block without its closed comments.
    Html(String),
    Table(Table),
}

#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Debug)]
pub struct Row {
    pub line: usize,
    /// One for each column.
    pub cells: Vec<Inline>,
    /// How many were written. The parser drops those past the last column.
    pub written_cells: usize,
}

impl Inline {
    /// As a reader sees it, code included.
    pub fn words(&self) -> String {
        self.0.iter().map(|(Span::Text(text) | Span::Code(text))| text.as_str()).collect()
    }

    /// With the code in backticks again.
    pub fn with_backticks(&self) -> String {
        let written = |span: &Span| match span {
            Span::Text(text) => text.clone(),
            Span::Code(code) => format!("`{code}`"),
        };
        self.0.iter().map(written).collect()
    }

    pub fn code(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|span| if let Span::Code(code) = span { Some(code.as_str()) } else { None })
    }

    pub fn prose(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|span| if let Span::Text(text) = span { Some(text.as_str()) } else { None })
    }

    fn push_text(&mut self, more: &str) {
        let more = more.replace(PIPE, "|");
        match self.0.last_mut() {
            Some(Span::Text(text)) => text.push_str(&more),
            _ => self.0.push(Span::Text(more)),
        }
    }
}

impl Block {
    /// Every run of text in it.
    pub fn inlines(&self) -> Vec<&Inline> {
        match &self.kind {
            Kind::Heading(text) | Kind::Paragraph(text) | Kind::Item { text, .. } => vec![text],
            Kind::Table(table) => table.rows.iter().flat_map(|row| &row.cells).collect(),
            Kind::Code { .. } | Kind::Html(_) => vec![],
        }
    }
}

/// The blocks of `source`, whose first line has the number `first_line`.
pub fn blocks(source: &str, first_line: usize) -> Vec<Block> {
    let source: String = source.split_inclusive('\n').map(hide_pipes_in_code).collect();
    let line_starts = source.match_indices('\n').map(|(end, _)| end + 1).collect();
    let mut reader = Reader { source: &source, line_starts, first_line, blocks: vec![], depth: 0, is_open: false };
    for (event, range) in
        Parser::new_ext(&source, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS).into_offset_iter()
    {
        reader.take(event, range);
    }
    reader.blocks
}

struct Reader<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    first_line: usize,
    blocks: Vec<Block>,
    depth: usize,
    /// Whether text goes to the last block.
    is_open: bool,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(TagEnd::Item) => {
                self.depth -= 1;
                self.is_open = false;
            }
            Event::End(TagEnd::TableHead) => {
                if let Some(table) = self.table() {
                    let cells = table.rows.pop().map(|head| head.cells).unwrap_or_default();
                    table.columns = cells.iter().map(Inline::words).collect();
                }
            }
            Event::End(TagEnd::Paragraph) => {
                self.is_open = false;
                self.rejoin_rows(range);
            }
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::Table) | Event::Rule => self.is_open = false,
            Event::TaskListMarker(is_done) => {
                if let Some(Block { kind: Kind::Item { is_ticked, .. }, .. }) = self.blocks.last_mut() {
                    *is_ticked = is_done;
                }
            }
            Event::Text(more) => match self.blocks.last_mut() {
                Some(Block { kind: Kind::Code { text, .. }, .. }) if self.is_open => *text += &more.replace(PIPE, "|"),
                _ => self.inline(range).push_text(&more),
            },
            Event::Code(code) => self.inline(range).0.push(Span::Code(code.trim().replace(PIPE, "|"))),
            Event::SoftBreak | Event::HardBreak => self.inline(range).push_text("\n"),
            Event::InlineHtml(html) if html.starts_with("<br") => self.inline(range).push_text("\n"),
            Event::InlineHtml(html) if !html.starts_with("<!--") => self.inline(range).push_text(&html),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Item => {
                self.depth += 1;
                self.open(range, Kind::Item { text: Inline::default(), is_ticked: false });
            }
            Tag::Heading { .. } => self.open(range, Kind::Heading(Inline::default())),
            Tag::Paragraph if !self.is_open => self.open(range, Kind::Paragraph(Inline::default())),
            Tag::BlockQuote(_) | Tag::List(_) => self.is_open = false,
            Tag::CodeBlock(kind) => {
                let language = match kind {
                    CodeBlockKind::Fenced(info) => info.split_whitespace().next().unwrap_or_default().to_lowercase(),
                    CodeBlockKind::Indented => String::new(),
                };
                self.open(range, Kind::Code { language, text: String::new() });
            }
            Tag::HtmlBlock => {
                let html = without_closed_comments(&self.source[range.clone()]).replace(PIPE, "|");
                if !html.trim().is_empty() {
                    self.open(range, Kind::Html(html));
                }
                self.is_open = false;
            }
            Tag::Table(_) => self.open(range, Kind::Table(Table::default())),
            Tag::TableHead | Tag::TableRow => {
                let row =
                    Row { line: self.line(&range), cells: vec![], written_cells: cell_count(&self.source[range]) };
                if let Some(table) = self.table() {
                    table.rows.push(row);
                }
            }
            Tag::TableCell => {
                if let Some(row) = self.table().and_then(|table| table.rows.last_mut()) {
                    row.cells.push(Inline::default());
                }
            }
            _ => {}
        }
    }

    fn line(&self, range: &Range<usize>) -> usize {
        self.first_line + self.line_starts.partition_point(|&start| start <= range.start)
    }

    fn open(&mut self, range: Range<usize>, kind: Kind) {
        self.blocks.push(Block { line: self.line(&range), depth: self.depth, kind });
        self.is_open = true;
    }

    fn table(&mut self) -> Option<&mut Table> {
        if let Kind::Table(table) = &mut self.blocks.last_mut()?.kind { Some(table) } else { None }
    }

    /// Where text goes now. In a tight list it comes with no paragraph around it.
    fn inline(&mut self, range: Range<usize>) -> &mut Inline {
        if !self.is_open {
            self.open(range, Kind::Paragraph(Inline::default()));
        }
        let inline = self.blocks.last_mut().and_then(|block| match &mut block.kind {
            Kind::Heading(text) | Kind::Paragraph(text) | Kind::Item { text, .. } => Some(text),
            Kind::Table(table) => table.rows.last_mut()?.cells.last_mut(),
            Kind::Code { .. } | Kind::Html(_) => None,
        });
        inline.expect("the parser gives text only inside a paragraph, item, heading or cell")
    }

    /// Rows that a blank line or a comment parts from their table are a paragraph to Markdown, but not to their writer.
    fn rejoin_rows(&mut self, paragraph: Range<usize>) {
        let rows = &self.source[paragraph];
        let [.., Block { kind: Kind::Table(table), .. }, Block { kind: Kind::Paragraph(_), line, .. }] =
            &mut self.blocks[..]
        else {
            return;
        };
        if !rows.lines().all(|row| row.trim_start().starts_with('|')) {
            return;
        }
        let rule = "|-".repeat(table.columns.len());
        let alone = blocks(&format!("{}|\n{rule}|\n{rows}", rule.replace('-', "x")), line.saturating_sub(2));
        if let Ok([Block { kind: Kind::Table(more), .. }]) = <[Block; 1]>::try_from(alone) {
            table.rows.extend(more.rows);
            self.blocks.pop();
        }
    }
}

fn hide_pipes_in_code(line: &str) -> String {
    let mut hidden = String::new();
    let mut rest = line;
    while let Some(start) = rest.find('`') {
        let code = rest[start..].trim_start_matches('`');
        let width = rest.len() - start - code.len();
        let is_escaped = rest[..start].ends_with('\\');
        hidden += &rest[..start + width];
        rest = code;
        if let Some(end) = closing_backticks(code, width).filter(|_| !is_escaped) {
            hidden += &code[..end + width].replace('|', PIPE);
            rest = &code[end + width..];
        }
    }
    hidden + rest
}

/// Where the first run of exactly `width` backticks starts.
fn closing_backticks(text: &str, width: usize) -> Option<usize> {
    let mut position = 0;
    for run in text.as_bytes().chunk_by(|left, right| left == right) {
        if run[0] == b'`' && run.len() == width {
            return Some(position);
        }
        position += run.len();
    }
    None
}

fn cell_count(row: &str) -> usize {
    let row = row.trim().replace("\\|", "x");
    let cells = row.strip_prefix('|').unwrap_or(&row);
    let cells = without_closed_comments(cells);
    cells.trim_end_matches(['|', ' ', '\t']).split('|').count()
}

fn without_closed_comments(html: &str) -> String {
    let mut kept = String::new();
    let mut rest = html;
    while let Some((before, after)) = rest.split_once("<!--") {
        let Some((_, after)) = after.split_once("-->") else { break };
        kept += before;
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::testing::seeded;
    use proptest::prelude::*;

    #[test]
    fn pipes_in_code_stay_in_their_cell_and_parted_rows_rejoin_their_table() {
        let read =
            blocks("| A | B |\n|-|-|\n| 1 | `a | b \\| c` |\n\n<!-- later -->\n| 2 | ``x ` | y`` | extra |\n", 10);
        let [Block { kind: Kind::Table(table), .. }] = &read[..] else { panic!("{read:?}") };
        let rows: Vec<_> = table.rows.iter().map(|row| (row.line, row.written_cells, row.cells[1].words())).collect();
        assert_eq!(rows, [(12, 2, "a | b \\| c".into()), (15, 3, "x ` | y".into())]);
    }

    #[test]
    fn items_know_their_depth_and_their_box() {
        let read = blocks("- [x] One\n  - Two\n\n  More\n", 1);
        let outline: Vec<_> = read.iter().map(|block| (block.line, block.depth, block.inlines()[0].words())).collect();
        assert_eq!(outline, [(1, 1, "One".into()), (2, 2, "Two".into()), (4, 1, "More".into())]);
        assert!(matches!(read[0].kind, Kind::Item { is_ticked: true, .. }));
    }

    proptest! {
        #![proptest_config(seeded(1000))]
        #[test]
        fn no_word_is_lost(before in "(- |1\\. |> |  |\n|\n\n|# |```\n|\\|a\\|b\\|\n\\|-\\|-\\|\n|---\n|<p>|`|\\*){0,8}") {
            let read = format!("{:?}", blocks(&format!("{before}\n\nword\n"), 1));
            prop_assert!(read.contains("word"), "{}", read);
        }
    }
}
