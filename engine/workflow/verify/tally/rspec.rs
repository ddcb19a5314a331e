//! RSpec.

use super::outcome::Outcome;
use super::summary::Counts;

#[derive(Default)]
pub struct Rspec {
    pub outcome: Outcome,
    summary_is_due: bool,
}

impl Rspec {
    /// `4 examples, 1 failure, 2 pending`, after `Finished in 0.1 seconds (files took 0.2 seconds to load)`.
    pub fn read_line(&mut self, line: &str) {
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
