//! One attempt at one task in one arm, as it is saved.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) ending: Ending,
    /// What the provider or the server said, if that is why the run ended.
    pub(super) cause: Option<String>,
    pub(super) response: Option<String>,
    pub(super) feedback: Option<String>,
    /// The judge's verdict, for a task that has one.
    pub(super) is_judged_right: Option<bool>,
    pub(super) tokens: Tokens,
    pub(super) judge_tokens: u64,
    pub(super) turns: u32,
    pub(super) millis: u64,
    pub(super) limits: Limits,
    pub(super) events: Vec<Event>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Answered,
    NoResponse,
    GarbledCall,
    TooLong,
    TurnLimit,
    TokenLimit,
    TimeLimit,
    ProviderFailed,
    ServerFailed,
}

/// The limits of each run.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct Limits {
    /// The model's replies in one run
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) max_turns: u32,

    /// The tokens after which a run sends no further request
    #[arg(long, value_name = "N", default_value_t = 500_000)]
    pub(super) max_run_tokens: u64,

    /// The tokens of one reply [default: the provider's]
    #[arg(long, value_name = "N")]
    pub(super) max_reply_tokens: Option<u32>,

    /// The time of one run. Waiting out a rate limit does not count
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) timeout: u32,
}

/// As the provider counts them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub(super) input_tokens: u64,
    /// The part of the input that came from the provider's cache.
    pub(super) cached_tokens: u64,
    pub(super) output_tokens: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    Said(String),
    Called(Call),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    /// As the model named it.
    pub(super) tool: String,
    /// `None` for `read_result`, and for a tool that is not offered.
    pub(super) own_name: Option<String>,
    pub(super) arguments: Value,
    pub(super) fault: Option<Fault>,
    /// What the model was given.
    pub(super) result: String,
    pub(super) is_error: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fault {
    UnknownTool,
    /// How they break the tool's schema.
    BadArguments(String),
}

impl Run {
    pub(super) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.events.iter().filter_map(|event| if let Event::Called(call) = event { Some(call) } else { None })
    }
}

impl Ending {
    /// Whether the run says nothing about the tools, so that it is left out of the figures and made again on resuming.
    pub(super) fn is_failure(self) -> bool {
        matches!(self, Self::ProviderFailed | Self::ServerFailed)
    }

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Answered => "answered",
            Self::NoResponse => "gave no <response>",
            Self::GarbledCall => "wrote a call that is not JSON",
            Self::TooLong => "too long for the model",
            Self::TurnLimit => "stopped by --max-turns",
            Self::TokenLimit => "stopped by a limit on tokens",
            Self::TimeLimit => "stopped by --timeout",
            Self::ProviderFailed => "the provider failed",
            Self::ServerFailed => "the server failed",
        }
    }
}

impl Tokens {
    pub(super) fn of(usage: &genai::chat::Usage) -> Self {
        let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or_default();
        Self {
            input_tokens: count(usage.prompt_tokens),
            cached_tokens: count(usage.prompt_tokens_details.as_ref().and_then(|details| details.cached_tokens)),
            output_tokens: count(usage.completion_tokens),
        }
    }

    pub(super) fn total(self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
    }
}
