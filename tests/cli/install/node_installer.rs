//! Builds what the Node installer (`ultra-builder-pro-cli` 0.26) leaves on disk.

use crate::support::*;
use serde_json::{Value, json};
use std::path::Path;

const TIME: &str = "2026-01-01T00:00:00.000Z";
pub const CODEX_CACHE: &str = "plugins/cache/personal/ultra-builder-pro/0.26.2+codex.0123456789ab";
pub const CODEX_REGISTRATION: &str = "\n[plugins.\"ultra-builder-pro@personal\"]\nenabled = true\n";
pub const MARKETPLACE: &str = ".agents/plugins/marketplace.json";

/// A managed tree with its provenance, and a marker that has the `cleanup` fields.
pub fn tree(world: &World, directory: &Path, host: &str, cleanup: &Value) {
    let manifest = if host == "kimi" { "kimi.plugin.json".into() } else { format!(".{host}-plugin/plugin.json") };
    let hooks = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "python3 hooks/guard.py"}]}]}}"#;
    let files = [
        (&*manifest, r#"{"name": "ultra-builder-pro", "version": "0.26.2"}"#),
        ("hooks/_common.py", "import sys\n"),
        ("hooks/hooks.json", hooks),
        ("skills/ultra-dev/SKILL.md", "The old skill.\n"),
    ];
    let (mut assets, mut digested) = (vec![], String::new());
    for (path, text) in files {
        world.write(directory.join(path), text);
        assets.push(json!({"root": "plugin", "path": path, "size_bytes": text.len(), "sha256": sha256(text)}));
        digested += &format!("plugin\0{path}\0{}\0{}\0", sha256(text), text.len());
    }
    let provenance = json!({
        "schema_version": 1, "adapter": host, "installed_at": TIME,
        "package": {"name": "ultra-builder-pro-cli", "version": "0.26.2"},
        "source": {"repository": "", "commit": null, "dirty": null, "worktree_digest": null},
        "roots": {"plugin": directory}, "assets": assets, "content": {"algorithm": "sha256", "digest": sha256(digested)},
        "contracts": {"plugin_manifest": {"root": "plugin", "path": manifest}},
    });
    world.write(directory.join("provenance.json"), provenance.to_string());
    let mut marker = json!({"source": "ubp", "installed_at": TIME, "adapter": host, "plugin": "ultra-builder-pro", "version": "0.26.2"});
    marker.as_object_mut().unwrap().extend(cleanup.as_object().unwrap().clone());
    world.write(directory.join(".ubp-managed"), marker.to_string());
}

fn absent(root: &Path, probed: &[&str]) -> Value {
    probed.iter().copied().filter(|path| !root.join(path).exists()).collect()
}

pub fn claude(world: &World, root: &Path) {
    let cleanup = json!({"cleanup_absent": absent(root, &[".", "skills"])});
    tree(world, &root.join("skills/ultra-builder-pro"), "claude", &cleanup);
}

/// Includes what Codex itself writes when the plugin is registered.
pub fn codex(world: &World, home: &Path, root: &Path) {
    let in_home = absent(home, &[".", "plugins", ".agents", ".agents/plugins", MARKETPLACE]);
    let probed = [".", "config.toml", "plugins", "plugins/cache", "plugins/cache/personal", "tmp", "tmp/arg0"];
    let roots = json!([{"root": home, "absent": in_home}, {"root": root, "absent": absent(root, &probed)}]);
    let cleanup = json!({"cleanup_roots": roots, "marketplace_created": true});
    tree(world, &home.join("plugins/ultra-builder-pro"), "codex", &cleanup);
    tree(world, &root.join(CODEX_CACHE), "codex", &cleanup);
    let entry =
        json!({"name": "ultra-builder-pro", "source": {"source": "local", "path": "./plugins/ultra-builder-pro"}});
    world.write(home.join(MARKETPLACE), format!("{:#}\n", json!({"name": "personal", "plugins": [entry]})));
    let settings = std::fs::read_to_string(root.join("config.toml")).unwrap_or_default();
    world.write(root.join("config.toml"), (settings + CODEX_REGISTRATION).trim_start());
}

/// Includes what Grok itself writes when the plugin is registered.
pub fn grok(world: &World, root: &Path) {
    let cleanup = json!({"cleanup_absent": absent(root, &[".", ".ubp", ".ubp/plugin-sources", "plugins"])});
    let source = root.join(".ubp/plugin-sources/ultra-builder-pro");
    tree(world, &source, "grok", &cleanup);
    tree(world, &root.join("installed-plugins/ultra-builder-pro-0a1b2c3d"), "grok", &cleanup);
    let registry = json!({"version": 1, "repos": {"ultra-builder-pro-0a1b2c3d": {"path": source}}});
    world.write(root.join("installed-plugins/registry.json"), format!("{registry:#}\n"));
    world.write(root.join("config.toml"), "[plugins]\nenabled = [\"ultra-builder-pro\"]\n");
}

pub fn kimi(world: &World, root: &Path) {
    let cleanup =
        json!({"cleanup_absent": absent(root, &[".", "plugins", "plugins/managed"]), "registry_created": true});
    let directory = root.join("plugins/managed/ultra-builder-pro");
    tree(world, &directory, "kimi", &cleanup);
    let record = json!({
        "id": "ultra-builder-pro", "root": directory, "source": "local-path", "enabled": true,
        "installedAt": TIME, "updatedAt": TIME, "originalSource": directory,
    });
    world.write(root.join("plugins/installed.json"), format!("{:#}\n", json!({"version": 1, "plugins": [record]})));
}

pub fn opencode(world: &World, root: &Path) {
    let cleanup = json!({"cleanup_absent": absent(root, &[".", "skills", "plugins"])});
    tree(world, &root.join(".ultra-builder-pro"), "opencode", &cleanup);
    world.write(root.join("plugins/ultra-builder-pro.js"), "// Managed by Ultra Builder Pro.\nspawn('python3');\n");
    ["ultra-dev", "ultra-init"].iter().for_each(|name| opencode_skill(world, root, name));
}

pub fn opencode_skill(world: &World, root: &Path, name: &str) {
    let marker = json!({"source": "ubp", "installed_at": TIME, "adapter": "opencode", "asset": "skill", "name": name});
    world.write(root.join("skills").join(name).join(".ubp-managed"), marker.to_string());
    world.write(root.join("skills").join(name).join("SKILL.md"), "The old skill.\n");
}
