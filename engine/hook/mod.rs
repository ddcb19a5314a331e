//! `ubp hook`: one process for every behaviour of one host event.

mod briefing;
mod claims;
mod continuity;
mod edits;
pub mod failures;
mod owners;
pub mod sensors;
mod session;

use crate::adapter::wire::{Channel, Event, EventKind, Output, Reply};
use crate::adapter::{Adapter, Sandbox};
use crate::guard::{self, Decision};
use crate::project::{Found, Project};
use crate::support::environment::Environment;
use crate::support::{disk, text};
use anyhow::Result;
use session::Session;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// When set, hooks only guard: they say nothing else and write nothing. Workers and `doctor` use it.
pub const INERT_VARIABLE: &str = "UBP_HOOK_INERT";
pub const PAYLOAD_LIMIT: u64 = 32 * disk::MIB;

/// With less room than this, a second project's context waits for the next event.
const LEAST_CAPACITY: u32 = 4000;

/// The answer for the host; none if there is nothing to say.
pub fn run(adapter: &Adapter, payload: &[u8], environment: &Environment) -> Result<Option<Output>> {
    // The process ends right after this, which unmaps everything faster than dropping it would.
    let sandbox = Box::leak(Box::new(Sandbox::load(adapter, &environment.state)?));
    if !is_inert(environment) {
        sandbox.remember(&environment.state);
    }
    let wire = Box::leak(Box::new(sandbox.wire()?));
    let payload = String::from_utf8_lossy(payload);
    let payload = text::without_bom(&payload).as_bytes();
    let Some(event) = wire.decode(payload)? else { return Ok(None) };
    respond(&adapter.id, event, environment)?.map(|reply| wire.encode(payload, &reply)).transpose()
}

pub fn is_inert(environment: &Environment) -> bool {
    environment.variable(INERT_VARIABLE).is_some()
}

/// One event in one project.
struct Turn<'a> {
    host: &'a str,
    event: &'a Event,
    /// What the event's relative paths start from.
    directory: PathBuf,
    project: Project,
    environment: &'a Environment,
}

fn respond(host: &str, mut event: Event, environment: &Environment) -> Result<Option<Reply>> {
    let directory = environment.absolute(event.directory.as_deref().unwrap_or("."));
    let mut context = vec![];
    for found in locate(host, &event, &directory, environment) {
        match respond_in(&found, host, &event, directory.clone(), environment)? {
            Some(Reply::Context(text)) => {
                event.capacity = event.capacity.saturating_sub(text.len() as u32 + 2);
                event.capacity *= u32::from(event.capacity >= LEAST_CAPACITY);
                context.push(text);
            }
            denial @ Some(_) => return Ok(denial),
            None => {}
        }
    }
    Ok((!context.is_empty()).then(|| Reply::Context(context.join("\n\n"))))
}

fn respond_in(
    found: &Found,
    host: &str,
    event: &Event,
    directory: PathBuf,
    environment: &Environment,
) -> Result<Option<Reply>> {
    let (Found::Inside(root) | Found::Beside(root)) = found;
    let turn = Turn { host, event, directory, project: Project::open(root)?, environment };

    // The guard comes before anything that could fail.
    let (decision, problems) = turn.guard();
    let advice = match decision {
        Decision::Deny(reason) => return Ok(Some(Reply::Deny(reason))),
        Decision::Advise(advice) => Some(advice),
        Decision::Allow => None,
    };
    let alone = |advice: Option<String>| advice.filter(|_| event.capacity > 0).map(Reply::Context);
    if is_inert(environment) || matches!(found, Found::Beside(_)) {
        return Ok(alone(advice));
    }
    let agent = event.agent.as_deref().filter(|_| !matches!(event.kind, EventKind::SubagentStop(_)));
    let mut session = Session::open(&environment.state, host, &event.session, agent, root);
    session.owed.extend(advice);
    problems.into_iter().for_each(|problem| session.report_once(&problem));
    let context = turn.inform(&mut session);
    session.save();
    Ok(context.filter(|context| !context.is_empty()).map(Reply::Context))
}

