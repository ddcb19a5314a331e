//! Reads a command's output for test runners' own reports that nothing ran or that something failed.
//!
//! An exit code of 0 does not say that a test was executed: most runners also give it when a filter matches nothing
//! or every test is skipped. Output that is not recognised draws no objection. The formats, and the cases that they
//! leave open, are in `tests/fixtures/runners`.

use std::mem::take;

/// Why a command that exited 0 still does not count as a passing test run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    NoTestRan { runner: &'static str },
    TestsFailed { runner: &'static str },
}

/// What each known runner has reported so far, in constant memory.
#[derive(Default)]
pub struct Tally {
    pytest: Pytest,
    unittest: Unittest,
    cargo: Cargo,
    go: Go,
    node: Node,
    jest: Jest,
    vitest: Vitest,
    mocha: Mocha,
    maven: Maven,
    rspec: Rspec,
    dotnet: Dotnet,
}

impl Tally {
    /// Takes one line of output, without colour codes.
    pub fn read_line(&mut self, line: &str) {
        let line = line.trim_end();
        if line.is_empty() {
            return;
        }
        self.pytest.read_line(line);
        self.unittest.read_line(line);
        self.cargo.read_line(line);
        self.go.read_line(line);
        self.node.read_line(line);
        self.jest.read_line(line);
        self.vitest.read_line(line);
        self.mocha.read_line(line);
        self.maven.read_line(line);
        self.rspec.read_line(line);
        self.dotnet.read_line(line);
    }

    /// A failure of any runner comes before another runner's empty run.
    pub fn objection(&self) -> Option<Objection> {
        let outcomes = [
            ("pytest", self.pytest.outcome),
            ("unittest", self.unittest.outcome),
            ("cargo test", self.cargo.outcome()),
            ("go test", self.go.outcome),
            ("node --test", self.node.outcome),
            ("Jest", self.jest.outcome),
            ("Vitest", self.vitest.outcome),
            ("Mocha", self.mocha.outcome),
            ("Maven Surefire", self.maven.outcome),
            ("RSpec", self.rspec.outcome),
            ("dotnet test", self.dotnet.outcome),
        ];
        let runner_with = |wanted| outcomes.iter().find(|(_, outcome)| *outcome == wanted).map(|(runner, _)| *runner);
        if let Some(runner) = runner_with(Outcome::Failed) {
            return Some(Objection::TestsFailed { runner });
        }
        runner_with(Outcome::NoneRan).map(|runner| Objection::NoTestRan { runner })
    }
}

/// Ordered so that the greatest of a runner's reports (one per package, module or binary) stands for them all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    #[default]
    NotSeen,
    NoneRan,
    SomeRan,
    Failed,
}

impl Outcome {
    fn add(&mut self, report: Outcome) {
        *self = report.max(*self);
    }

    fn add_run(&mut self, some_ran: bool, some_failed: bool) {
        if some_failed {
            self.add(Outcome::Failed);
        } else if some_ran {
            self.add(Outcome::SomeRan);
        } else {
            self.add(Outcome::NoneRan);
        }
    }
}

#[derive(Default)]
struct Pytest {
    outcome: Outcome,
    /// More than one while a test runs pytest itself, as tests of plugins do.
    open_runs: u32,
}

impl Pytest {
    fn read_line(&mut self, line: &str) {
        let text = between(line, "=", "=").map_or(line, |inner| inner.trim_matches('=').trim());
        if text == "test session starts" {
            self.open_runs = self.open_runs.saturating_add(1);
        } else if let Some(summary) = Self::summary(text) {
            self.open_runs = self.open_runs.saturating_sub(1);
            if self.open_runs == 0 {
                self.outcome.add(summary);
            }
        } else if self.open_runs == 0
            && let Some(marks) = Self::progress_marks(line)
        {
            // `-qq` prints neither a heading nor a summary, only these marks.
            self.outcome.add_run(marks.contains(['.', 'x', 'X']), marks.contains(['F', 'E']));
        }
    }

