//! `node --test`, Jest, Vitest and Mocha.

use super::outcome::Outcome;
use super::summary::{Counts, between, count_and_label, number};
use std::mem::take;

#[derive(Default)]
pub struct Node {
    pub outcome: Outcome,
    /// Node reports a file in which no test ran as one passing test, named by the file's path.
    empty_files: u64,
    /// The next top-level result is a group of tests, whatever its name.
    has_children: bool,
    /// How many of `SUMMARY_LABELS` have just come in order. Other TAP producers print only some of them.
    summary_lines: usize,
    passed: u64,
    failed: u64,
}

impl Node {
    const SUMMARY_LABELS: [&str; 5] = ["tests", "suites", "pass", "fail", "cancelled"];

    pub fn read_line(&mut self, line: &str) {
        self.read_summary_line(line);
        let unindented = line.trim_start();
        if !["ok ", "not ok ", "✔ ", "✖ ", "﹣ ", "▶ "].iter().any(|mark| unindented.starts_with(mark)) {
            return;
        }
        if unindented.len() < line.len() {
            self.has_children = true;
        } else if !take(&mut self.has_children) && Self::passing_name(line).is_some_and(Self::is_test_file) {
            self.empty_files += 1;
        }
    }

    fn read_summary_line(&mut self, line: &str) {
        let position = take(&mut self.summary_lines);
        let Some(text) = line.strip_prefix("# ").or(line.strip_prefix("ℹ ")) else { return };
        let Some((label, count)) = text.split_once(' ') else { return };
        let Some(count) = number(count) else { return };
        if label != Self::SUMMARY_LABELS[position] {
            return;
        }
        match label {
            "pass" => self.passed = count,
            "fail" => self.failed = count,
            "cancelled" => {
                self.outcome.add_run(self.passed > take(&mut self.empty_files), self.failed > 0 || count > 0);
                return;
            }
            _ => {}
        }
        self.summary_lines = position + 1;
    }

    /// `ok 1 - name` or `✔ name (1.5ms)`
    fn passing_name(line: &str) -> Option<&str> {
        match line.strip_prefix("ok ") {
            Some(rest) => Some(rest.split_once(" - ")?.1),
            None => Some(between(line, "✔ ", "ms)")?.rsplit_once(" (")?.0),
        }
    }

    /// Node 20 prints absolute paths. A relative one must look like a test file, as tests get named `index.js` too.
    fn is_test_file(name: &str) -> bool {
        let Some((path, "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx")) = name.rsplit_once('.') else {
            return false;
        };
        if path.starts_with('/') || path.get(1..3) == Some(":\\") {
            return true;
        }
        let has_test_word = |text: &str| {
            text.split(|letter: char| !letter.is_alphanumeric()).any(|word| matches!(word, "test" | "tests" | "spec"))
        };
        let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
        // With a space it is more likely a sentence, such as `loads test/data.js`.
        if path.contains(' ') { !file.contains(' ') && has_test_word(file) } else { has_test_word(path) }
    }
}

#[derive(Default)]
pub struct Jest {
    pub outcome: Outcome,
}

impl Jest {
    pub fn read_line(&mut self, line: &str) {
        if line == "No tests found, exiting with code 0" {
            self.outcome.add(Outcome::NoneRan);
        } else if let Some(tests) = Self::counts(line, "Tests:       ") {
            self.outcome.add_run(tests.sum(&["passed", "failed"]) > 0, false);
        } else if let Some(suites) = Self::counts(line, "Test Suites: ") {
            // Failures are taken from the suites, which also count files that do not load.
            self.outcome.add_run(false, suites.sum(&["failed"]) > 0);
        }
    }

    fn counts<'a>(line: &'a str, heading: &str) -> Option<Counts<'a>> {
        let counts = line.strip_prefix(heading).filter(|counts| counts.ends_with(" total"))?;
        Counts::parse(counts, ", ")
    }
}

#[derive(Default)]
pub struct Vitest {
    pub outcome: Outcome,
    inside_summary: bool,
}

impl Vitest {
    /// The closing summary has two spaces after each heading, the live one on a terminal only one.
    pub fn read_line(&mut self, line: &str) {
        if line == "No test files found, exiting with code 0" {
            self.outcome.add(Outcome::NoneRan);
        } else if let Some(files) = Self::counts(line, " Test Files  ") {
            self.inside_summary = true;
            self.outcome.add_run(false, files.sum(&["failed"]) > 0);
        } else if self.inside_summary {
            if let Some(tests) = Self::counts(line, "      Tests  ") {
                self.outcome.add_run(tests.sum(&["passed", "expected fail"]) > 0, tests.sum(&["failed"]) > 0);
            } else if line.starts_with("     Errors  ") {
                self.outcome.add(Outcome::Failed);
            } else if line.starts_with("   Start at  ") {
                self.inside_summary = false;
            }
        }
    }

    /// `1 failed | 2 passed (3)`
    fn counts<'a>(line: &'a str, heading: &str) -> Option<Counts<'a>> {
        let (counts, total) = between(line, heading, ")")?.rsplit_once(" (")?;
        number(total)?;
        Counts::parse(counts, " | ")
    }
}

#[derive(Default)]
pub struct Mocha {
    pub outcome: Outcome,
    inside_summary: bool,
}

impl Mocha {
    /// `  1 passing (18ms)`, then `  1 pending` and `  1 failing` if there are any.
    pub fn read_line(&mut self, line: &str) {
        let inside_summary = take(&mut self.inside_summary);
        let Some((count, label)) = line.strip_prefix("  ").and_then(count_and_label) else { return };
        let time = between(label, "passing (", ")").unwrap_or_default();
        if number(time.trim_end_matches(['m', 's', 'h'])).is_some() {
            self.inside_summary = true;
            self.outcome.add_run(count > 0, false);
        } else if inside_summary && label == "pending" {
            self.inside_summary = true;
        } else if inside_summary && label == "failing" {
            self.outcome.add(Outcome::Failed);
        }
    }
}
