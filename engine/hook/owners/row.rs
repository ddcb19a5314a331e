//! One task in an index, as a line with tabs between the fields.

use crate::store::Project;
use crate::store::context::TaskContext;
use crate::store::progress::Progress;
use crate::store::task::Task;
use crate::support::text;
use crate::workflow::trace;
use std::io::Write;
use std::path::Path;

pub struct Row<'a> {
    pub context_stamp: &'a str,
    pub context: &'a str,
    /// Separated by NULs.
    pub files: &'a str,
    /// `CHANGE/TASK`.
    pub id: &'a str,
    /// A stamp of all that `files` was read from.
    pub sources: &'a str,
    label: &'a str,
}

impl Row<'_> {
    pub fn parse(line: &str) -> Option<Row<'_>> {
        let [context_stamp, context, files, id, sources, label] = line.splitn(6, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Row { context_stamp, context, files, id, sources, label: label.trim_end() })
    }

    pub fn owns(&self, file: &str) -> bool {
        self.files.split_terminator('\0').any(|listed| trace::covers(listed, file))
    }

    /// A task of the `chosen` Change goes by its id alone.
    pub fn describe(&self, project: &Project, chosen: Option<&str>) -> String {
        let id = chosen.and_then(|change| self.id.strip_prefix(change)?.strip_prefix('/')).unwrap_or(self.id);
        let promises = TaskContext::at(project, self.context).ok().flatten().map(|context| context.promises());
        let criteria =
            promises.iter().flatten().take(2).map(|criterion| format!("\n  - {}", text::clip(criterion, 140)));
        format!("\n- {id} {}{}", self.label, criteria.collect::<String>())
    }
}

pub fn line(task: &Task, context_stamp: &str, files: &str, sources: &str) -> String {
    let label = format!("({}): {}", task.status.name(), text::clip(&task.title, 60));
    let context = task.context_file.as_deref().unwrap_or_default();
    [context_stamp, context, files, &task.full_id(), sources, &label].map(field).join("\t") + "\n"
}

pub fn field(text: &str) -> String {
    text.replace(['\t', '\n'], " ")
}

/// The task's target files and those that it has touched.
pub fn files_of(project: &Project, task: &Task) -> Vec<String> {
    let targets = TaskContext::read(project, task).ok().flatten().map(|context| context.target_files());
    [targets.unwrap_or_default(), Progress::read(project, task).touched_files].concat()
}

/// Makes an index out of date, by overwriting the start of its stamp.
pub fn spoil(index: &Path) {
    let _ = std::fs::File::options().write(true).open(index).and_then(|mut index| index.write_all(b"?"));
}
