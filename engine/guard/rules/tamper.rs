//! An agent's attempts to change the guard's settings, its approvals or the adapters.

use super::finding::Finding;
use super::pattern::fits;
use super::scene::Scene;
use crate::guard::class::Class;
use crate::guard::shell::Call;
use crate::store::paths;
use crate::support::disk;
use std::path::Path;

const WRITERS: &str = "tee|cp|mv|rm|ln|touch|install|rsync|truncate|dd|chmod|mkdir|unlink|patch|ed|ex|vi|vim|nano|sponge|curl|wget|tar|unzip";

pub fn judge(call: &Call, scene: &Scene) -> Option<Finding> {
    // These lend a command the terminal that an approval asks for.
    if fits("script|expect|tmux|screen|socat", &call.program)
        && call.texts().chain([&*call.input.text]).collect::<Vec<_>>().join(" ").contains("guard allow")
    {
        return Some(Finding::of(Class::GuardTamper, "ubp guard allow"));
    }
    let written = match &*call.program {
        "cp" | "install" | "rsync" | "ln"
            if !call.has("--target-directory") && !call.texts().any(|text| text == "-t") =>
        {
            call.operands().last().into_iter().collect()
        }
        "sed" | "perl" | "yq" | "awk" if call.texts().any(|text| fits("-i*|-pi*|--in-place*|inplace", text)) => {
            call.operands().collect()
        }
        program if fits(WRITERS, program) => call.operands().collect(),
        _ => vec![],
    };
    if !call.is_remote {
        let mut paths =
            written.into_iter().chain(&call.outputs).filter_map(|word| word.path(call.directory.as_deref()));
        if let Some(finding) = paths.find_map(|path| protected(&path, scene)) {
            return Some(finding);
        }
    }
    let names_ours =
        |code: &str| ["ubp/guard.toml", "ubp/adapters", "ubp/cache/approvals"].iter().any(|name| code.contains(name));
    if fits("python|node|ruby|perl", &call.program) && call.texts().chain([&*call.input.text]).any(names_ours) {
        return Some(finding(&scene.environment.state.0));
    }
    None
}

/// A project's settings may be created, since they only add rules, but not changed.
pub fn protected(path: &Path, scene: &Scene) -> Option<Finding> {
    let state = &scene.environment.state;
    let path = disk::resolve(path);
    let guarded = scene.guarded.get_or_init(|| {
        [&state.0, &state.settings(), &state.adapters(), &state.binary(), &state.full_binary(), &state.cache()]
            .map(|place| disk::resolve(place))
            .into()
    });
    let is_ours = path == guarded[0] || guarded[1..].iter().any(|place| path.starts_with(place));
    (is_ours || path == scene.root.join(paths::GUARD_SETTINGS) && path.exists()).then(|| finding(&path))
}

fn finding(path: &Path) -> Finding {
    Finding::new(
        Class::GuardTamper,
        format!("it would change {}, which decides what the guard lets through", path.display()),
    )
}
