//! An agent's attempts to change the guard's settings, its approvals or the adapters.

use super::pattern::fits;
use super::{Finding, Scene};
use crate::guard::shell::Call;
use crate::guard::{Class, approval, settings};
use crate::support::{disk, environment::Environment};
use std::path::Path;

const WRITERS: &str = "tee|cp|mv|rm|ln|touch|install|rsync|truncate|dd|chmod|mkdir|unlink|patch|ed|ex|vi|vim|nano|sponge|curl|wget|tar|unzip";

pub fn judge(call: &Call, scene: &Scene) -> Option<Finding> {
    let written = match &*call.program {
        "cp" | "install" | "rsync" | "ln" => call.operands().last().into_iter().collect(),
        "sed" | "perl" | "yq" | "awk" if call.texts().any(|text| fits("-i*|-pi*|--in-place*|inplace", text)) => {
            call.operands().collect()
        }
        program if fits(WRITERS, program) => call.operands().collect(),
        _ => vec![],
    };
    let mut paths = written
        .into_iter()
        .chain(&call.outputs)
        .filter(|_| !call.is_remote)
        .filter_map(|word| word.path(call.directory.as_deref()));
    let is_in_code = || {
        let names_ours = |code: &str| {
            ["ubp/guard.toml", "ubp/adapters", "ubp/cache/approvals"].iter().any(|name| code.contains(name))
        };
        fits("python|node|ruby|perl", &call.program) && call.texts().chain([&*call.input.text]).any(names_ours)
    };
    paths
        .find_map(|path| protected(&path, scene.root, scene.environment))
        .or_else(|| is_in_code().then(|| finding(&scene.environment.state.0)))
}

/// A project's settings may be created, since they only add rules, but not changed.
pub fn protected(path: &Path, root: &Path, environment: &Environment) -> Option<Finding> {
    let (state, path) = (&environment.state, disk::resolve(path));
    let home = disk::resolve(&state.0);
    let places = [state.settings(), state.adapters(), state.binary(), state.cache(), approval::directory(state)];
    let is_ours = path == home
        || places
            .iter()
            .filter_map(|place| place.strip_prefix(&state.0).ok())
            .any(|place| path.starts_with(home.join(place)));
    let is_linked_settings = || disk::file_name(&path).ends_with(".toml") && path == disk::resolve(&state.settings());
    (is_ours || is_linked_settings() || path == root.join(settings::PROJECT_FILE) && path.exists())
        .then(|| finding(&path))
}

fn finding(path: &Path) -> Finding {
    Finding::new(
        Class::GuardTamper,
        format!("it would change {}, which decides what the guard lets through", path.display()),
    )
}
