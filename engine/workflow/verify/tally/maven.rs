//! Maven Surefire.

use super::outcome::Outcome;
use super::summary::fields;

#[derive(Default)]
pub struct Maven {
    pub outcome: Outcome,
}

impl Maven {
    pub fn read_line(&mut self, line: &str) {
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
