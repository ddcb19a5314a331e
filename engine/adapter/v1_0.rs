//! Version 1.0 of the contract in `wit/`. Its generated types go no further than this file.

use super::files::{FileAccess, Kind};
use super::host::Host;
use super::{delegate, layout, types, wire};
use bindings::exports::ubp::adapter::{delegate as wit_delegate, layout as wit_layout, wire as wit_wire};
use bindings::ubp::adapter::{files as wit_files, types as wit_types};
use wasmtime::Store;
use wasmtime::component::{Component, HasSelf, Linker};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "adapter",
        imports: { default: trappable },
    });
}

/// The outer error stops the adapter; the inner one is a message to or from it.
pub type Answer<T> = wasmtime::Result<Result<T, String>>;

/// A component that fits this version.
pub struct Linked(bindings::AdapterPre<Host>);

impl Linked {
    pub fn new(mut linker: Linker<Host>, component: &Component) -> wasmtime::Result<Linked> {
        bindings::Adapter::add_to_linker::<Host, HasSelf<FileAccess>>(&mut linker, |host| &mut host.files)?;
        bindings::AdapterPre::new(linker.instantiate_pre(component)?).map(Linked)
    }

    pub fn instantiate(&self, mut store: Store<Host>) -> wasmtime::Result<Guest> {
        let exports = self.0.instantiate(&mut store)?;
        Ok(Guest { store, exports })
    }
}

/// One running instance.
pub struct Guest {
    store: Store<Host>,
    exports: bindings::Adapter,
}

impl Guest {
    pub fn plan(&mut self, target: &layout::Target, skills: &[layout::Skill]) -> Answer<layout::InstallPlan> {
        let answer = self.exports.ubp_adapter_layout().call_plan(&mut self.store, &target.into(), &each(skills))?;
        Ok(answer.map(Into::into))
    }

    pub fn inspect(&mut self, target: &layout::Target) -> Answer<Vec<layout::Finding>> {
        let answer = self.exports.ubp_adapter_layout().call_inspect(&mut self.store, &target.into())?;
        Ok(answer.map(each))
    }

    pub fn decode(&mut self, payload: &[u8]) -> Answer<Option<wire::Event>> {
        let answer = self.exports.ubp_adapter_wire().call_decode(&mut self.store, payload)?;
        Ok(answer.map(|event| event.map(Into::into)))
    }

    pub fn encode(&mut self, payload: &[u8], reply: &wire::Reply) -> Answer<wire::Output> {
        let answer = self.exports.ubp_adapter_wire().call_encode(&mut self.store, payload, &reply.into())?;
        Ok(answer.map(Into::into))
    }

    pub fn command(&mut self, job: &delegate::Job) -> Answer<delegate::Invocation> {
        let answer = self.exports.ubp_adapter_delegate().call_command(&mut self.store, &job.into())?;
        Ok(answer.map(Into::into))
    }

    pub fn parse(&mut self, ending: &delegate::Ending) -> Answer<String> {
        self.exports.ubp_adapter_delegate().call_parse(&mut self.store, &ending.into())
    }
}

impl wit_types::Host for FileAccess {}

impl wit_files::Host for FileAccess {
    fn read(&mut self, at: wit_types::Location) -> Answer<Option<Vec<u8>>> {
        self.whole_file(&at.into())
    }

    fn read_config(&mut self, at: wit_types::Location, format: wit_types::Format) -> Answer<Option<String>> {
        self.granted_keys(&at.into(), format.into())
    }

    fn list_names(&mut self, at: wit_types::Location) -> Answer<Vec<String>> {
        self.listing(&at.into())
    }

    fn stat(&mut self, at: wit_types::Location) -> wasmtime::Result<Option<wit_files::Kind>> {
        Ok(self.kind(&at.into())?.map(Into::into))
    }
}

fn each<T: Into<U>, U>(items: impl IntoIterator<Item = T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}

// To the adapter.

impl From<&types::Root> for wit_types::Root {
    fn from(root: &types::Root) -> Self {
        Self { name: root.name.clone(), path: root.path.clone() }
    }
}

