//! Tables, by column name.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub code: Vec<String>,
    /// The text outside code spans, with one backtick in place of each.
    pub prose: String,
}

/// A table row, by lowercase column name.
pub struct Row(Vec<(String, Cell)>);

impl Row {
    pub fn cell(&self, names: &[&str]) -> Cell {
        names
            .iter()
            .find_map(|name| self.0.iter().find(|(column, _)| column == name))
            .map(|(_, cell)| cell.clone())
            .unwrap_or_default()
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.0.iter().map(|(_, cell)| cell)
    }
}

pub fn table_rows(source: &str) -> Vec<Row> {
    let source = escape_pipes_in_code(&with_headers_repeated(source));
    let (mut rows, mut columns, mut cells) = (vec![], Vec::<String>::new(), Vec::<Cell>::new());
    for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
        match (event, cells.last_mut()) {
            (Event::Start(Tag::TableCell), _) => cells.push(Cell::default()),
            (Event::Text(words), Some(cell)) => {
                cell.text.push_str(&words);
                cell.prose.push_str(&words);
            }
            (Event::Code(code), Some(cell)) => {
                cell.text.push_str(&code);
                cell.code.push(code.trim().into());
                cell.prose.push('`');
            }
            (Event::End(TagEnd::TableHead), _) => {
                columns = cells.drain(..).map(|cell| cell.text.trim().to_lowercase()).collect()
            }
            (Event::End(TagEnd::TableRow), _) => rows.push(Row(columns.iter().cloned().zip(cells.drain(..)).collect())),
            _ => {}
        }
    }
    rows
}

/// Rows that blank lines part from their table would be plain text, so each run gets the header again.
fn with_headers_repeated(source: &str) -> String {
    let lines: Vec<&str> = source.lines().collect();
    let is_row = |line: &str| line.trim_start().starts_with('|');
    let is_rule = |line: &str| line.contains('-') && line.chars().all(|letter| "|-: \t".contains(letter));
    let (mut mended, mut header) = (vec![], &[][..]);
    for run in lines.chunk_by(|left, right| is_row(left) == is_row(right)) {
        match run {
            [first, second, ..] if is_row(first) && is_rule(second) => header = &run[..2],
            [first, ..] if is_row(first) && !header.is_empty() => mended.extend([""].iter().chain(header)),
            _ if run.iter().any(|line| !line.trim().is_empty()) => header = &[],
            _ => {}
        }
        mended.extend(run);
    }
    mended.into_iter().copied().collect::<Vec<&str>>().join("\n")
}

/// A pipe in a cell's command would end the cell, and few writers escape it.
fn escape_pipes_in_code(source: &str) -> String {
    let escape = |line: &str| {
        let is_balanced_row = line.trim_start().starts_with('|') && line.matches('`').count().is_multiple_of(2);
        let parts = line.split('`').enumerate().map(|(index, part)| {
            if is_balanced_row && index % 2 == 1 { part.replace("\\|", "|").replace('|', "\\|") } else { part.into() }
        });
        parts.collect::<Vec<_>>().join("`")
    };
    source.lines().map(escape).collect::<Vec<_>>().join("\n")
}
