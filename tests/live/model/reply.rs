//! What the model says in one turn.

use serde_json::Value;

use super::Prompt;

/// The tool through which Claude Code takes an answer that has a schema.
const ANSWER_TOOL: &str = "StructuredOutput";

pub struct Reply {
    pub content: Content,
    /// The size of the prompt to report, from which hosts decide when to compact.
    pub prompt_tokens: u32,
}

pub enum Content {
    Text(String),
    ToolCall { tool: &'static str, input: Value },
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::new(Content::Text(text.to_owned()))
    }

    pub fn tool_call(tool: &'static str, input: Value) -> Self {
        Self::new(Content::ToolCall { tool, input })
    }

    /// A JSON answer, in the form that `prompt` asks for.
    pub fn structured(prompt: &Prompt, answer: &Value) -> Self {
        if prompt.tools().contains(&ANSWER_TOOL) && !prompt.has_called(ANSWER_TOOL) {
            Self::tool_call(ANSWER_TOOL, answer.clone())
        } else {
            Self::text(&answer.to_string())
        }
    }

    pub fn with_prompt_tokens(mut self, tokens: u32) -> Self {
        self.prompt_tokens = tokens;
        self
    }

    fn new(content: Content) -> Self {
        Self { content, prompt_tokens: 100 }
    }
}
