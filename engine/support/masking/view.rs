//! A rewritten copy of a text that remembers where each of its bytes came from.

use std::ops::Range;

#[derive(Default)]
pub struct View {
    pub bytes: Vec<u8>,
    origins: Vec<Range<usize>>,
}

impl View {
    pub fn new(text: &[u8]) -> Self {
        Self { bytes: text.to_vec(), origins: (0..text.len()).map(|index| index..index + 1).collect() }
    }

    /// The part of the original text that a range of this view stands for. The range must not be empty.
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        self.origins[range.start].start..self.origins[range.end - 1].end
    }

    /// Whether something was taken out just before `index`.
    pub fn has_gap_before(&self, index: usize) -> bool {
        index > 0 && index < self.bytes.len() && self.origins[index - 1].end < self.origins[index].start
    }

    /// Adds `bytes` in place of `origin`. Adding nothing leaves no gap.
    pub fn push(&mut self, bytes: &[u8], origin: Range<usize>) {
        if bytes.is_empty()
            && let Some(last) = self.origins.last_mut()
        {
            last.end = origin.end;
        }
        for byte in bytes {
            self.bytes.push(*byte);
            self.origins.push(origin.clone());
        }
    }

    pub fn filtered(&self, is_kept: fn(&u8) -> bool) -> Self {
        let mut view = Self::default();
        for (byte, origin) in self.bytes.iter().zip(&self.origins) {
            if is_kept(byte) {
                view.bytes.push(*byte);
                view.origins.push(origin.clone());
            }
        }
        view
    }

    /// Lines put end to end, without their indentation and borders. An empty line still separates.
    pub fn unwrapped(&self) -> Self {
        // The bytes outside ASCII are there for the borders of boxes and tables.
        let is_margin = |byte: &u8| byte.is_ascii_whitespace() || b"\\|>#".contains(byte) || !byte.is_ascii();
        let mut view = Self::default();
        let mut start = 0;
        for run in self.bytes.chunk_by(|left, right| is_margin(left) == is_margin(right)) {
            let count = |wanted: u8| run.iter().filter(|byte| **byte == wanted).count();
            let line_ends = count(b'\n').max(count(b'\r'));
            if line_ends != 1 {
                view.bytes.extend_from_slice(run);
                view.origins.extend_from_slice(&self.origins[start..start + run.len()]);
            }
            start += run.len();
        }
        view
    }
}

/// Where `wanted`, which is short, occurs in `text`.
pub fn occurrences(text: &[u8], wanted: &[u8]) -> Vec<usize> {
    (0..text.len()).filter(|&index| text[index] == wanted[0] && text[index..].starts_with(wanted)).collect()
}
