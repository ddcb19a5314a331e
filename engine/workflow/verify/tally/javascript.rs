//! `node --test`, Jest, Vitest and Mocha.

use super::outcome::Outcome;
use super::summary::{Counts, between, count_and_label, number};
use std::mem::take;

#[derive(Default)]
pub struct Node {
    pub outcome: Outcome,
    pub has_empty_run: bool,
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
        let junit_pass = between(line, "\t<testcase name=\"", "/>").and_then(|rest| rest.split('"').next());
        if junit_pass.is_some_and(Self::is_test_file) {
            self.empty_files += 1;
        }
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
        let Some(text) = line.strip_prefix("# ").or(line.strip_prefix("ℹ ")).or(between(line, "\t<!-- ", " -->"))
        else {
            return;
        };
        let Some((label, count)) = text.split_once(' ') else { return };
        let Some(count) = number(count) else { return };
        if label != Self::SUMMARY_LABELS[position] {
            return;
        }
        match label {
            "pass" => self.passed = count,
            "fail" => self.failed = count,
            "cancelled" => {
                let some_ran = self.passed > take(&mut self.empty_files);
                self.outcome.add_run(some_ran, self.failed > 0 || count > 0);
                self.has_empty_run |= !some_ran;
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
    pub has_empty_run: bool,
}

impl Jest {
    pub fn read_line(&mut self, line: &str) {
        if line == "No tests found, exiting with code 0" {
            self.outcome.add(Outcome::NoneRan);
        } else if let Some(tests) = Self::counts(line, "Tests:       ") {
            let some_ran = tests.sum(&["passed", "failed"]) > 0;
            self.outcome.add_run(some_ran, false);
            self.has_empty_run |= !some_ran;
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
    pub has_empty_run: bool,
    inside_summary: bool,
    inside_junit: bool,
}

impl Vitest {
    /// The closing summary has two spaces after each heading, the live one on a terminal only one.
    pub fn read_line(&mut self, line: &str) {
        self.read_report_line(line);
        if line == "No test files found, exiting with code 0" {
            self.outcome.add(Outcome::NoneRan);
        } else if let Some(files) = Self::counts(line, " Test Files  ") {
            self.inside_summary = true;
            self.outcome.add_run(false, files.sum(&["failed"]) > 0);
        } else if self.inside_summary {
            if let Some(tests) = Self::counts(line, "      Tests  ") {
                let some_ran = tests.sum(&["passed", "expected fail"]) > 0;
                self.outcome.add_run(some_ran, tests.sum(&["failed"]) > 0);
                self.has_empty_run |= !some_ran;
            } else if line.starts_with("     Errors  ") {
                self.outcome.add(Outcome::Failed);
            } else if line.starts_with("   Start at  ") {
                self.inside_summary = false;
            }
        }
    }

    /// The `json`, `junit` and `tap` reporters, which print no summary.
    fn read_report_line(&mut self, line: &str) {
        let count = |label: &str| {
            let digits = line.split_once(label)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?;
            number(digits)
        };
        if line.starts_with("{\"numTotalTestSuites\":") {
            if let (Some(passed), Some(failed)) = (count("\"numPassedTests\":"), count("\"numFailedTests\":")) {
                self.outcome.add_run(passed > 0, failed > 0);
            }
        } else if line.starts_with("<testsuites name=\"vitest tests\"") {
            self.inside_junit = true;
            self.outcome.add_run(false, count(" failures=\"") > Some(0));
        } else if line == "</testsuites>" {
            self.inside_junit = false;
        } else if self.inside_junit && line.starts_with("    <testsuite ") {
            self.outcome.add_run(count(" tests=\"") > count(" skipped=\""), false);
        } else if line.starts_with("ok ") && line.ends_with(" # SKIP {") {
            self.outcome.add(Outcome::NoneRan);
        } else if line.trim_start().starts_with("ok ") && line.contains(" # time=") && line.ends_with("ms") {
            self.outcome.add(Outcome::SomeRan);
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
    pub has_empty_run: bool,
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
            self.has_empty_run |= count == 0;
        } else if inside_summary && label == "pending" {
            self.inside_summary = true;
        } else if inside_summary && label == "failing" {
            self.outcome.add(Outcome::Failed);
        }
    }
}
