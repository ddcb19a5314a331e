//! What a host sent to the model, read the same way in every dialect.

use serde_json::Value;

#[derive(Clone)]
pub struct Prompt {
    pub body: Value,
    /// Every string in the body, a paragraph each.
    pub text: String,
}

impl Prompt {
    pub fn new(body: Value) -> Self {
        let strings: Vec<&str> = descendants(&body).into_iter().filter_map(Value::as_str).collect();
        let text = strings.join("\n\n");
        Self { body, text }
    }

    pub fn contains(&self, words: &str) -> bool {
        self.text.contains(words)
    }

    /// How often `words` occur, in any case.
    pub fn count(&self, words: &str) -> usize {
        self.text.to_lowercase().matches(words.to_lowercase().as_str()).count()
    }

    /// Whether `words` were said since the `earlier` request of the same conversation.
    pub fn adds(&self, words: &str, earlier: &Self) -> bool {
        self.count(words) > earlier.count(words)
    }

    /// The names of the tools on offer. Codex lists them in an input item.
    pub fn tools(&self) -> Vec<&str> {
        let mut tools = names(&self.body["tools"]);
        for item in self.body["input"].as_array().into_iter().flatten() {
            tools.extend(names(&item["tools"]));
        }
        tools
    }

    /// Whether the conversation's `messages` hold a call of `tool`.
    pub fn has_called(&self, tool: &str) -> bool {
        names(&self.body["messages"]).contains(&tool)
    }
}

fn names(value: &Value) -> Vec<&str> {
    descendants(value).into_iter().filter_map(|node| node["name"].as_str()).collect()
}

/// `value` and everything in it.
fn descendants(value: &Value) -> Vec<&Value> {
    let mut found = vec![value];
    match value {
        Value::Array(items) => found.extend(items.iter().flat_map(descendants)),
        Value::Object(fields) => found.extend(fields.values().flat_map(descendants)),
        _ => {}
    }
    found
}
