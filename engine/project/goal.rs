//! What the project is for: its north star, or failing that its brief.

use super::Project;
use super::markdown::{self, Document};
use anyhow::Result;

pub const NORTH_STAR: &str = ".ultra/north-star.md";
pub const BRIEF: &str = ".ultra/project-brief.md";

pub struct Goal {
    pub north_star: Document,
    pub brief: Document,
}

impl Goal {
    pub fn read(project: &Project) -> Result<Goal> {
        let read = |path| Ok::<_, anyhow::Error>(Document::new(project.text(path)?.unwrap_or_default()));
        Ok(Goal { north_star: read(NORTH_STAR)?, brief: read(BRIEF)? })
    }

    pub fn is_accepted(&self) -> bool {
        // The 3.0 form has no Project Direction, and states its status instead.
        let revision = self.north_star.section(&["Acceptance and Revision"]);
        match markdown::field(&revision, "Status") {
            Some(status) => markdown::keyword(status).starts_with("accepted"),
            None => self.north_star.fully_settled(&["Project Direction"]).is_some(),
        }
    }

    pub fn one_line(&self) -> Option<String> {
        self.brief.fully_settled(&["One-line"]).or_else(|| self.north_star.fully_settled(&["One-line"]))
    }

    /// Labelled parts, and the file that they come from.
    pub fn parts(&self) -> (Vec<(&'static str, String)>, &'static str) {
        // One leftover marker does not hide a direction from the model.
        if self.is_accepted() || self.north_star.settled(&["Project Direction"]).is_some() {
            let sections: [&[&str]; 3] = [
                &["Project Direction", "Problem Reality"],
                &["North Star Outcome", "North Star Outcomes"],
                &["Hard Constraints"],
            ];
            return (
                sections.iter().filter_map(|names| Some((names[0], self.north_star.settled(names)?))).collect(),
                NORTH_STAR,
            );
        }
        match self.brief.settled(&["One-line"]) {
            Some(line) => (vec![("Project brief (not yet researched)", line)], BRIEF),
            None => (self.one_line().map(|line| ("Goal (legacy north star)", line)).into_iter().collect(), NORTH_STAR),
        }
    }

    pub fn constraint_keys(&self) -> Vec<String> {
        markdown::ids(&self.north_star.section(&["Hard Constraints"]), "HC-")
            .iter()
            .map(|id| markdown::id_key(id))
            .collect()
    }
}
