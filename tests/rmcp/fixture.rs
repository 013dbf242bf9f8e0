//! A server written by hand, so that it can page its list, keep a tool from some callers, and answer in every way.

use std::sync::{Arc, Mutex};

use rmcp::{
    ErrorData, RoleClient, RoleServer, ServerHandler, ServiceExt,
    model::*,
    service::{RequestContext, RunningService},
};
use serde_json::{Value, json};
use toolshape::{Config, Page, ShapeLayer, Tokenizer, ToolConfig};

pub(crate) const BUDGET: usize = 400;

type Context = RequestContext<RoleServer>;

#[derive(Clone, Default)]
pub(crate) struct Server {
    /// Each call as it arrived, with its `_meta`.
    pub(crate) calls: Arc<Mutex<Vec<Value>>>,
}

pub(crate) fn from_json<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub(crate) fn log() -> String {
    (1..=300).map(|line| format!("line {line} of the log\n")).collect()
}

fn tools(is_admin: bool) -> Vec<Tool> {
    let search = json!({"required": ["query"], "properties": {"query": {"type": "string"}}});
    let mut tools = vec![
        json!({"name": "log", "inputSchema": {"type": "object"}}),
        json!({"name": "echo", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}}),
        json!({"name": "search", "inputSchema": search}),
        json!({"name": "slow", "inputSchema": search}),
        json!({"name": "ask", "inputSchema": {"type": "object"}}),
        json!({"name": "users", "inputSchema": {"type": "object"}}),
    ];
    tools.extend(is_admin.then(|| json!({"name": "payroll", "inputSchema": {"required": ["vault_code"]}})));
    from_json(tools.into())
}

pub(crate) fn header<'a>(context: &'a Context, name: &str) -> Option<&'a str> {
    context.extensions.get::<http::request::Parts>()?.headers.get(name)?.to_str().ok()
}

fn task(id: &str) -> Task {
    Task::new(id, TaskStatus::Working, "2026-01-01T00:00:00Z", "2026-01-01T00:00:00Z")
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().enable_tasks().build())
            .with_instructions("Be brief.")
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(from_json(json!({"prompts": [{"name": "triage"}]})))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut first = tools(header(&context, "authorization") == Some("admin"));
        let rest = first.split_off(2);
        Ok(from_json(match page.and_then(|page| page.cursor) {
            None => json!({"tools": first, "nextCursor": "", "ttlMs": 5, "cacheScope": "private"}),
            Some(_) => json!({"tools": rest, "ttlMs": 5, "cacheScope": "private"}),
        }))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        tools(true).into_iter().find(|tool| tool.name == name)
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let mut seen = json!(request);
        seen["_meta"] = json!(context.meta);
        self.calls.lock().unwrap().push(seen.clone());
        let text = |text: String| Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into());
        match &*request.name {
            "ask" if request.request_state.is_none() => {
                Ok(CallToolResponse::InputRequired(InputRequiredResult::from_request_state(log())))
            }
            "log" | "ask" => text(log()),
            "echo" => Ok(from_json::<CallToolResult>(seen["arguments"]["result"].take()).into()),
            "users" => {
                text(json!([{"id": "U1", "name": header(&context, "authorization").unwrap_or("Ada")}]).to_string())
            }
            "slow" => {
                Ok(CallToolResponse::Task(CreateTaskResult::new(task(seen["arguments"]["id"].as_str().unwrap()))))
            }
            "search" if seen["arguments"]["query"].is_string() => Err(ErrorData::internal_error("index is down", None)),
            "search" => Err(ErrorData::invalid_params("Invalid params", Some(json!({"at": "query"})))),
            _ => Err(ErrorData::invalid_params("tool not found", None)),
        }
    }

    async fn get_task(&self, request: GetTaskParams, _: Context) -> Result<GetTaskResult, ErrorData> {
        let text = if request.task_id == "long" { log() } else { request.task_id.clone() };
        let result = json!({"content": [{"type": "text", "text": text}], "isError": text == "failed", "extra": 1});
        Ok(GetTaskResult::new(DetailedTask::new(
            task(&request.task_id),
            TaskPayload::Completed { result: from_json(result) },
        )))
    }
}

pub(crate) fn config() -> Config {
    Config::default().defaults(ToolConfig::new().max_tokens(BUDGET))
}

pub(crate) fn shape() -> ShapeLayer {
    ShapeLayer::new(config())
}

pub(crate) fn with_names() -> ShapeLayer {
    let path = |path: &str| path.parse().unwrap();
    let users = toolshape::Names::from_listing("users", path("$[*]"), path("$.id"), path("$.name"));
    ShapeLayer::new(config().names("user", users.at(path("$.owner"))))
}

pub(crate) struct Client(pub(crate) RunningService<RoleClient, ()>);

impl Client {
    pub(crate) async fn of(server: impl ServerHandler) -> Self {
        let (near, far) = tokio::io::duplex(1 << 16);
        tokio::spawn(async move { server.serve(far).await.unwrap().waiting().await });
        Self(().serve(near).await.unwrap())
    }

    /// The result, or `{"error": …}`.
    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Value {
        match self.0.call_tool(from_json(json!({"name": tool, "arguments": arguments}))).await {
            Ok(result) => json!(result),
            Err(rmcp::ServiceError::McpError(error)) => json!({"error": error}),
            Err(error) => panic!("{error}"),
        }
    }
}

pub(crate) fn texts(result: &Value) -> Vec<&str> {
    let blocks = result["content"].as_array().unwrap_or_else(|| panic!("no content in {result}"));
    blocks.iter().filter_map(|block| block.get("resource").unwrap_or(block)["text"].as_str()).collect()
}

pub(crate) fn tokens(result: &Value) -> usize {
    texts(result).iter().map(|text| Tokenizer::o200k().count(text)).sum()
}

/// The arguments that read the next page.
pub(crate) fn next(result: &Value) -> Option<Value> {
    result["_meta"][Page::META_KEY].get("next_cursor").map(|cursor| json!({"cursor": cursor}))
}
