//! One way of putting the server's tools before the model.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::ensure;
use serde_json::Value;
use toolshape::{
    Block, Catalog, Config, ShapeLayer, StoreConfig, Tool, ToolCall, ToolResult,
    layer::{OverrideLayer, RedactLayer, UsageLayer},
    mcp,
    measure::{Recorder, definition_tokens},
};
use tower::{Layer, ServiceExt, service_fn, util::BoxCloneSyncService};

use super::{keys::Keys, run::Fault};
use crate::{input, server::Client, settings};

/// The longest name that all providers take.
const NAME_CHARACTERS: usize = 64;

/// The server is gone. The layers want an error that can be cloned and shared.
pub(super) type ServerError = Arc<str>;
type Tools = BoxCloneSyncService<ToolCall, ToolResult, ServerError>;

/// An arm before the server has started.
pub(super) struct ArmSettings {
    pub(super) name: String,
    /// `None` for no layers at all.
    config: Option<Config>,
    /// The configuration as written, by which saved runs are recognised.
    text: String,
}

pub(super) struct Arm {
    pub(super) name: String,
    /// Everything about the arm that could change a run.
    pub(super) identity: String,
    pub(super) definition_tokens: usize,
    /// By the name that the model is given.
    offered: BTreeMap<String, Offered>,
    is_shaped: bool,
    catalog: Catalog,
    service: Tools,
    _recorder: Recorder,
}

struct Offered {
    /// As the layers show it.
    tool: Tool,
    /// `None` for `read_result`.
    own_name: Option<String>,
    validator: Option<jsonschema::Validator>,
}

impl ArmSettings {
    /// `direct`, `shaped`, and one for each file, under the file's name.
    pub(super) fn all(files: &[PathBuf], server_name: Option<&str>) -> anyhow::Result<Vec<Self>> {
        let mut arms = vec![
            Self { name: "direct".to_owned(), config: None, text: String::new() },
            Self { name: "shaped".to_owned(), config: Some(Config::default()), text: String::new() },
        ];
        for path in files {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let is_new = arms.iter().all(|arm| !arm.name.eq_ignore_ascii_case(&name));
            ensure!(is_new, "{}: an arm takes its file's name, and `{name}` is taken", path.display());
            let config = settings::read(Some(path), server_name)?;
            arms.push(Self { name, config: Some(config), text: input::read(path)? + server_name.unwrap_or_default() });
        }
        Ok(arms)
    }
}

/// The server's tools, with what any arm's configuration redacts taken out for all arms.
pub(super) fn server_tools(client: Client, keys: Keys, arms: &[ArmSettings]) -> Tools {
    let call = move |call: ToolCall| {
        let client = client.clone();
        let keys = keys.clone();
        async move {
            let reply = client.call(call.name(), call.arguments()).await.map_err(|error| error.to_string())?;
            Ok::<_, ServerError>(match reply {
                Ok(json) => mcp::result::from_json(keys.hidden_in(json)).unwrap_or_else(|| {
                    ToolResult::error("The tool wants a task or more input, which cannot be given.")
                }),
                Err(message) => ToolResult::error(keys.hidden_in(message)),
            })
        }
    };
    let redacted = |inner, config: &Config| Tools::new(RedactLayer::new(config.clone()).layer(inner));
    arms.iter().filter_map(|arm| arm.config.as_ref()).fold(Tools::new(service_fn(call)), redacted)
}

