//! Asks a model, waits out its provider's rate limits, and tells one failure from another.

use std::{
    error::Error as _,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use genai::{
    ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest, ChatResponse},
    resolver::{AuthData, Endpoint},
    webc,
};
use http::StatusCode;
use reqwest::Url;
use tokio::time::{sleep, timeout};

use super::keys::Keys;
use crate::lazy_regex::regex;

/// A request is sent again after 1, 2, 4, 8, 16 and 32 seconds, which outlasts a limit for each minute.
const RETRIES: u32 = 6;
/// A provider that asks for a longer wait is out for today.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const MESSAGE_CHARACTERS: usize = 500;

pub(super) struct Model {
    client: genai::Client,
    target: ServiceTarget,
    options: ChatOptions,
    keys: Keys,
}

pub(super) enum Failure {
    /// The conversation does not fit the model.
    TooLong(String),
    /// The model wrote a tool call that is not JSON.
    Garbled(String),
    OutOfTime,
    /// This request failed, and another may not.
    Provider(String),
    /// No request will succeed: the address, the key, the model or the credit is wrong.
    Setup(String),
}

impl Model {
    pub(super) async fn new(name: &str, base_url: Option<&Url>, reply_tokens: Option<u32>) -> anyhow::Result<Self> {
        #[allow(deprecated, reason = "the command uses ring throughout")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = genai::Client::builder().with_reqwest(reqwest::Client::builder().build()?).build()?;
        // genai takes a name that it does not know for one of Ollama's.
        let is_unknown = AdapterKind::from_model(name)? == AdapterKind::Ollama && !name.starts_with("ollama::");
        let name = match (is_unknown, base_url) {
            (false, _) => name.to_owned(),
            (true, Some(_)) => format!("openai::{name}"),
            (true, None) => bail!(
                "cannot tell who serves `{name}`; write anthropic::, openai::, gemini:: or ollama:: before it, or give --base-url"
            ),
        };
        let mut target = client.resolve_service_target(name.as_str()).await?;
        if let Some(url) = base_url {
            let mut url = url.clone();
            url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
            target.endpoint = Endpoint::from_owned(url.to_string());
        }
        if let AuthData::FromEnv(variable) = &target.auth {
            let key = std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
            // A local server wants no key, but genai does.
            let key = key.or(base_url.map(|_| "none".to_owned()));
            target.auth = AuthData::Key(key.with_context(|| format!("`{name}` needs a key in {variable}"))?);
        }
        let options = reply_tokens.into_iter().fold(ChatOptions::default(), ChatOptions::with_max_tokens);
        Ok(Self { keys: Keys::new(target.auth.single_key_value().ok()), client, target, options })
    }

    pub(super) fn key(&self) -> Option<String> {
        self.target.auth.single_key_value().ok()
    }

    /// Takes the time of the answer from `time_left`. Waits and refused requests are the provider's, and do not count.
    pub(super) async fn ask(&self, request: &ChatRequest, time_left: &mut Duration) -> Result<ChatResponse, Failure> {
        let mut retries = 0;
        loop {
            let start = Instant::now();
            let answer = self.client.exec_chat(self.target.clone(), request.clone(), Some(&self.options));
            let error = match timeout(*time_left, answer).await {
                Ok(Ok(response)) => {
                    *time_left = time_left.saturating_sub(start.elapsed());
                    return Ok(response);
                }
                Ok(Err(error)) => error,
                Err(_) => {
                    *time_left = Duration::ZERO;
                    return Err(Failure::OutOfTime);
                }
            };
            let failure = self.failure(&error);
            let wait = asked_wait(&error).unwrap_or(Duration::from_secs(1 << retries));
            if !matches!(failure, Failure::Provider(_))
                || !is_temporary(&error)
                || retries == RETRIES
                || wait > LONGEST_WAIT
            {
                return Err(failure);
            }
            tracing::info!(status = ?error.status(), ?wait, "the provider refused a request, which will be sent again");
            sleep(wait).await;
            retries += 1;
        }
    }

    fn failure(&self, error: &genai::Error) -> Failure {
        let message = self.keys.hidden_in(describe(error)).chars().take(MESSAGE_CHARACTERS).collect();
        let body = body(error);
        let says_too_long = regex!(
            r"(?i)context[ _](length|size|window|limit)|prompt is too long|input token count|request.too.large|string_above_max_length"
        );
        let says_no_account = regex!(r"(?i)insufficient_quota|credit balance|API_KEY_INVALID");
        match error.status() {
            Some(StatusCode::PAYLOAD_TOO_LARGE) => Failure::TooLong(message),
            Some(_) if says_too_long.is_match(body) => Failure::TooLong(message),
            Some(
                StatusCode::UNAUTHORIZED | StatusCode::PAYMENT_REQUIRED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND,
            ) => Failure::Setup(message),
            Some(_) if says_no_account.is_match(body) => Failure::Setup(message),
            None if transport(error).is_some_and(reqwest::Error::is_connect) => Failure::Setup(message),
            None if matches!(error, genai::Error::ChatResponseGeneration { cause, .. } if cause.starts_with("Serde JSON")) => {
                Failure::Garbled(message)
            }
            _ => Failure::Provider(message),
        }
    }
}

fn is_temporary(error: &genai::Error) -> bool {
    let is_temporary = |status: StatusCode| {
        status.is_server_error() || [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT].contains(&status)
    };
    error.status().map_or(transport(error).is_some(), is_temporary)
}

/// OpenAI and Anthropic say in a header how long to wait, and Gemini in the body.
fn asked_wait(error: &genai::Error) -> Option<Duration> {
    let header = |name| error.headers()?.get(name)?.to_str().ok()?.parse::<f64>().ok();
    let in_body = || regex!(r#""retryDelay":\s*"([0-9.]+)s""#).captures(body(error))?[1].parse().ok();
    let seconds = header("retry-after-ms").map(|millis| millis / 1e3).or(header("retry-after")).or_else(in_body)?;
    Duration::try_from_secs_f64(seconds).ok()
}

fn web_error(error: &genai::Error) -> Option<&webc::Error> {
    if let genai::Error::WebModelCall { webc_error, .. } = error { Some(webc_error) } else { None }
}

fn transport(error: &genai::Error) -> Option<&reqwest::Error> {
    if let webc::Error::Reqwest(error) = web_error(error)? { Some(error) } else { None }
}

fn body(error: &genai::Error) -> &str {
    if let Some(webc::Error::ResponseFailedStatus { body, .. }) = web_error(error) { body } else { "" }
}

/// genai's own messages hold the whole request, and reqwest's the address, which may have a password in it.
fn describe(error: &genai::Error) -> String {
    if let Some(status) = error.status() {
        let json: serde_json::Value = serde_json::from_str(body(error)).unwrap_or_default();
        return format!("{status}: {}", json["error"]["message"].as_str().unwrap_or(body(error)));
    }
    if let Some(error) = transport(error) {
        let root_cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
        return format!("no reply: {}", root_cause.map_or("the request failed".to_owned(), ToString::to_string));
    }
    match error {
        genai::Error::ChatResponseGeneration { cause, .. } => format!("the reply cannot be read: {cause}"),
        genai::Error::WebModelCall { webc_error, .. } => webc_error.to_string(),
        other => other.to_string(),
    }
}
