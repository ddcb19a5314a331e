//! Fields such as `**Status**: accepted`, with or without emphasis.

use std::ops::Range;

/// Where the value lies. It ends at the next field of its line, or at the line's end.
pub fn field_range(source: &str, name: &str) -> Option<Range<usize>> {
    source.to_ascii_lowercase().match_indices(&name.to_ascii_lowercase()).find_map(|(start, _)| {
        let (before, rest) =
            (&source[..start], source[start + name.len()..].trim_start_matches('*').strip_prefix(':')?);
        let lead = before.rsplit('\n').next()?.trim_start_matches(['\u{feff}', '>', '-', '+', '*', ' ', '\t']);
        let starts_field =
            lead.is_empty() || !lead.starts_with('#') && (lead.trim_end().ends_with('|') || lead.ends_with(" **"));
        let is_in_comment = before.rfind("<!--") > before.rfind("-->");
        (starts_field && !is_in_comment).then_some(())?;
        let value = rest.trim_start_matches('*').trim_start_matches([' ', '\t']);
        let line = value.split(['|', '\n']).next()?;
        let own = next_label(line)
            .map_or(line, |label| line[..label].trim_end_matches([' ', '·', '•', ',', ';', '-', '—', '/']));
        let offset = source.len() - value.len();
        Some(offset..offset + own.trim_end().len())
    })
}

/// Where the first `**Label**:` or `**Label:**` starts.
fn next_label(line: &str) -> Option<usize> {
    let (start, rest) = line.split_once("**")?;
    let (label, after) = rest.split_once("**")?;
    (label.ends_with(':') || after.starts_with(':')).then_some(start.len())
}

/// Where the first ` | **Label**:` of a line starts.
pub fn next_field(line: &str) -> Option<usize> {
    line.match_indices(" | ").map(|(start, _)| start).find(|start| next_label(&line[start + 3..]) == Some(0))
}

pub fn field<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    field_range(source, name).map(|range| &source[range])
}

/// A value that is one keyword, in lowercase with `_` between words.
pub fn keyword(value: &str) -> String {
    super::slug(value).replace('-', "_")
}

/// A field's value and the lines under it, up to the next label or heading.
pub fn field_block<'a>(source: &'a str, name: &str) -> &'a str {
    let rest = field_range(source, name).map_or("", |range| &source[range.start..]);
    let is_end = |line: &str| {
        let content = line.trim_start_matches(['>', '-', ' ']);
        line.starts_with('#') || next_label(content) == Some(0) || line.starts_with("**")
    };
    &rest[..rest
        .match_indices('\n')
        .map(|(end, _)| end)
        .find(|end| is_end(rest[end + 1..].lines().next().unwrap_or_default()))
        .unwrap_or(rest.len())]
}

/// A field's value with the lines that it wraps onto, as one line.
pub fn field_paragraph(source: &str, name: &str) -> Option<String> {
    let first = field(source, name)?;
    let wrapped = field_block(source, name).lines().skip(1).map(|line| line.trim_start_matches(['>', ' ']).trim_end());
    let wrapped = wrapped.take_while(|line| !line.is_empty() && !line.starts_with("- ["));
    Some([first].into_iter().chain(wrapped).collect::<Vec<_>>().join(" ").trim().into())
}
