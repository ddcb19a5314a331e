//! What a rule says of a command.

use crate::guard::class::Class;

pub struct Finding {
    pub class: Class,
    /// What would happen, as a clause.
    pub effect: String,
    /// A better way forward than the class's own.
    pub safer: Option<&'static str>,
}

impl Finding {
    pub fn new(class: Class, effect: impl Into<String>) -> Finding {
        Finding { class, effect: effect.into(), safer: None }
    }

    /// With the class's usual effect, for the command called `name`.
    pub fn of(class: Class, name: &str) -> Finding {
        Finding::new(class, format!("`{name}` {}", class.effect()))
    }
}
