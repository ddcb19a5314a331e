//! Expectations that are reported together, since one slow session shows many behaviours.

use crate::hosts::HostRef;
use crate::model::Prompt;

const MODEL_SKILLS: [&str; 5] = ["ultra-domain-modeling", "ultra-grilling", "ultra-review", "ultra-tdd", "ultra-think"];

/// Read-only, so it does not matter whether the model can start it.
const ROUTER_SKILL: &str = "ultra-status";

#[derive(Default)]
pub struct Findings {
    unmet: Vec<String>,
}

impl Findings {
    pub fn expect(&mut self, met: bool, expectation: &str) {
        if !met {
            eprintln!("not met: {expectation}");
            self.unmet.push(expectation.to_owned());
        }
    }

    /// Expects each of the model's skills `copies` times in `prompt`, and none of the owner's.
    pub fn expect_model_skills(&mut self, host: HostRef, prompt: &Prompt, copies: usize) {
        let mut offered = host.skills(prompt);
        offered.retain(|name| name.starts_with("ultra-"));
        offered.sort();
        let routers = offered.extract_if(.., |name| name == ROUTER_SKILL).count();
        let expected: Vec<&str> = MODEL_SKILLS.iter().flat_map(|name| vec![*name; copies]).collect();
        let expectation = format!("{} offers just the model's skills: {offered:?}", host.id());
        self.expect(offered == expected && routers <= copies, &expectation);
    }

    #[track_caller]
    pub fn assert_all_met(self) {
        assert!(self.unmet.is_empty(), "not met: {:#?}", self.unmet);
    }
}
