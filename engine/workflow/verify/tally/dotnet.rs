//! `dotnet test`.

use super::outcome::Outcome;
use super::summary::fields;

#[derive(Default)]
pub struct Dotnet {
    pub outcome: Outcome,
    /// With `verbosity=normal`, each count has a line of its own.
    inside_summary: bool,
}

impl Dotnet {
    pub fn read_line(&mut self, line: &str) {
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