    /// `1 failed, 2 passed in 0.05s`, followed by ` (0:01:05)` after a long run.
    fn summary(text: &str) -> Option<Outcome> {
        let (results, time) = text.rsplit_once(" in ")?;
        let seconds = time.split_once(" (").map_or(time, |(seconds, _)| seconds);
        let (whole, hundredths) = seconds.strip_suffix('s')?.split_once('.')?;
        if number(whole).is_none() || number(hundredths).is_none() || hundredths.len() != 2 {
            return None;
        }
        if results == "no tests ran" {
            return Some(Outcome::NoneRan);
        }
        let mut outcome = Outcome::NotSeen;
        for result in results.split(", ") {
            if Self::is_collect_only(result) {
                outcome.add(Outcome::NoneRan);
                continue;
            }
            // pytest leaves out counts of zero, so this is another program's line.
            let (_, label) = count_and_label(result).filter(|(count, _)| *count > 0)?;
            match label {
                "failed" | "error" | "errors" | "subtests failed" => outcome.add(Outcome::Failed),
                "passed" | "xfailed" | "xpassed" | "subtests passed" => outcome.add(Outcome::SomeRan),
                "skipped" | "deselected" | "warning" | "warnings" => outcome.add(Outcome::NoneRan),
                // Plugins add labels of their own, such as `rerun`.
                _ => {}
            }
        }
        (outcome != Outcome::NotSeen).then_some(outcome)
    }

    /// `7 tests collected`, `1/7 tests collected (6 deselected)` or `no tests collected`.
    fn is_collect_only(result: &str) -> bool {
        let result = result.split_once(" (").map_or(result, |(result, _)| result);
        let Some((amount, "test collected" | "tests collected")) = result.split_once(' ') else { return false };
        amount == "no" || amount.split('/').all(|part| number(part).is_some())
    }

    /// `..s    [100%]`
    fn progress_marks(line: &str) -> Option<&str> {
        let (marks, percent) = line.strip_suffix("%]")?.rsplit_once(" [")?;
        number(percent.trim_start())?;
        let marks = marks.trim_end();
        (percent.len() == 3 && consists_of(marks, ".sxXFERuy,-")).then_some(marks)
    }
}

#[derive(Default)]
struct Unittest {
    outcome: Outcome,
    /// From `Ran 2 tests in 0.001s`, until the verdict that follows it.
    tests: Option<u64>,
    /// Skipped classes and subtests count as skips but not as tests, so the two numbers can hide a passing test.
    saw_pass: bool,
}

impl Unittest {
    fn read_line(&mut self, line: &str) {
        if let Some(tests) = Self::test_count(line) {
            self.tests = Some(tests);
        } else if let Some(tests) = self.tests {
            self.read_verdict(line, tests);
        } else if consists_of(line, ".sx") {
            self.saw_pass |= line.contains(['.', 'x']);
        } else if line == "ok" || line.ends_with(" ... ok") {
            self.saw_pass = true;
        }
    }

    fn test_count(line: &str) -> Option<u64> {
        let (tests, seconds) = between(line, "Ran ", "s")?.split_once(" in ")?;
        let (count, "test" | "tests") = count_and_label(tests)? else { return None };
        is_decimal(seconds).then_some(count)
    }

    /// `OK`, `OK (skipped=1, expected failures=1)`, `FAILED (errors=1)` or `NO TESTS RAN`.
    fn read_verdict(&mut self, line: &str, tests: u64) {
        let (verdict, details) = line.split_once(" (").unwrap_or((line, ""));
        if !matches!(verdict, "OK" | "FAILED" | "NO TESTS RAN") {
            return;
        }
        let mut details_list = details.trim_end_matches(')').split(", ");
        let skipped = details_list.find_map(|detail| number(detail.strip_prefix("skipped=")?)).unwrap_or(0);
        let saw_pass = take(&mut self.saw_pass) || details.contains("expected failures=");
        self.outcome.add_run(tests > skipped || (tests > 0 && saw_pass), verdict == "FAILED");
        self.tests = None;
    }
}

/// libtest and nextest are one runner here: nextest leaves doc-tests, often none, to a following `cargo test --doc`.
#[derive(Default)]
struct Cargo {
    reports: Outcome,
    binaries_started: u64,
    binaries_reported: u64,
    /// nextest passes on libtest's summaries, also those of attempts that a retry makes good.
    inside_nextest: bool,
}

impl Cargo {
    fn read_line(&mut self, line: &str) {
        if let Some(summary) = Self::nextest_summary(line) {
            self.inside_nextest = false;
            self.reports.add(summary);
        } else if Self::starts_nextest(line) {
            self.inside_nextest = true;
        } else if line.starts_with("        PASS [") {
            // On a terminal, nextest's summary can be lost at the end of an overlong line.
            self.reports.add(Outcome::SomeRan);
        } else if !self.inside_nextest {
            self.read_libtest_line(line);
        }
    }

