//! Which installs a command means.

use super::receipt::{self, Receipt};
use crate::adapter::layout::Scope;
use crate::adapter::manifest::{CONFIG_ROOT, PROJECT_ROOT};
use crate::adapter::{Adapter, Manifest, Roots, catalog};
use crate::support::environment::{Environment, State};
use crate::support::{disk, text};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};

/// Our state inside a `--config-dir`.
const CONFINED_STATE: &str = ".ubp";

/// One host in one scope at one place.
pub struct Site {
    pub host: String,
    pub scope: Scope,
    pub roots: Roots,
    pub state: State,
    /// Missing when only a receipt is left, with the reason.
    adapter: Result<(Adapter, Manifest), String>,
    is_confined: bool,
    /// What a command line needs in front to mean this install from the present directory and environment.
    reach: String,
}

/// The command line's choice of hosts and place.
#[derive(Default)]
pub struct Selection {
    pub hosts: Vec<String>,
    pub all: bool,
    pub scope: Option<Scope>,
    pub config_dir: Option<PathBuf>,
}

impl Site {
    pub fn new(adapter: Adapter, scope: Scope, project: &Path, environment: &Environment) -> Result<Site> {
        let manifest = adapter.manifest()?;
        let roots = Roots::of_host(&manifest, environment, project);
        Ok(Site {
            host: adapter.id.clone(),
            scope,
            roots,
            state: environment.state.clone(),
            adapter: Ok((adapter, manifest)),
            is_confined: false,
            reach: String::new(),
        })
    }

    fn confined(adapter: Adapter, directory: &Path) -> Result<Site> {
        let manifest = adapter.manifest()?;
        let (roots, state) = (Roots::confined(&manifest, directory), State(directory.join(CONFINED_STATE)));
        Ok(Site {
            host: adapter.id.clone(),
            scope: Scope::Global,
            roots,
            state,
            adapter: Ok((adapter, manifest)),
            is_confined: true,
            reach: String::new(),
        })
    }

    fn recorded(receipt: Receipt, state: &State, environment: &Environment) -> Site {
        let adapter = Adapter::find(&environment.state, &receipt.host).or_else(|_| Adapter::find(state, &receipt.host));
        let adapter = adapter
            .and_then(|adapter| Ok((adapter.clone(), adapter.manifest()?)))
            .map_err(|error| format!("{error:#}"));
        // A later version of the adapter may have more roots than the receipt.
        let declared = adapter.as_ref().map(|(_, manifest): &(Adapter, Manifest)| match state.0.parent() {
            Some(directory) if *state != environment.state => Roots::confined(manifest, directory),
            _ => Roots::of_host(manifest, environment, &environment.directory),
        });
        let mut roots = receipt.roots.or(declared.unwrap_or_default());
        if receipt.scope == Scope::Global {
            roots.set(PROJECT_ROOT, &environment.directory);
        }
        let is_confined = *state != environment.state;
        let site = Site {
            host: receipt.host,
            scope: receipt.scope,
            roots,
            state: state.clone(),
            adapter,
            is_confined,
            reach: String::new(),
        };
        Site { reach: site.reach_from(environment).unwrap_or_default(), ..site }
    }

    fn reach_from(&self, environment: &Environment) -> Option<String> {
        let quoted = |path: &Path| text::shell_quote(&path.to_string_lossy());
        if self.scope == Scope::Local {
            return (self.anchor() != environment.directory).then(|| format!("cd {} && ", quoted(self.anchor())));
        }
        let (_, manifest) = self.adapter().ok().filter(|_| !self.is_confined)?;
        (Roots::of_host(manifest, environment, &environment.directory).get(CONFIG_ROOT).ok()? != self.anchor())
            .then_some(())?;
        let variable = manifest.roots[CONFIG_ROOT].variables.first()?;
        Some(format!(
            "{}={} ",
            variable.name,
            quoted(self.anchor().ancestors().nth(Path::new(&variable.append).iter().count())?)
        ))
    }

    pub fn adapter(&self) -> Result<(&Adapter, &Manifest)> {
        self.adapter.as_ref().map(|(adapter, manifest)| (adapter, manifest)).map_err(|reason| anyhow!("{reason}"))
    }

    /// The directory that tells this install from others of its host and scope.
    pub fn anchor(&self) -> &Path {
        self.roots.get(if self.scope == Scope::Local { PROJECT_ROOT } else { CONFIG_ROOT }).unwrap_or(&self.state.0)
    }

    pub fn receipt_path(&self) -> PathBuf {
        let place = text::sha256(self.anchor().as_os_str().as_encoded_bytes());
        self.state.installs().join(format!("{}-{}-{}.json", self.host, self.scope.name(), &place[..12]))
    }

    /// The `ubp` command line that applies `verb` to exactly this install.
    pub fn command(&self, verb: &str) -> String {
        let place = match self.scope {
            _ if self.is_confined => format!("--config-dir {}", text::shell_quote(&self.anchor().to_string_lossy())),
            scope => format!("--{}", scope.name()),
        };
        format!("{}ubp {verb} --host {} {place}", self.reach, self.host)
    }

    /// Whether the host also has a global install, whose hooks then serve this project.
    pub fn has_global(adapter: &Adapter, environment: &Environment) -> bool {
        Site::new(adapter.clone(), Scope::Global, &environment.directory, environment)
            .is_ok_and(|site| site.receipt_path().exists())
    }

