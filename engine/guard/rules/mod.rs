//! The rules. Most are rows in `table.rs`; those that need more than words have a file each.

pub mod credentials;
mod database;
mod deletion;
mod disk;
mod git;
mod pattern;
mod push;
mod table;
pub mod tamper;

use super::Class;
use super::settings::Settings;
use super::shell::{Call, Script};
use crate::support::environment::Environment;
use std::path::Path;

pub struct Finding {
    pub class: Class,
    /// What would happen, as a clause.
    pub effect: String,
    /// A better way forward than the class's own.
    pub safer: Option<&'static str>,
}

/// What a command is judged against.
pub struct Scene<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub environment: &'a Environment,
    /// The guard's own files, worked out once.
    guarded: std::cell::OnceCell<Vec<std::path::PathBuf>>,
}

impl<'a> Scene<'a> {
    pub fn new(root: &'a Path, settings: &'a Settings, environment: &'a Environment) -> Scene<'a> {
        Scene { root, settings, environment, guarded: Default::default() }
    }
}

impl Finding {
    pub fn new(class: Class, effect: impl Into<String>) -> Finding {
        Finding { class, effect: effect.into(), safer: None }
    }

    /// With the class's usual effect, for the command called `name`.
    fn of(class: Class, name: &str) -> Finding {
        Finding::new(class, format!("`{name}` {}", class.effect()))
    }
}

pub fn apply(script: &Script, scene: &Scene) -> Vec<Finding> {
    let untrusted = script
        .untrusted_runners
        .iter()
        .map(|runner| format!("{runner} would run downloaded or user-supplied code that nobody has read"));
    let mut findings: Vec<Finding> = untrusted.map(|effect| Finding::new(Class::UntrustedCode, effect)).collect();
    let mut repositories = git::Repositories::default();
    for call in &script.calls {
        findings.extend(tamper::judge(call, scene).or_else(|| disk::judge_outputs(call)));
        if !call.is_rehearsal() {
            findings.extend(git::judge(call, scene, &mut repositories));
            findings.extend(deletion::judge(call, scene, &script.unset));
            findings.extend([database::judge(call), disk::judge(call)].into_iter().flatten());
            findings.extend(by_pattern(call, scene.settings));
        }
    }
    findings
}

fn by_pattern(call: &Call, settings: &Settings) -> Vec<Finding> {
    let built_in = table::RULES.iter().flat_map(|(class, patterns)| patterns.iter().map(|pattern| (*class, *pattern)));
    let added = [(Class::CustomDeny, &settings.deny), (Class::CustomAdvice, &settings.advise)];
    let added =
        added.into_iter().flat_map(|(class, patterns)| patterns.iter().map(move |pattern| (class, pattern.as_str())));
    added.chain(built_in).filter_map(|(class, rule)| Some(Finding::of(class, &pattern::matches(rule, call)?))).collect()
}