    fn read_libtest_line(&mut self, line: &str) {
        let names_binary = line.contains(".rs (") && line.ends_with(')');
        if let Some(summary) = Self::libtest_summary(line) {
            self.binaries_reported += 1;
            self.reports.add(summary);
        } else if (names_binary && line.starts_with("     Running ")) || line.starts_with("   Doc-tests ") {
            self.binaries_started += 1;
        } else if names_binary && line.starts_with("  Executable ") {
            // `--no-run`
            self.reports.add(Outcome::NoneRan);
        }
    }

    /// `test result: ok. 1 passed; 0 failed; ...`, or `4 tests, 0 benchmarks` from `--list`.
    fn libtest_summary(line: &str) -> Option<Outcome> {
        let Some(result) = line.strip_prefix("test result: ") else {
            let (tests, benchmarks) = line.split_once(", ")?;
            let (_, "test" | "tests") = count_and_label(tests)? else { return None };
            let (_, "benchmark" | "benchmarks") = count_and_label(benchmarks)? else { return None };
            return Some(Outcome::NoneRan);
        };
        let (verdict @ ("ok" | "FAILED"), counts) = result.split_once(". ")? else { return None };
        let counts = Counts::parse(counts.split("; finished in ").next()?, "; ")?;
        let mut outcome = Outcome::NotSeen;
        outcome.add_run(counts.sum(&["passed", "measured"]) > 0, verdict == "FAILED");
        Some(outcome)
    }

    /// `    Starting 1 test across 1 binary`
    fn starts_nextest(line: &str) -> bool {
        let Some((_, rest)) = line.strip_prefix("    Starting ").and_then(count_and_label) else { return false };
        rest.starts_with("test across ") || rest.starts_with("tests across ")
    }

    /// `     Summary [   0.028s] 2/3 tests run: 1 passed, 1 failed`
    fn nextest_summary(line: &str) -> Option<Outcome> {
        let (before, summary) = line.split_once("     Summary [")?;
        // On a terminal, nextest pads its lines to the full width instead of ending them.
        if !before.is_empty() && !before.trim_end().ends_with('─') {
            return None;
        }
        let (tests, results) = summary.split_once("s] ")?.1.split_once(" run: ")?;
        let finished = number(tests.split(['/', ' ']).next()?)?;
        let passed = number(results.split_once(" passed")?.0)?;
        let mut outcome = Outcome::NotSeen;
        outcome.add_run(finished > 0, passed < finished);
        Some(outcome)
    }

    fn outcome(&self) -> Outcome {
        // A binary with `harness = false` reports in its own way, and may well have run tests.
        if self.binaries_started > self.binaries_reported {
            return self.reports.max(Outcome::SomeRan);
        }
        self.reports
    }
}

#[derive(Default)]
struct Go {
    outcome: Outcome,
    current: GoPackage,
    /// The unfinished packages in which a test has passed, since `-json` interleaves packages.
    passing_packages: Vec<String>,
}

/// What was printed since the last package's result line.
#[derive(Default)]
struct GoPackage {
    passed: bool,
    skipped: bool,
    nothing_matched: bool,
    /// `-list` prints names and then `ok`, where a run has `PASS` or nothing before it.
    ends_with_test_name: bool,
}

impl Go {
    /// Keeps memory bounded. `go test` runs one package per processor at a time.
    const MAX_PASSING_PACKAGES: usize = 256;

    fn read_line(&mut self, line: &str) {
        if line.starts_with(r#"{"Time":""#) || line.starts_with(r#"{"Action":""#) {
            self.read_event(line);
        } else if let Some(reported) = Self::package_result(line) {
            let package = take(&mut self.current);
            let all_skipped = package.skipped && !package.passed;
            let none_ran = all_skipped || package.nothing_matched || package.ends_with_test_name;
            self.outcome.add(if reported == Outcome::SomeRan && none_ran { Outcome::NoneRan } else { reported });
        } else {
            // A test's unfinished line of output can come before its result.
            self.current.passed |= line.contains("--- PASS: ") || line.contains(" ns/op");
            self.current.skipped |= line.starts_with("--- SKIP: ");
            // Without a package argument, this warning replaces `[no tests to run]`.
            self.current.nothing_matched |= line == "testing: warning: no tests to run";
            self.current.ends_with_test_name = Self::is_test_name(line);
        }
    }

