//! A host's hook protocol, in neutral terms.

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub text: String,
    pub directory: Option<String>,
    /// The host cut the text short, so it cannot be judged.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    pub path: String,
    pub added: String,
    /// None when the whole file is written.
    pub removed: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    SessionStart,
    Prompt,
    BeforeCommand(Command),
    BeforeEdit(Vec<FileEdit>),
    AfterEdit(Vec<FileEdit>),
    BeforeCompact,
    /// Reports with the same token count as one.
    AfterCompact(Option<String>),
    /// True if a hook has already extended this turn.
    Stop(bool),
    /// With the subagent's last message.
    SubagentStop(String),
    Other,
}

/// How long context lasts, which decides what is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    History,
    Request,
    Notes,
}

/// One hook call.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    pub session: String,
    pub agent: Option<String>,
    pub directory: Option<String>,
    /// How many bytes of context reach the model from this call.
    pub capacity: u32,
    pub channel: Channel,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Context(String),
    Deny(String),
}

/// How the hook process ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
}
