//! A scripted model behind the wire formats of four APIs, which it tells apart by the path.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

/// Each reply reports this many tokens of output, and a quarter of the request's bytes as input.
pub(crate) const OUTPUT_TOKENS: usize = 10;

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
    /// How many came before it.
    pub(crate) number: usize,
}

pub(crate) enum Reply {
    Call(&'static str, Value),
    Say(String),
    /// A status, a body, and the seconds of `Retry-After`.
    Refuse(u16, Value, Option<&'static str>),
    Verbatim(Value),
    Never,
}

pub(crate) type Requests = Arc<Mutex<Vec<Request>>>;

pub(crate) fn answer(response: &str) -> Reply {
    Reply::Say(format!("<feedback>Fine.</feedback><response>{response}</response>"))
}

/// Lists the tickets, counts the open ones if it is given a cursor, and answers what it finds.
pub(crate) fn diligent(request: &Request) -> Reply {
    match &request.results()[..] {
        [] => Reply::Call("list_tickets", json!({})),
        [list] => match regex::Regex::new(r#""cursor":\s*"([\w-]+)""#).unwrap().captures(list) {
            Some(found) => Reply::Call(
                "read_result",
                json!({"cursor": found[1], "jq": r#"map(select(.state == "open")) | length"#}),
            ),
            None => answer(&list.matches(r#""open""#).count().to_string()),
        },
        [.., count] => answer(count.lines().next().unwrap()),
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Request {
    /// The tools' results so far, from where the API of this path has them.
    pub(crate) fn results(&self) -> Vec<String> {
        let body = &self.body;
        let results: Vec<_> = match self.path.rsplit(['/', ':']).next().unwrap() {
            "completions" => {
                items(&body["messages"]).filter(|each| each["role"] == "tool").map(|each| &each["content"]).collect()
            }
            "responses" => items(&body["input"]).map(|item| &item["output"]).collect(),
            "messages" => items(&body["messages"])
                .flat_map(|each| items(&each["content"]))
                .map(|block| &block["content"])
                .collect(),
            _ => {
                let parts = items(&body["contents"]).flat_map(|each| items(&each["parts"]));
                parts.map(|part| &part["functionResponse"]["response"]["content"]).collect()
            }
        };
        results.into_iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// In OpenAI's chat completions.
    pub(crate) fn tools(&self) -> Vec<&str> {
        items(&self.body["tools"]).filter_map(|tool| tool["function"]["name"].as_str()).collect()
    }

    /// Likewise.
    pub(crate) fn prompt(&self) -> &str {
        self.body["messages"][1]["content"].as_str().unwrap()
    }

    pub(crate) fn input_tokens(&self) -> usize {
        self.body.to_string().len() / 4
    }

    fn spell(&self, call: Option<(&str, Value)>, text: &str) -> Value {
        let id = format!("call_{}", self.number);
        let input = self.input_tokens();
        match self.path.rsplit(['/', ':']).next().unwrap() {
            "completions" => {
                let message = call.map_or(json!({"role": "assistant", "content": text}), |(name, arguments)| {
                    let function = json!({"name": name, "arguments": arguments.to_string()});
                    json!({"role": "assistant", "content": null, "tool_calls": [{"id": id, "type": "function", "function": function}]})
                });
                json!({"choices": [{"index": 0, "message": message}], "usage": {"prompt_tokens": input, "completion_tokens": OUTPUT_TOKENS}})
            }
            "responses" => {
                let said =
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
                let item = call.map_or(said, |(name, arguments)| {
                    json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()})
                });
                let usage = json!({"input_tokens": input, "output_tokens": OUTPUT_TOKENS});
                json!({"id": "r", "status": "completed", "model": "m", "output": [item], "usage": usage})
            }
            "messages" => {
                let block = call.map_or(
                    json!({"type": "text", "text": text}),
                    |(name, arguments)| json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
                );
                // Anthropic leaves what it read from its cache out of `input_tokens`.
                let usage =
                    json!({"input_tokens": input - 5, "cache_read_input_tokens": 5, "output_tokens": OUTPUT_TOKENS});
                json!({"type": "message", "role": "assistant", "content": [block], "usage": usage})
            }
            _ => {
                let part = call.map_or(json!({"text": text}), |(name, arguments)| {
                    json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "signed"})
                });
                let usage = json!({"promptTokenCount": input, "candidatesTokenCount": OUTPUT_TOKENS});
                json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": usage})
            }
        }
    }

    async fn respond(&self, reply: Reply) -> Response {
        match reply {
            Reply::Call(name, arguments) => Json(self.spell(Some((name, arguments)), "")).into_response(),
            Reply::Say(text) => Json(self.spell(None, &text)).into_response(),
            Reply::Verbatim(body) => Json(body).into_response(),
            Reply::Refuse(status, body, wait) => {
                (StatusCode::from_u16(status).unwrap(), wait.map(|wait| [("retry-after", wait)]), Json(body))
                    .into_response()
            }
            Reply::Never => std::future::pending().await,
        }
    }
}

pub(crate) fn router(requests: Requests, script: impl Fn(&Request) -> Reply + Clone + Send + Sync + 'static) -> Router {
    Router::new().fallback(move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| async move {
        let request = {
            let mut requests = requests.lock().unwrap();
            let request = Request { path: uri.path().to_owned(), headers, body, number: requests.len() };
            requests.push(request.clone());
            request
        };
        request.respond(script(&request)).await
    })
}