impl From<&types::File> for wit_types::File {
    fn from(file: &types::File) -> Self {
        Self { path: file.path.clone(), content: file.content.clone() }
    }
}

impl From<Kind> for wit_files::Kind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::File,
            Kind::Directory => Self::Directory,
        }
    }
}

impl From<layout::Scope> for wit_layout::Scope {
    fn from(scope: layout::Scope) -> Self {
        match scope {
            layout::Scope::Global => Self::Global,
            layout::Scope::Local => Self::Local,
        }
    }
}

impl From<layout::Role> for wit_layout::Role {
    fn from(role: layout::Role) -> Self {
        match role {
            layout::Role::Owner => Self::Owner,
            layout::Role::Model => Self::Model,
            layout::Role::Router => Self::Router,
        }
    }
}

impl From<&layout::Skill> for wit_layout::Skill {
    fn from(skill: &layout::Skill) -> Self {
        Self {
            name: skill.name.clone(),
            description: skill.description.clone(),
            role: skill.role.into(),
            body: skill.body.clone(),
            references: each(&skill.references),
        }
    }
}

impl From<&layout::HookCommand> for wit_layout::HookCommand {
    fn from(hook: &layout::HookCommand) -> Self {
        Self { program: hook.program.clone(), arguments: hook.arguments.clone(), shell: hook.shell.clone() }
    }
}

impl From<&layout::Target> for wit_layout::Target {
    fn from(target: &layout::Target) -> Self {
        Self {
            plugin: target.plugin.clone(),
            version: target.version.clone(),
            description: target.description.clone(),
            scope: target.scope.into(),
            hook: (&target.hook).into(),
            roots: each(&target.roots),
            options: target.options.clone(),
        }
    }
}

impl From<&wire::Reply> for wit_wire::Reply {
    fn from(reply: &wire::Reply) -> Self {
        match reply {
            wire::Reply::Context(text) => Self::Context(text.clone()),
            wire::Reply::Deny(reason) => Self::Deny(reason.clone()),
        }
    }
}

impl From<&delegate::Job> for wit_delegate::Job {
    fn from(job: &delegate::Job) -> Self {
        Self {
            prompt: job.prompt.clone(),
            schema: job.schema.clone(),
            worktree: job.worktree.clone(),
            writable: job.writable.clone(),
            protected: job.protected.clone(),
            model: job.model.clone(),
            effort: job.effort.clone(),
            scratch: job.scratch.clone(),
            roots: each(&job.roots),
            can_confine: job.can_confine,
        }
    }
}

impl From<&delegate::Ending> for wit_delegate::Ending {
    fn from(ending: &delegate::Ending) -> Self {
        Self { code: ending.code, stdout: ending.stdout.clone(), stderr: ending.stderr.clone() }
    }
}

// From the adapter.

impl From<wit_types::Location> for types::Location {
    fn from(at: wit_types::Location) -> Self {
        Self { root: at.root, path: at.path }
    }
}

impl From<wit_types::File> for types::File {
    fn from(file: wit_types::File) -> Self {
        Self { path: file.path, content: file.content }
    }
}

impl From<wit_types::Format> for types::Format {
    fn from(format: wit_types::Format) -> Self {
        match format {
            wit_types::Format::Json => Self::Json,
            wit_types::Format::Toml => Self::Toml,
        }
    }
}

impl From<wit_layout::Tree> for layout::Tree {
    fn from(tree: wit_layout::Tree) -> Self {
        Self { at: tree.at.into(), files: each(tree.files) }
    }
}

impl From<wit_layout::OwnedFile> for layout::OwnedFile {
    fn from(file: wit_layout::OwnedFile) -> Self {
        Self { at: file.at.into(), content: file.content }
    }
}

impl From<wit_layout::FieldMatch> for layout::FieldMatch {
    fn from(field: wit_layout::FieldMatch) -> Self {
        Self { pointer: field.pointer, equals: field.equals }
    }
}

impl From<wit_layout::Selector> for layout::Selector {
    fn from(selector: wit_layout::Selector) -> Self {
        match selector {
            wit_layout::Selector::Member(name) => Self::Member(name),
            wit_layout::Selector::Element(field) => Self::Element(field.into()),
        }
    }
}

