//! Make, which runs nothing for a test target that it takes for the directory of that name.

use super::outcome::Outcome;
use super::summary::between;

#[derive(Default)]
pub struct Make {
    pub outcome: Outcome,
}

impl Make {
    /// A nested make, as `make[1]`, often has nothing to do.
    pub fn read_line(&mut self, line: &str) {
        let Some(message) = line.strip_prefix("make: ") else { return };
        let target = between(message, "", " is up to date.").or(between(message, "Nothing to be done for ", "."));
        let target = target.unwrap_or_default().trim_matches(['\'', '`']);
        if ["test", "tests", "check", "spec", "e2e"].contains(&target) {
            self.outcome.add(Outcome::NoneRan);
        }
    }
}