impl Arm {
    pub(super) fn new(settings: ArmSettings, server: Tools, tools: &[Tool], recording: &Path) -> anyhow::Result<Self> {
        let recorder = settings::recorder(recording)?;
        let is_shaped = settings.config.is_some();
        // Cursors need not outlive the evaluation, and a store that others use is no place for its results.
        let config = settings.config.unwrap_or_default().store(StoreConfig::default());
        let layer = ShapeLayer::new(config.clone()).usage(|usage| usage.record(&recorder));
        let shown = if is_shaped { layer.advertise(tools.to_vec()) } else { tools.to_vec() };
        let service = if is_shaped {
            Tools::new(layer.layer(server))
        } else {
            Tools::new(UsageLayer::default().record(&recorder).layer(server))
        };

        let overrides = OverrideLayer::new(config.clone());
        let names = |own: &Tool| Some((overrides.advertise(own.clone())?.name().to_owned(), own.name().to_owned()));
        let own_names: BTreeMap<_, _> = tools.iter().filter_map(names).collect();
        let mut offered = BTreeMap::new();
        for tool in &shown {
            let own_name = own_names.get(tool.name()).cloned();
            let validator = jsonschema::validator_for(tool.input_schema()).ok();
            let name = acceptable_name(tool.name(), |name| offered.contains_key(name));
            offered.insert(name, Offered { tool: tool.clone(), own_name, validator });
        }
        Ok(Self {
            identity: shown.iter().map(Tool::json).chain([&*settings.name, &*settings.text]).collect(),
            name: settings.name,
            definition_tokens: shown.iter().map(|tool| definition_tokens(tool, &toolshape::Tokenizer::o200k())).sum(),
            offered,
            is_shaped,
            catalog: tools.iter().cloned().collect(),
            service,
            _recorder: recorder,
        })
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = genai::chat::Tool> {
        self.offered.iter().map(|(name, Offered { tool, .. })| {
            let schema = Some(tool.input_schema().clone()).filter(Value::is_object);
            let schema = schema.unwrap_or_else(|| serde_json::json!({"type": "object", "properties": {}}));
            let definition = genai::chat::Tool::new(name.clone()).with_schema(schema);
            tool.description().into_iter().fold(definition, genai::chat::Tool::with_description)
        })
    }

    /// The server's own name for a tool that the model called. `None` for `read_result`, and for one that is not offered.
    pub(super) fn own_name(&self, name: &str) -> Option<&str> {
        self.offered.get(name)?.own_name.as_deref()
    }

    /// What is wrong with a call, before it is made.
    pub(super) fn fault(&self, name: &str, arguments: &Value) -> Option<Fault> {
        let Some(Offered { tool, validator, .. }) = self.offered.get(name) else { return Some(Fault::UnknownTool) };
        let mut arguments = arguments.clone();
        // The layers take this on every tool, listed or not.
        if self.is_shaped && tool.input_schema()["properties"].get("response_format").is_none() {
            arguments.as_object_mut().map(|arguments| arguments.remove("response_format"));
        }
        validator.as_ref()?.validate(&arguments).err().map(|error| Fault::BadArguments(error.to_string()))
    }

    /// Only an offered tool is called, whatever name the model thinks of.
    pub(super) async fn call(&self, name: &str, arguments: &Value) -> Result<ToolResult, ServerError> {
        let Some(Offered { tool, .. }) = self.offered.get(name) else {
            return Ok(ToolResult::error("There is no tool of that name."));
        };
        let call = ToolCall::new(tool.name(), arguments.clone()).with_catalog(self.catalog.clone());
        self.service.clone().oneshot(call).await
    }
}

/// What the model is given of a result. A provider's tool result is one text.
pub(super) fn text_for_model(result: &ToolResult) -> String {
    let mut text = result.to_text();
    for block in result.content.iter().filter(|block| !block.is_for_user_only()) {
        let Block::Other { frame } = block else { continue };
        let block: Value = serde_json::from_str(frame).unwrap_or_default();
        let kind = block["type"].as_str().unwrap_or("block");
        text += &block["uri"].as_str().map_or(format!("\n[{kind} left out]"), |uri| format!("\n[{kind} {uri}]"));
    }
    let text = text.trim_start_matches('\n').to_owned();
    match (result.is_error, text.is_empty()) {
        (true, _) => format!("Error: {text}"),
        (false, true) => "[empty result]".to_owned(),
        (false, false) => text,
    }
}

/// MCP allows dots and longer names, which providers refuse.
fn acceptable_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let plain = name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
    let numbered = |suffix: String| format!("{plain:.*}{suffix}", NAME_CHARACTERS - suffix.len());
    let suffixes = [String::new()].into_iter().chain((2..).map(|number| format!("_{number}")));
    suffixes.map(numbered).find(|name| !is_taken(name)).expect("numbers do not run out")
}
