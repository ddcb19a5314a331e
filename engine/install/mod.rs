//! Installing, updating, uninstalling and diagnosing.
//!
//! All three changes are one operation: bring the disk from what the receipts claim to what the
//! plan wants, which for an uninstall is nothing. A run that was killed left its claim in the
//! receipt, so the next run converges from there.

mod assets;
mod changes;
pub mod conformance;
pub mod doctor;
mod entries;
mod owned;
mod plan;
pub mod receipt;
mod selection;
mod site;
mod state_lock;
mod takeover;
mod toml_entries;
mod transaction;

pub use changes::Action;
pub use selection::Selection;
pub use site::Site;

use crate::adapter::{Adapter, Sandbox};
use crate::support::environment::{Environment, State};
use anyhow::Result;
use changes::Changes;
use receipt::Receipt;
use serde::Serialize;
use state_lock::StateLock;
use std::path::PathBuf;
use transaction::Transaction;

/// What one install, update or uninstall did, or would do.
#[derive(Default, Serialize)]
pub struct Outcome {
    pub actions: Vec<Action>,
    /// Where the user's edited files were set aside.
    pub kept: Vec<PathBuf>,
    /// Directories that stay for the files which the user added.
    pub left: Vec<PathBuf>,
    /// Whether an earlier installer's copy was replaced.
    pub took_over: bool,
    pub steps: Vec<String>,
    pub start: Option<String>,
}

/// Installs or updates. `options` replace those of an earlier install, if given.
pub fn install(site: &Site, options: Option<&[String]>, dry_run: bool, environment: &Environment) -> Result<Outcome> {
    let (adapter, manifest) = site.adapter()?;
    let sandbox = Sandbox::load(adapter, &site.state)?;
    let prepare = || -> Result<_> {
        let mut receipt = Receipt::of(site)?;
        if let Some(options) = options {
            receipt.options = options.to_vec();
        }
        let plan = plan::request(site, &sandbox, &receipt.options)?;
        let changes = Changes::between(site, &mut receipt, Some(&plan))?;
        Ok((receipt, plan, changes))
    };
    let (plan, changes) = if dry_run {
        prepare().map(|(_, plan, changes)| (plan, changes))?
    } else {
        StateLock::hold(&site.state, |lock| {
            let (receipt, plan, changes) = prepare()?;
            // What a hook needs comes first, so that nothing is registered before it exists.
            lock.provide_binary(&environment.executable)?;
            if site.state != environment.state && !adapter.is_built_in() {
                adapter.add_to(&site.state)?;
            }
            sandbox.remember(&site.state);
            Transaction::new(site, lock, environment).apply(receipt, &changes)?;
            crate::hook::failures::clear(&site.state, &site.host)?;
            Ok((plan, changes))
        })?
    };
    let first_skill = plan.invoke.replace("{}", "ultra-init");
    let start = format!("Run `{}` in a project and type {first_skill}", manifest.executable);
    Ok(Outcome { steps: plan.steps, start: Some(start), ..changes.into_outcome() })
}

/// Uninstalls from the receipt. The adapter is needed only to recognise what has no receipt in our state.
pub fn uninstall(site: &Site, dry_run: bool, environment: &Environment) -> Result<Outcome> {
    let prepare = || -> Result<_> {
        let mut receipt = Receipt::of(site)?;
        let changes = Changes::between(site, &mut receipt, None)?;
        Ok((receipt, changes))
    };
    if dry_run {
        return Ok(prepare()?.1.into_outcome());
    }
    StateLock::hold(&site.state, |lock| {
        let (receipt, changes) = prepare()?;
        Transaction::new(site, lock, environment).apply(receipt, &changes)?;
        // A confined install has its own copy of an added adapter.
        if let Some(copy) = Adapter::find(&site.state, &site.host)
            .ok()
            .filter(|copy| site.state != environment.state && !copy.is_built_in())
        {
            copy.remove_from(&site.state)?;
            lock.will_make([crate::support::disk::resolve(&site.state.adapters())])?;
        }
        Ok(changes.into_outcome())
    })
}

/// Clears what a run left that was killed before it recorded anything.
pub fn tidy(state: &State) -> Result<()> {
    if state.installs().is_dir() { StateLock::hold(state, |_| Ok(())) } else { Ok(()) }
}