impl From<wit_layout::Entry> for layout::Entry {
    fn from(entry: wit_layout::Entry) -> Self {
        Self {
            file: entry.file.into(),
            format: entry.format.into(),
            parent: entry.parent,
            selector: entry.selector.into(),
        }
    }
}

impl From<wit_layout::Edit> for layout::Edit {
    fn from(edit: wit_layout::Edit) -> Self {
        Self { entry: edit.entry.into(), value: edit.value, seed: edit.seed, placeholder: edit.placeholder }
    }
}

impl From<wit_layout::InstallPlan> for layout::InstallPlan {
    fn from(plan: wit_layout::InstallPlan) -> Self {
        Self {
            trees: each(plan.trees),
            files: each(plan.files),
            edits: each(plan.edits),
            earlier_paths: each(plan.earlier_paths),
            earlier_entries: each(plan.earlier_entries),
            steps: plan.steps,
            invoke: plan.invoke,
        }
    }
}

impl From<wit_layout::Finding> for layout::Finding {
    fn from(finding: wit_layout::Finding) -> Self {
        Self { code: finding.code, message: finding.message, fix: finding.fix }
    }
}

impl From<wit_wire::Command> for wire::Command {
    fn from(command: wit_wire::Command) -> Self {
        Self { text: command.text, directory: command.directory, truncated: command.truncated }
    }
}

impl From<wit_wire::FileEdit> for wire::FileEdit {
    fn from(edit: wit_wire::FileEdit) -> Self {
        Self { path: edit.path, added: edit.added, removed: edit.removed }
    }
}

impl From<wit_wire::EventKind> for wire::EventKind {
    fn from(kind: wit_wire::EventKind) -> Self {
        match kind {
            wit_wire::EventKind::SessionStart => Self::SessionStart,
            wit_wire::EventKind::Prompt => Self::Prompt,
            wit_wire::EventKind::BeforeCommand(command) => Self::BeforeCommand(command.into()),
            wit_wire::EventKind::BeforeEdit(edits) => Self::BeforeEdit(each(edits)),
            wit_wire::EventKind::AfterEdit(edits) => Self::AfterEdit(each(edits)),
            wit_wire::EventKind::BeforeCompact => Self::BeforeCompact,
            wit_wire::EventKind::AfterCompact(token) => Self::AfterCompact(token),
            wit_wire::EventKind::Stop(was_extended) => Self::Stop(was_extended),
            wit_wire::EventKind::SubagentStop(message) => Self::SubagentStop(message),
            wit_wire::EventKind::Other => Self::Other,
        }
    }
}

impl From<wit_wire::Channel> for wire::Channel {
    fn from(channel: wit_wire::Channel) -> Self {
        match channel {
            wit_wire::Channel::History => Self::History,
            wit_wire::Channel::Request => Self::Request,
            wit_wire::Channel::Notes => Self::Notes,
        }
    }
}

impl From<wit_wire::Event> for wire::Event {
    fn from(event: wit_wire::Event) -> Self {
        Self {
            kind: event.kind.into(),
            session: event.session,
            agent: event.agent,
            directory: event.directory,
            capacity: event.capacity,
            channel: event.channel.into(),
        }
    }
}

impl From<wit_wire::Output> for wire::Output {
    fn from(output: wit_wire::Output) -> Self {
        Self { stdout: output.stdout, stderr: output.stderr, exit_code: output.exit_code }
    }
}

impl From<wit_delegate::Share> for delegate::Share {
    fn from(share: wit_delegate::Share) -> Self {
        Self { at: share.at.into(), link: share.link, writable: share.writable }
    }
}

impl From<wit_delegate::Invocation> for delegate::Invocation {
    fn from(run: wit_delegate::Invocation) -> Self {
        Self {
            program: run.program,
            arguments: run.arguments,
            variables: run.variables,
            stdin: run.stdin,
            files: each(run.files),
            confine: run.confine,
            shares: each(run.shares),
            notices: run.notices,
        }
    }
}