    fn package_result(line: &str) -> Option<Outcome> {
        let (status, rest) = line.split_once('\t')?;
        if status == "FAIL" && (rest.ends_with(" [build failed]") || rest.ends_with(" [setup failed]")) {
            return Some(Outcome::Failed);
        }
        let (_package, result) = rest.split_once('\t')?;
        let time = result.split([' ', '\t']).next()?;
        let is_timed = time == "(cached)" || time.strip_suffix('s').is_some_and(is_decimal);
        match status {
            "ok  " if is_timed && result.ends_with(" [no tests to run]") => Some(Outcome::NoneRan),
            "ok  " if is_timed => Some(Outcome::SomeRan),
            "FAIL" if is_timed => Some(Outcome::Failed),
            "?   " if result == "[no test files]" => Some(Outcome::NoneRan),
            // How `-cover` reports a package without test files.
            "" if result == "\tcoverage: 0.0% of statements" => Some(Outcome::NoneRan),
            _ => None,
        }
    }

    fn is_test_name(line: &str) -> bool {
        let has_prefix = ["Test", "Benchmark", "Example", "Fuzz"].iter().any(|prefix| line.starts_with(prefix));
        has_prefix && line.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    }

    fn read_event(&mut self, event: &str) {
        let Some(package) = Self::event_field(event, r#""Package":""#) else { return };
        let action = Self::event_field(event, r#""Action":""#).unwrap_or_default();
        let output = Self::event_field(event, r#""Output":""#).unwrap_or_default();
        let is_about_test = Self::event_field(event, r#""Test":""#).is_some();
        let position = self.passing_packages.iter().position(|passing| passing == package);
        if (is_about_test && action == "pass") || output.contains(" ns/op") {
            if position.is_none() && self.passing_packages.len() < Self::MAX_PASSING_PACKAGES {
                self.passing_packages.push(package.to_owned());
            }
            return;
        }
        // A parent passes even if the filter matches none of its subtests, and then the package says so.
        let nothing_matched = output == r"testing: warning: no tests to run\n";
        if !is_about_test && (nothing_matched || matches!(action, "pass" | "skip" | "fail")) {
            self.outcome.add_run(position.is_some() && !nothing_matched, action == "fail");
            self.passing_packages.retain(|passing| passing != package);
        }
    }

    /// A string up to its first quote. Quotes inside strings are escaped, so a test's output cannot pass for a key.
    fn event_field<'a>(event: &'a str, key: &str) -> Option<&'a str> {
        event.split_once(key)?.1.split('"').next()
    }
}

#[derive(Default)]
struct Node {
    outcome: Outcome,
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

    fn read_line(&mut self, line: &str) {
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
struct Jest {
    outcome: Outcome,
}

impl Jest {
    fn read_line(&mut self, line: &str) {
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
struct Vitest {
    outcome: Outcome,
    inside_summary: bool,
}

impl Vitest {
    /// The closing summary has two spaces after each heading, the live one on a terminal only one.
    fn read_line(&mut self, line: &str) {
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
struct Mocha {
    outcome: Outcome,
    inside_summary: bool,
}

impl Mocha {
    /// `  1 passing (18ms)`, then `  1 pending` and `  1 failing` if there are any.
    fn read_line(&mut self, line: &str) {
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

#[derive(Default)]
struct Maven {
    outcome: Outcome,
}

impl Maven {
    fn read_line(&mut self, line: &str) {
        let levels = ["[INFO] ", "[WARNING] ", "[ERROR] "];
        let message = levels.iter().find_map(|level| line.strip_prefix(level)).unwrap_or(line);
        if message.starts_with("--- maven-surefire-plugin:") || message.starts_with("--- surefire:") {
            // When a filter matches no class, this heading is all that Surefire prints.
            if message.contains(":test (") {
                self.outcome.add(Outcome::NoneRan);
            }
            return;
        }
        // The line of a single class goes on with its time and is left out: it counts flaky attempts as failures.
        let totals = message.split_once(", Flakes: ").map_or(message, |(totals, _)| totals);
        if let Some([tests, failures, errors, skipped]) = fields(totals, ["Tests run", "Failures", "Errors", "Skipped"])
        {
            self.outcome.add_run(tests > skipped, failures > 0 || errors > 0);
        }
    }
}

#[derive(Default)]
struct Rspec {
    outcome: Outcome,
    summary_is_due: bool,
}

impl Rspec {
    /// `4 examples, 1 failure, 2 pending`, after `Finished in 0.1 seconds (files took 0.2 seconds to load)`.
    fn read_line(&mut self, line: &str) {
        if line.starts_with("Finished in ") && line.ends_with(" to load)") {
            self.summary_is_due = true;
        } else if self.summary_is_due
            && line.contains(" example")
            && let Some(counts) = Counts::parse(line, ", ")
        {
            self.summary_is_due = false;
            let some_ran = counts.sum(&["example", "examples"]) > counts.sum(&["pending"]);
            let some_failed = counts.sum(&["failure", "failures"]) > 0 || line.ends_with(" outside of examples");
            self.outcome.add_run(some_ran, some_failed);
        }
    }
}

#[derive(Default)]
struct Dotnet {
    outcome: Outcome,
    /// With `verbosity=normal`, each count has a line of its own.
    inside_summary: bool,
}

impl Dotnet {
    fn read_line(&mut self, line: &str) {
        if let Some((passed, failed)) = Self::one_line_summary(line) {
            self.outcome.add_run(passed > 0, failed > 0);
        } else if matches!(line, "Test Run Successful." | "Test Run Failed." | "Test Run Aborted.") {
            self.inside_summary = true;
            self.outcome.add_run(false, line != "Test Run Successful.");
        } else if self.inside_summary && line.starts_with("     Passed: ") {
            self.outcome.add(Outcome::SomeRan);
        } else if line.starts_with(" Total time: ") {
            self.inside_summary = false;
        } else if line.starts_with("No test matches the given testcase filter `")
            || line.starts_with("No test is available in ")
            || line == "The following Tests are available:"
        {
            self.outcome.add(Outcome::NoneRan);
        } else if let Some(verdict) = line.strip_prefix("Test run summary: ") {
            // Microsoft.Testing.Platform says "Zero tests ran" when all were skipped, too.
            match verdict.split(" - ").next() {
                Some("Zero tests ran") => self.outcome.add(Outcome::NoneRan),
                Some("Passed!") => self.outcome.add(Outcome::SomeRan),
                Some("Failed!") => self.outcome.add(Outcome::Failed),
                _ => {}
            }
        }
    }

    /// The numbers passed and failed, from the terminal logger's summary or the plain one.
    fn one_line_summary(line: &str) -> Option<(u64, u64)> {
        if let Some(summary) = line.strip_prefix("Test summary: ") {
            let (counts, _) = summary.split_once(", duration: ")?;
            let [_, failed, passed, _] = fields(counts, ["total", "failed", "succeeded", "skipped"])?;
            return Some((passed, failed));
        }
        let ("Passed" | "Failed" | "Skipped", summary) = line.split_once("! ")? else { return None };
        let (counts, _) = summary.trim_start().strip_prefix("- ")?.split_once(", Duration: ")?;
        let [failed, passed, _, _] = fields(counts, ["Failed", "Passed", "Skipped", "Total"])?;
        Some((passed, failed))
    }
}

/// A list such as `1 failed, 2 passed`, in which every item starts with a number.
struct Counts<'a> {
    list: &'a str,
    separator: &'static str,
}

impl<'a> Counts<'a> {
    fn parse(list: &'a str, separator: &'static str) -> Option<Self> {
        list.split(separator).all(|item| count_and_label(item).is_some()).then_some(Counts { list, separator })
    }

    fn sum(&self, labels: &[&str]) -> u64 {
        let items = self.list.split(self.separator).filter_map(count_and_label);
        items.filter(|(_, label)| labels.contains(label)).map(|(count, _)| count).fold(0, u64::saturating_add)
    }
}

/// The numbers of `Failed: 0, Passed: 1`, if it has exactly these names in this order.
fn fields<const N: usize>(text: &str, names: [&str; N]) -> Option<[u64; N]> {
    let mut items = text.split(", ");
    let mut values = [0; N];
    for (value, name) in values.iter_mut().zip(names) {
        *value = number(items.next()?.strip_prefix(name)?.strip_prefix(':')?.trim_start())?;
    }
    items.next().is_none().then_some(values)
}

fn count_and_label(text: &str) -> Option<(u64, &str)> {
    let (count, label) = text.split_once(' ')?;
    Some((number(count)?, label))
}

fn number(text: &str) -> Option<u64> {
    if consists_of(text, "0123456789") { text.parse().ok() } else { None }
}

fn is_decimal(text: &str) -> bool {
    text.split_once('.').is_some_and(|(whole, fraction)| number(whole).is_some() && number(fraction).is_some())
}

fn consists_of(text: &str, alphabet: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| alphabet.contains(letter))
}

fn between<'a>(text: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    text.strip_prefix(prefix)?.strip_suffix(suffix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use std::path::Path;

    struct Fixture {
        runner: &'static str,
        name: String,
        output: String,
    }

    fn fixtures() -> Vec<Fixture> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners");
        let mut fixtures = Vec::new();
        for directory in fs::read_dir(root).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
            let runner = match directory.file_name().to_str().unwrap() {
                "cargo" | "nextest" => "cargo test",
                "dotnet" => "dotnet test",
                "go" => "go test",
                "jest" => "Jest",
                "maven" => "Maven Surefire",
                "mocha" => "Mocha",
                "node" => "node --test",
                "pytest" => "pytest",
                "rspec" => "RSpec",
                "unittest" => "unittest",
                "vitest" => "Vitest",
                other => panic!("unknown runner {other}"),
            };
            for file in fs::read_dir(directory.path()).unwrap().map(Result::unwrap) {
                let name = file.file_name().into_string().unwrap();
                fixtures.push(Fixture { runner, name, output: fs::read_to_string(file.path()).unwrap() });
            }
        }
        assert!(!fixtures.is_empty());
        fixtures
    }

    fn objection_to(output: &str) -> Option<Objection> {
        let mut tally = Tally::default();
        for line in output.lines() {
            tally.read_line(line);
        }
        tally.objection()
    }

    #[test]
    fn real_output_gets_the_verdict_in_its_name() {
        for Fixture { runner, name, output } in fixtures() {
            let expected = match name.split('-').next() {
                Some("ran") => None,
                Some("none") => Some(Objection::NoTestRan { runner }),
                Some("failed") => Some(Objection::TestsFailed { runner }),
                _ => panic!("{runner}: {name} has no verdict"),
            };
            assert_eq!(objection_to(&output), expected, "{runner}: {name}");
        }
    }

    #[test]
    fn runs_of_one_runner_add_up_in_either_order() {
        let fixtures = fixtures();
        for first in &fixtures {
            for second in fixtures.iter().filter(|second| second.runner == first.runner) {
                let either_is = |prefix| first.name.starts_with(prefix) || second.name.starts_with(prefix);
                let runner = first.runner;
                let expected = if either_is("failed-") {
                    Some(Objection::TestsFailed { runner })
                } else if either_is("ran-") {
                    None
                } else {
                    Some(Objection::NoTestRan { runner })
                };
                let output = format!("{}\n{}", first.output, second.output);
                assert_eq!(objection_to(&output), expected, "{runner}: {} then {}", first.name, second.name);
            }
        }
    }

    #[test]
    fn one_runner_does_not_make_up_for_another() {
        let output = "no tests ran in 0.01s\nok  \texample.com/a\t0.005s";
        assert_eq!(objection_to(output), Some(Objection::NoTestRan { runner: "pytest" }));
        let output = "no tests ran in 0.01s\nFAIL\texample.com/a [build failed]";
        assert_eq!(objection_to(output), Some(Objection::TestsFailed { runner: "go test" }));
    }

    #[test]
    fn formats_without_a_fixture() {
        let output = "Test run summary: Zero tests ran - bin\\Demo.dll (net8.0|x64)\n  total: 1\n  skipped: 1";
        assert_eq!(objection_to(output), Some(Objection::NoTestRan { runner: "dotnet test" }));
        let output = "[INFO] --- surefire:3.2.5:test (default-test) @ demo ---\n[INFO] Tests are skipped.";
        assert_eq!(objection_to(output), Some(Objection::NoTestRan { runner: "Maven Surefire" }));
        let output = "=== 2 skipped in 65.10s (0:01:05) ===";
        assert_eq!(objection_to(output), Some(Objection::NoTestRan { runner: "pytest" }));
    }

    #[test]
    fn ordinary_output_draws_no_objection() {
        for output in [
            "no tests ran",
            "0 errors in 0.52s",
            "3 files in 0.52s",
            "upload: 1 failed in 0.52s",
            "2 skipped in 3s",
            "Downloading [100%]",
            "FAILED (failures=1)",
            "Ran 0 migrations in 0.001s\nOK",
            "test prints_test result: FAILED. 0 passed; 1 failed ... ok",
            "FAIL\tthe disk is full",
            "# tests 0\n# pass 0\n# fail 0",
            "    ✓ prints No tests found, exiting with code 0",
            "Tests:       none yet",
            "     Errors  1 error",
            "  2 failing",
            "[INFO] No tests to run.",
            "0 examples, 0 failures",
            "99999999999999999999999 failed in 0.01s",
            "=",
        ] {
            assert_eq!(objection_to(output), None, "{output}");
        }
    }
}
