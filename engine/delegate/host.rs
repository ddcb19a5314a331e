//! Who is asked.

/// A host, with the model and effort that the caller asked for.
#[derive(Clone)]
pub struct Host {
    pub id: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Host {
    pub fn label(&self) -> String {
        self.model.as_ref().map_or(self.id.clone(), |model| format!("{}:{model}", self.id))
    }
}
