//! The vendors' wire formats, each reduced to the least that the hosts accept.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::reply::{Content, Reply};

#[derive(Clone, Copy)]
pub enum Dialect {
    Messages,
    Responses,
    ChatCompletions,
    GeminiStream,
    GeminiWhole,
}

impl Dialect {
    pub fn of_url(url: &str) -> Option<Self> {
        let path = url.split('?').next()?;
        match path.rsplit(['/', ':']).next()? {
            "messages" => Some(Self::Messages),
            "responses" => Some(Self::Responses),
            "completions" => Some(Self::ChatCompletions),
            "streamGenerateContent" => Some(Self::GeminiStream),
            "generateContent" => Some(Self::GeminiWhole),
            _ => None,
        }
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::GeminiWhole => "application/json",
            _ => "text/event-stream",
        }
    }

    pub fn encode(self, reply: &Reply) -> String {
        static REPLIES: AtomicU32 = AtomicU32::new(1);
        let id = format!("call_{}", REPLIES.fetch_add(1, Ordering::Relaxed));
        match self {
            Self::Messages => stream(&messages(reply, &id)),
            Self::Responses => stream(&responses(reply, &id)),
            Self::ChatCompletions => stream(&chat_completions(reply, &id)) + "data: [DONE]\n\n",
            Self::GeminiStream => stream(&[gemini(reply, &id)]),
            Self::GeminiWhole => gemini(reply, &id).to_string(),
        }
    }
}

/// Server-sent events, named after their `type` if they have one.
fn stream(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        })
        .collect()
}

fn messages(reply: &Reply, id: &str) -> Vec<Value> {
    let (block, delta, stop_reason) = match &reply.content {
        Content::Text(text) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }), "end_turn")
        }
        Content::ToolCall { tool, input } => (
            json!({ "type": "tool_use", "id": id, "name": tool, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
    };
    let usage = json!({ "input_tokens": reply.prompt_tokens, "output_tokens": 1 });
    let message = json!({ "id": id, "role": "assistant", "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(reply: &Reply, id: &str) -> Vec<Value> {
    let item = match &reply.content {
        Content::Text(text) => json!({
            "type": "message", "role": "assistant",
            "content": [{ "type": "output_text", "text": text }],
        }),
        Content::ToolCall { tool, input } => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": tool, "input": input })
        }
    };
    let tokens = reply.prompt_tokens;
    let usage = json!({ "input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1 });
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
}

fn chat_completions(reply: &Reply, id: &str) -> Vec<Value> {
    let (delta, finish_reason) = match &reply.content {
        Content::Text(text) => (json!({ "role": "assistant", "content": text }), "stop"),
        Content::ToolCall { tool, input } => {
            let function = json!({ "name": tool, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
            (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
        }
    };
    let chunk = |choice: Value| {
        json!({
            "id": id, "object": "chat.completion.chunk", "created": 1, "model": "mock",
            "choices": [choice],
        })
    };
    let tokens = reply.prompt_tokens;
    let mut last = chunk(json!({ "index": 0, "delta": {}, "finish_reason": finish_reason }));
    last["usage"] = json!({ "prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1 });
    vec![chunk(json!({ "index": 0, "delta": delta })), last]
}

fn gemini(reply: &Reply, id: &str) -> Value {
    let part = match &reply.content {
        Content::Text(text) => json!({ "text": text }),
        Content::ToolCall { tool, input } => {
            json!({ "functionCall": { "id": id, "name": tool, "args": input } })
        }
    };
    let tokens = reply.prompt_tokens;
    json!({
        "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }],
        "usageMetadata": {
            "promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1,
        },
    })
}
