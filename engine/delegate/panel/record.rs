//! What every panel writes down. Text goes through `Panel::mask` on its way in.

use super::view::View;
use serde::Serialize;

#[derive(Serialize)]
pub struct Record<Body> {
    pub id: String,
    pub timestamp: String,
    /// From the project's root.
    pub directory: String,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize)]
pub struct Participant {
    pub id: String,
    #[serde(flatten)]
    pub reply: Reply,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Reply {
    Ok { view: View },
    Error { error: String },
}
