//! `ubp adapters`.

use super::output::{self, list};
use super::{Context, scaffold};
use crate::adapter::manifest::{Grants, PROJECT_ROOT};
use crate::adapter::{Adapter, Manifest, Roots, Sandbox, catalog};
use crate::install::{conformance, receipt};
use crate::support::{disk, json};
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the adapters, built in and added
    List,
    /// Show what an adapter may touch, and what its host cannot do
    Info {
        /// The adapter's id
        id: String,
    },
    /// Check a component, show what it may touch, and add it once you agree
    #[command(after_help = "Example:\n  ubp adapters add gemini.wasm && ubp install --host gemini")]
    Add {
        /// The component
        file: PathBuf,
        /// Agree without being asked
        #[arg(long)]
        yes: bool,
        /// Refuse the file unless this is its SHA-256
        #[arg(long, value_name = "HEX")]
        sha256: Option<String>,
        /// Let it take the place of the built-in adapter with its id
        #[arg(long)]
        replace_built_in: bool,
    },
    /// Remove an added adapter that nothing is installed with
    Remove {
        /// The adapter's id
        id: String,
    },
    /// Run the conformance suite on a component, in a scratch home
    Test {
        /// The component
        file: PathBuf,
        /// Hook payloads, each named after the event it must decode to
        #[arg(long, value_name = "DIR")]
        fixtures: Option<PathBuf>,
    },
    /// Make a Rust adapter project that builds anywhere
    New {
        /// A new or empty directory, whose name becomes the id
        dir: PathBuf,
    },
    /// Add a manifest to a component built with any toolchain
    Attach {
        /// The component, which is rewritten
        file: PathBuf,
        /// The manifest
        #[arg(long, value_name = "FILE")]
        manifest: PathBuf,
    },
}

pub fn run(command: Command, context: &Context) -> Result<ExitCode> {
    let (environment, state) = (&context.environment, &context.environment.state);
    match command {
        Command::List => {
            let rows: Vec<Value> = catalog::ids(state).iter().map(|id| row(id, context)).collect();
            context.report(&rows, |rows| rows.iter().map(describe_row).collect())
        }
        Command::Info { id } => {
            let adapter = Adapter::find(state, &id)?;
            let manifest = adapter.manifest()?;
            context.report(&json::merged(json::to_value(&manifest), row(&id, context)), |_| {
                describe(&adapter, &manifest, context)
            })
        }
        Command::Add { file, yes, sha256, replace_built_in } => {
            let adapter = Adapter::from_file(&environment.absolute(&file))?;
            let (id, digest) = (&adapter.id, &adapter.digest);
            if let Some(pinned) = sha256 {
                ensure!(
                    pinned.eq_ignore_ascii_case(digest),
                    "{} has SHA-256 {digest}, not {pinned}; fetch it again from its author",
                    file.display()
                );
            }
            ensure!(
                replace_built_in || !catalog::has_built_in(id),
                "`{id}` is a built-in adapter; to replace it, add --replace-built-in"
            );
            let sandbox = Sandbox::load(&adapter, state)?;
            output::say(&describe(&adapter, &adapter.manifest()?, context));
            output::say(
                "It runs in a sandbox, but what it writes and the flags it chooses steer the host. `ubp install --dry-run` shows the files first.",
            );
            if !yes {
                output::confirm("Add this adapter?", "there is no terminal to ask on; read the above, then add --yes")?;
            }
            adapter.add_to(state)?;
            sandbox.remember(state);
            context.report(&row(id, context), |_| format!("Added {id}. Next: ubp install --host {id}"))
        }
        Command::Remove { id } => {
            let adapter = Adapter::find(state, &id)?;
            ensure!(!adapter.is_built_in(), "`{id}` is built in, and cannot be removed");
            if let Some(install) = receipt::all(state)?
                .iter()
                .find(|receipt| receipt.host == id && receipt.is_in_use() && !catalog::has_built_in(&id))
            {
                anyhow::bail!(
                    "its hooks would stop working; first run `ubp uninstall --host {id} --{}`",
                    install.scope.name()
                );
            }
            adapter.remove_from(state)?;
            let next = if catalog::has_built_in(&id) { " The built-in one is back; run `ubp update`." } else { "" };
            context.report(&json!({"removed": id}), |_| format!("Removed {id}.{next}"))
        }
        Command::Test { file, fixtures } => {
            ensure!(
                fixtures.as_ref().is_none_or(|directory| directory.is_dir()),
                "--fixtures must name a directory of payloads"
            );
            let checks = conformance::run(&environment.absolute(file), fixtures.as_deref(), environment)?;
            let line = |check: &conformance::Check| {
                if check.passed {
                    format!("ok    {}\n", check.name)
                } else {
                    format!("FAIL  {}: {}\n", check.name, check.message)
                }
            };
            context.report(&checks, |checks| checks.iter().map(line).collect())?;
            Ok(ExitCode::from(u8::from(checks.iter().any(|check| !check.passed))))
        }
        Command::New { dir } => {
            scaffold::create(&environment.absolute(&dir))?;
            context.report(&json!({"created": dir}), |_| {
                format!("Created {}. Its README.md says how to build, test and add it.", dir.display())
            })
        }
        Command::Attach { file, manifest } => {
            let text = disk::read_text(&manifest)?
                .with_context(|| format!("{} does not exist; check the path", manifest.display()))?;
            let attached =
                Manifest::attach(&catalog::read_component(&file)?, crate::support::text::without_bom(&text).as_bytes());
            let attached =
                attached.with_context(|| format!("cannot attach {} to {}", manifest.display(), file.display()))?;
            let permissions = file.metadata()?.permissions();
            disk::replace_with(&environment.absolute(&file), |new| {
                new.set_permissions(permissions).and_then(|()| std::io::Write::write_all(new, &attached))
            })?;
            context
                .report(&json!({"attached": file}), |_| format!("Attached. Next: ubp adapters test {}", file.display()))
        }
    }
}