/// The projects of the edited files; or that of the conversation or the command, and failing those the one that the session was in.
fn locate(host: &str, event: &Event, directory: &Path, environment: &Environment) -> Vec<Found> {
    let remembered =
        || Session::project_of(&environment.state, host, &event.session).and_then(|root| Found::from(&root));
    let own = || event.directory.as_ref().map_or_else(remembered, |_| Found::from(directory));
    let found = match &event.kind {
        EventKind::BeforeEdit(edits) | EventKind::AfterEdit(edits) => {
            let projects: BTreeSet<Found> =
                edits.iter().filter_map(|edit| Found::from(directory.join(&edit.path).parent()?)).collect();
            if !projects.is_empty() {
                return projects.into_iter().collect();
            }
            own()
        }
        EventKind::BeforeCommand(command) => {
            let of_command = || Found::from(&directory.join(command.directory.as_ref()?));
            own()
                .or_else(of_command)
                .or_else(|| if event.directory.is_some() { remembered() } else { Found::from(directory) })
        }
        _ => own().or_else(|| Found::from(directory).filter(|_| event.directory.is_none())),
    };
    found.into_iter().collect()
}

impl Turn<'_> {
    fn guard(&self) -> (Decision, Vec<String>) {
        match &self.event.kind {
            EventKind::BeforeCommand(command) if command.truncated => (Decision::Deny(guard::unseen()), vec![]),
            EventKind::BeforeCommand(command) => {
                let directory = self.directory.join(command.directory.as_deref().unwrap_or_default());
                let verdict = guard::decide(
                    &command.text,
                    &directory,
                    &self.project,
                    self.environment,
                    !is_inert(self.environment),
                );
                (verdict.decision, verdict.problems)
            }
            EventKind::BeforeEdit(edits) => {
                let denial = edits.iter().find_map(|edit| {
                    guard::judge_write(&self.directory.join(&edit.path), &self.project, self.environment)
                });
                (denial.map_or(Decision::Allow, Decision::Deny), vec![])
            }
            _ => (Decision::Allow, vec![]),
        }
    }

    /// Does the event's own work, and returns as much of what is owed as the event can carry.
    fn inform(&self, session: &mut Session) -> Option<String> {
        briefing::refresh_task(&self.project, session);
        let mut reminder = None;
        let worked = match &self.event.kind {
            EventKind::BeforeEdit(edits) => edits::before(self, edits, session),
            EventKind::AfterEdit(edits) => edits::after(self, edits, session),
            EventKind::BeforeCompact => continuity::save_snapshot(&self.project, session),
            EventKind::Stop(is_repeated) => {
                continuity::at_stop(self, session, *is_repeated).map(|text| reminder = text)
            }
            EventKind::SubagentStop(message) => {
                session.owed.extend(claims::check(self, message));
                Ok(())
            }
            // A resumed conversation may have lost what it was told, and the files may have moved on.
            EventKind::SessionStart => {
                session.brief_again();
                Ok(())
            }
            EventKind::AfterCompact(token) => {
                session.note_compaction(token.as_deref());
                Ok(())
            }
            _ => Ok(()),
        };
        if let Err(error) = worked {
            failures::log(&self.environment.state, self.host, &error);
        }
        let capacity = self.event.capacity as usize;
        if capacity == 0 || matches!(self.event.kind, EventKind::Stop(_)) {
            // Context at a stop prolongs the turn, which only the reminder is worth.
            session.owed.extend(reminder.take_if(|_| capacity == 0));
            return reminder;
        }
        let mut parts = match self.event.channel {
            Channel::Notes => vec![],
            channel => briefing::standing(&self.project, session, capacity, channel == Channel::Request),
        };
        if self.event.channel != Channel::Request {
            let room = capacity.saturating_sub(parts.iter().map(|part| part.len() + 2).sum());
            parts.extend(session.take_owed(room, capacity));
        }
        Some(text::clip(&parts.join("\n\n"), capacity))
    }
}
