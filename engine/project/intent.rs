//! A Change's `intent.md`.

use super::Project;
use super::markdown::{self, Cell, Document};
use crate::support::text;
use anyhow::{Context, Result, bail};

pub const STATES: [&str; 3] = ["active", "archive", "abandoned"];

pub struct Intent {
    pub id: String,
    pub path: String,
    pub document: Document,
}

/// One row of an acceptance table.
#[derive(Clone)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    pub verification: Cell,
    pub trace: String,
}

pub fn directory(state: &str, id: &str) -> String {
    format!(".ultra/changes/{state}/{id}")
}

pub fn active_ids(project: &Project) -> Vec<String> {
    let mut ids = project.list(".ultra/changes/active");
    ids.retain(|id| project.is_file(&format!("{}/intent.md", directory("active", id))));
    ids
}

/// The active Change's id; none if there is none, and an error if there is no telling which.
pub fn active_id(project: &Project) -> Result<Option<String>> {
    let mut ids = active_ids(project);
    if ids.len() > 1 {
        bail!(
            ".ultra/changes/active holds several Changes ({}); ask the owner which stays, and move the others out",
            ids.join(", ")
        );
    }
    ids.iter().try_for_each(|id| text::check_identifier(id)).context(".ultra/changes/active")?;
    Ok(ids.pop())
}

impl Intent {
    pub fn active(project: &Project) -> Result<Option<Intent>> {
        active_id(project)?.map(|id| Intent::read(project, &id)).transpose()
    }

    pub fn require_active(project: &Project) -> Result<Intent> {
        Intent::active(project)?.context("there is no active Change; start one with `ubp change new`")
    }

    /// The intent of a Change in any state.
    pub fn read(project: &Project, id: &str) -> Result<Intent> {
        text::check_identifier(id)?;
        let paths = STATES.map(|state| format!("{}/intent.md", directory(state, id)));
        match &paths.iter().filter(|path| project.is_file(path)).collect::<Vec<_>>()[..] {
            [path] => Ok(Intent {
                id: id.into(),
                path: (*path).clone(),
                document: Document::new(project.text(path)?.unwrap_or_default()),
            }),
            [] => bail!("there is no Change `{id}` under .ultra/changes; check the id"),
            several => {
                bail!("the Change `{id}` exists more than once ({}); rename or remove one", text::some_of(several, 3))
            }
        }
    }

    pub fn title(&self) -> &str {
        self.document
            .headings
            .first()
            .map_or("", |heading| heading.title.split_once(':').map_or(&*heading.title, |(_, title)| title).trim())
    }

    /// The first word of a field in the quote block.
    pub fn header(&self, name: &str) -> String {
        first_word(self.document.preamble(), name)
    }

    pub fn digest(&self) -> String {
        text::sha256(&self.document.text)
    }

    pub fn criteria(&self) -> Vec<Criterion> {
        criteria(&self.document.section(&["Acceptance", "Acceptance Criteria"]))
    }

    pub fn blocking_decisions(&self) -> Vec<String> {
        let blocks = |item: &String| {
            let (words, plain) = (markdown::slug(item), item.to_lowercase().replace('*', ""));
            let is_denied = ["not-blocking", "non-blocking", "nonblocking", "no-blocking", "none-blocking"]
                .iter()
                .any(|denial| words.contains(denial));
            words.contains("blocking")
                && !is_denied
                && !["blocking: no", "blocking: false"].iter().any(|denial| plain.contains(denial))
        };
        markdown::list_items(&self.document.section(&["Unresolved Decisions"])).into_iter().filter(blocks).collect()
    }
}

pub fn first_word(source: &str, field: &str) -> String {
    markdown::slug(markdown::field(source, field).unwrap_or_default()).split('-').next().unwrap_or_default().into()
}

pub fn criteria(section: &str) -> Vec<Criterion> {
    let criterion = |row: &markdown::Row| {
        // In the 3.0 form only the type `command` is runnable, and it stands under Required evidence.
        let mut verification = row.cell(&["verification", "required evidence"]);
        if !matches!(&*markdown::keyword(&row.cell(&["verification type"]).text), "" | "command") {
            verification.code.clear();
        }
        let id = Some(row.cell(&["id"]).text.trim().to_owned())
            .filter(|id| !id.is_empty() && !markdown::is_placeholder(id))?;
        Some(Criterion { id, text: row.cell(&["criterion"]).text, verification, trace: row.cell(&["trace"]).text })
    };
    markdown::table_rows(section).iter().filter_map(criterion).collect()
}