    pub fn is_installed(&self) -> bool {
        self.receipt_path().exists() || self.is_committed()
    }

    fn is_committed(&self) -> bool {
        receipt::project_copy(self).and_then(|at| self.roots.path(&at).ok()).is_some_and(|path| path.exists())
    }
}

impl Selection {
    /// The sites to install: the named hosts, else those on `PATH`. Nothing is touched if any is refused.
    pub fn to_install(&self, environment: &Environment) -> Result<Vec<Site>> {
        let mut hosts = self.named(environment);
        if hosts.is_empty() {
            hosts = catalog::ids(&environment.state);
            let known = hosts.join(", ");
            let manifest = |id: &String| Adapter::find(&environment.state, id)?.manifest();
            hosts.retain(|id| {
                manifest(id).is_ok_and(|manifest| environment.find_program(&manifest.executable).is_some())
            });
            ensure!(!hosts.is_empty(), "no host is on PATH; name one with --host ({known})");
        }
        let sites = hosts.iter().map(|id| self.site(id, hosts.len(), environment)).collect::<Result<Vec<_>>>()?;
        for site in &sites {
            let (_, manifest) = site.adapter()?;
            let (scope, other) = (site.scope.name(), &manifest.scopes[0]);
            ensure!(
                manifest.supports(site.scope),
                "{} has no {scope} scope; run `ubp install --host {} --{other}` for it",
                manifest.name,
                site.host
            );
            let is_home =
                site.scope == Scope::Local && disk::resolve(site.anchor()) == disk::resolve(&environment.home);
            ensure!(!is_home, "the home directory is not a project; use --global, or run this in a project");
        }
        Ok(sites)
    }

    /// The installs that exist, then a site for each named host that has none. Without a scope that
    /// means global ones and this project's, and with `everywhere` those of other projects too.
    pub fn existing(&self, everywhere: bool, environment: &Environment) -> Result<Vec<Site>> {
        let named = self.named(environment);
        let mut sites = vec![];
        for state in self.states(environment) {
            for path in receipt::paths(&state) {
                match receipt::read(&path) {
                    Ok(receipt) => sites.extend(receipt.map(|receipt| Site::recorded(receipt, &state, environment))),
                    // The site that the file is named for meets the same error by itself, without stopping the others.
                    Err(error) => {
                        let host = disk::file_name(&path).rsplitn(3, '-').last().unwrap_or_default();
                        let here = [Scope::Global, Scope::Local]
                            .into_iter()
                            .filter_map(|scope| {
                                Selection {
                                    scope: Some(scope),
                                    config_dir: self.config_dir.clone(),
                                    ..Selection::default()
                                }
                                .site(host, 1, environment)
                                .ok()
                            })
                            .find(|site| site.receipt_path() == path);
                        if here.is_none() && (named.is_empty() || named.iter().any(|id| id == host)) {
                            return Err(error);
                        }
                        sites.extend(here);
                    }
                }
            }
        }
        if self.config_dir.is_none() {
            for id in catalog::ids(&environment.state) {
                let adapter = Adapter::find(&environment.state, &id)?;
                let clone = Site::new(adapter, Scope::Local, &environment.directory, environment).ok();
                sites.extend(clone.filter(|site| site.is_committed() && !site.receipt_path().exists()));
            }
            sites.retain(|site| match site.scope {
                _ if self.scope.is_some_and(|scope| scope != site.scope) => false,
                Scope::Local if everywhere && self.scope.is_none() => site.anchor().is_dir(),
                Scope::Local if self.scope.is_none() => environment.directory.starts_with(site.anchor()),
                Scope::Local => environment.directory == site.anchor(),
                // A named host means the one that this environment would start.
                Scope::Global => {
                    named.is_empty()
                        || self.site(&site.host, 1, environment).map_or(true, |here| here.anchor() == site.anchor())
                }
            });
        }
        sites.retain(|site| self.all || named.is_empty() || named.contains(&site.host));
        for id in &named {
            if !sites.iter().any(|site| site.host == *id) {
                sites.push(self.site(id, named.len(), environment)?);
            }
        }
        Ok(sites)
    }

    pub fn states(&self, environment: &Environment) -> Vec<State> {
        let Some(directory) = self.config_dir.as_ref().map(|directory| environment.absolute(directory)) else {
            return vec![environment.state.clone()];
        };
        [directory.clone()]
            .into_iter()
            .chain(disk::entries(&directory))
            .map(|root| State(root.join(CONFINED_STATE)))
            .collect()
    }

    fn named(&self, environment: &Environment) -> Vec<String> {
        let mut hosts = if self.all { catalog::ids(&environment.state) } else { self.hosts.clone() };
        let mut seen = std::collections::HashSet::new();
        hosts.retain(|id| seen.insert(id.clone()));
        hosts
    }

    fn site(&self, id: &str, host_count: usize, environment: &Environment) -> Result<Site> {
        let adapter = Adapter::find(&environment.state, id)?;
        match self.config_dir.as_ref().map(|directory| environment.absolute(directory)) {
            Some(directory) if host_count > 1 => Site::confined(adapter, &directory.join(id)),
            Some(directory) => Site::confined(adapter, &directory),
            None => Site::new(adapter, self.scope.unwrap_or(Scope::Global), &environment.directory, environment),
        }
        .with_context(|| format!("cannot use the host `{id}`"))
    }
}
