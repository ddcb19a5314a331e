//! One `tasks.json`. Edits change only the bytes that they must.

use super::change::Change;
use super::lenient::{self, List, Object, Text};
use super::project::Project;
use super::task::{Status, Task};
use super::{paths, unique_keys};
use crate::support::json_edit::{self, Step};
use crate::support::{disk, json};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const BLANK: &str = "{\n  \"tasks\": []\n}\n";
/// In this form the ledger alone holds status.
const SCHEMA_3_0: &str = "ultra-task-ledger-v2";

pub struct Ledger {
    pub path: String,
    pub tasks: Vec<Task>,
    pub text: String,
    /// The way to the array of rows.
    rows_path: Vec<Step<'static>>,
    pub mirrors_status: bool,
}

/// The form that nearly every ledger has, which can be read without keeping a tree of the whole file.
#[derive(Deserialize)]
struct Usual {
    #[serde(default, rename = "$schema")]
    schema: Text,
    tasks: Vec<Object<Row>>,
}

/// The members of a row that we read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    id: Text,
    title: Value,
    status: Text,
    dependencies: List,
    context_file: Text,
    trace_to: List,
    #[serde(deserialize_with = "lenient::present")]
    change_id: Option<Text>,
    change_ref: Text,
    complexity: Text,
    started_at: Text,
    started_from: Text,
    finished_before_migration: Value,
}

impl Ledger {
    /// A missing file is an empty ledger.
    pub fn read(project: &Project, path: &str) -> Result<Ledger> {
        Ledger::parse(path, project.text(path)?.unwrap_or_default())
    }

    pub fn parse(path: &str, text: String) -> Result<Ledger> {
        let mut ledger = Ledger {
            path: path.into(),
            tasks: vec![],
            text,
            rows_path: vec![Step::Key("tasks")],
            mirrors_status: true,
        };
        let (schema, rows) = ledger.rows().with_context(|| path.to_owned())?;
        ledger.mirrors_status = schema.0.as_deref() != Some(SCHEMA_3_0);
        let owner = Change::holding(path).map(|(change, _)| change);
        ledger.tasks = rows.into_iter().map(|(position, row)| ledger.task(position, row, owner.as_ref())).collect();
        Ok(ledger)
    }

    /// The schema, and each row that is an object with its position.
    fn rows(&mut self) -> Result<(Text, Vec<(usize, Row)>)> {
        if let Ok(Object(Usual { schema, tasks })) = unique_keys::parse(&self.text) {
            return Ok((schema, tasks.into_iter().map(|Object(row)| row).enumerate().collect()));
        }
        let document: Value = unique_keys::parse(&self.text)?;
        match &document {
            Value::Null => self.text += BLANK,
            Value::Array(_) => self.rows_path.clear(),
            _ if document["tasks"].is_array() => {}
            _ => bail!("it must hold {{\"tasks\": [...]}}; correct it"),
        }
        let objects = rows_in(&document).iter().enumerate().filter(|(_, row)| row.is_object());
        let rows = objects.map(|(position, row)| Ok((position, Row::deserialize(row)?))).collect::<Result<_>>()?;
        Ok((document["$schema"].clone().into(), rows))
    }

    fn task(&self, position: usize, row: Row, owner: Option<&Change>) -> Task {
        let context_file = row.context_file.0.and_then(|written| match owner {
            Some(change) if written.trim_start_matches("./").starts_with("contexts/") => {
                Some(change.file(&paths::normal(&written)?))
            }
            Some(change) => Some(change.relocated(&paths::stored(&written)?)),
            None => paths::stored(&written),
        });
        let change_id = match (owner, row.change_id) {
            (Some(change), _) => Some(change.id.clone()),
            (None, Some(id)) => id.0,
            // Older rows name the intent instead.
            (None, None) => row.change_ref.0.and_then(|path| Some(Change::holding(&paths::stored(&path)?)?.0.id)),
        };
        let status = Status::parse(&row.status.or_empty());
        Task {
            id: row.id.or_empty(),
            title: json::text(&row.title).into(),
            status,
            dependencies: row.dependencies.texts(),
            context_file: context_file.filter(|path| disk::is_plain_relative(path)),
            trace_to: row.trace_to.texts(),
            change_id,
            complexity: row.complexity.0.and_then(|number| number.parse().ok()),
            started_at: row.started_at.0,
            started_from: row.started_from.0,
            is_history: row.finished_before_migration == true && status.is_finished(),
            ledger: self.path.clone(),
            row: position,
            mirrors_status: self.mirrors_status,
            is_in_change_directory: owner.is_some(),
        }
    }

    pub fn append(&mut self, row: &impl Serialize) -> Result<()> {
        self.text = json_edit::insert(&self.text, &self.rows_path, None, &json::to_value(row))?;
        Ok(())
    }

    pub fn set(&mut self, row: usize, key: &str, value: &str) -> Result<()> {
        self.text =
            json_edit::set(&self.text, &[&self.rows_path[..], &[Step::Index(row)]].concat(), key, &value.into())?;
        Ok(())
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        project.write(&self.path, &self.text)
    }
}

/// The rows of a ledger in any form.
pub fn rows_in(document: &Value) -> &[Value] {
    json::elements(document.get("tasks").unwrap_or(document))
}
