//! Findings and the rulings on them, which mean the same in an audit and in a review.

use crate::markdown;
use crate::support::json;
use serde::{Deserialize, Serialize};

/// From gravest to slightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    P0,
    P1,
    P2,
    P3,
}

impl Severity {
    /// The gravest that `words` name, as in "p0 (critical)".
    pub fn named_in(words: &str) -> Option<Severity> {
        let named = |word: &str| match word {
            "p0" | "critical" | "blocker" | "blocking" => Some(Severity::P0),
            "p1" | "high" | "major" => Some(Severity::P1),
            "p2" | "medium" | "moderate" => Some(Severity::P2),
            "p3" | "p4" | "low" | "minor" | "nit" | "info" | "note" => Some(Severity::P3),
            _ => None,
        };
        markdown::slug(words).split('-').filter_map(named).min()
    }

    pub fn name(self) -> String {
        json::name_of(&self)
    }

    pub fn is_serious(self) -> bool {
        self <= Severity::P1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Fix,
    Research,
    ChangeScope,
    AcceptRisk,
    /// In a review: the finding is right, and is still to be mended.
    Accepted,
    Rejected,
    Deferred,
    ClarificationNeeded,
}

impl Decision {
    pub fn parse(words: &str) -> Option<Decision> {
        Decision::deserialize(serde_json::Value::from(markdown::slug(words))).ok()
    }

    pub fn name(self) -> String {
        json::name_of(&self)
    }

    /// Whether the work may go on with the finding as it is.
    pub fn closes(self) -> bool {
        matches!(self, Decision::AcceptRisk | Decision::Rejected)
    }
}

#[derive(Clone)]
pub struct Finding {
    /// Its id, severity and title, as far as it has them.
    pub label: String,
    pub severity: Option<Severity>,
    pub decision: Option<Decision>,
    pub is_resolved: bool,
}

impl Finding {
    pub fn is_open(&self) -> bool {
        !self.is_resolved && !self.decision.is_some_and(Decision::closes)
    }

    /// An open P0 or P1. No ruling on anything else changes that.
    pub fn stops_delivery(&self) -> bool {
        self.is_open() && self.severity.is_some_and(Severity::is_serious)
    }
}
