//! `go test`.

use super::outcome::Outcome;
use super::summary::is_decimal;
use std::mem::take;

#[derive(Default)]
pub struct Go {
    pub outcome: Outcome,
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

    pub fn read_line(&mut self, line: &str) {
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