/// A damaged adapter is listed with its error, so that it does not hide the others.
fn row(id: &str, context: &Context) -> Value {
    let read = |adapter: Adapter| {
        let (manifest, source) = (adapter.manifest()?, if adapter.is_built_in() { "built-in" } else { "user" });
        let replaces = !adapter.is_built_in() && catalog::has_built_in(id);
        Ok(
            json!({"id": id, "version": manifest.version, "source": source, "name": manifest.name, "sha256": adapter.digest, "replaces_built_in": replaces}),
        )
    };
    Adapter::find(&context.environment.state, id)
        .and_then(read)
        .unwrap_or_else(|error| json!({"id": id, "version": null, "source": "user", "error": format!("{error:#}")}))
}

fn describe_row(row: &Value) -> String {
    let [id, version, source, name, error] =
        ["id", "version", "source", "name", "error"].map(|key| json::text(&row[key]));
    format!(
        "{id:12} {version:8} {source:9} {name}{error}{}\n",
        if row["replaces_built_in"] == true { " (replaces the built-in one)" } else { "" }
    )
}

fn describe(adapter: &Adapter, manifest: &Manifest, context: &Context) -> String {
    let roots = Roots::of_host(manifest, &context.environment, Path::new("<project>"));
    let places = |grants: &Grants| {
        let described = grants.iter().map(|grant| {
            let path = disk::normalize(&roots.get(grant.root).unwrap_or(Path::new(PROJECT_ROOT)).join(grant.path));
            format!(
                "{}{}",
                path.display(),
                grant.keys.map(|keys| format!(" (only {})", keys.replace(',', ", "))).unwrap_or_default()
            )
        });
        described.collect::<Vec<_>>()
    };
    let labelled = |map: &std::collections::BTreeMap<String, String>| {
        map.iter().map(|(name, text)| format!("{name}: {text}")).collect::<Vec<_>>()
    };
    [
        format!(
            "{} ({} {}), for {} scope\nSHA-256 {}\n",
            manifest.name,
            manifest.id,
            manifest.version,
            manifest.scopes.join(" and "),
            adapter.digest
        ),
        list("It may read", places(&manifest.reads)),
        list(
            "It is told the directories in these variables",
            manifest
                .roots
                .values()
                .flat_map(|rule| &rule.variables)
                .map(|variable| &variable.name)
                .collect::<std::collections::BTreeSet<_>>(),
        ),
        list("It may install to", places(&manifest.writes)),
        list("It may remove an earlier install from", places(&manifest.removes)),
        list("When you delegate to it, it may run", [format!("{}, with flags of its choosing", manifest.executable)]),
        list("setting these variables", &manifest.variables),
        list("and handing that program", places(&manifest.shares)),
        list("These new files of that program are not counted as its changes", &manifest.leaves),
        list("Options", labelled(&manifest.options)),
        list("What this host cannot do", labelled(&manifest.limits)),
    ]
    .concat()
}
