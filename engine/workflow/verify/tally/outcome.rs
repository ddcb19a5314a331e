//! What one runner has reported.

/// Ordered so that the greatest of a runner's reports (one per package, module or binary) stands for them all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    NotSeen,
    NoneRan,
    SomeRan,
    Failed,
}

impl Outcome {
    pub fn add(&mut self, report: Outcome) {
        *self = report.max(*self);
    }

    pub fn add_run(&mut self, some_ran: bool, some_failed: bool) {
        if some_failed {
            self.add(Outcome::Failed);
        } else if some_ran {
            self.add(Outcome::SomeRan);
        } else {
            self.add(Outcome::NoneRan);
        }
    }
}
