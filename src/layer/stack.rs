//! The layers of a [`ShapeLayer`](super::ShapeLayer), in their order.

use futures_util::FutureExt;
use tower::{ServiceBuilder, ServiceExt};

use super::{
    BudgetLayer, EnrichLayer, ErrorHintLayer, FormatLayer, OverrideLayer, PaginationLayer, RedactLayer, ResponseFuture,
    ToolService, UsageLayer, planning,
    service::{ANY_SIZE, Idle},
    user_layers::UserLayers,
};
use crate::{Config, ToolCall, call::Arguments};

/// The outermost comes first.
#[derive(Clone, Debug)]
pub(super) struct Stack {
    pub(super) outside: UserLayers,
    pub(super) usage: UsageLayer,
    pub(super) overrides: OverrideLayer,
    pub(super) pagination: PaginationLayer,
    budget: BudgetLayer,
    enrich: EnrichLayer,
    pub(super) format: FormatLayer,
    errors: ErrorHintLayer,
    pub(super) redact: RedactLayer,
    pub(super) inside: UserLayers,
}

impl Stack {
    pub(super) fn new(config: Config) -> Self {
        Self::around(PaginationLayer::new(config))
    }

    /// The same store, listeners and user's layers, with other settings.
    pub(super) fn with_config(&self, config: Config) -> Self {
        Self {
            outside: self.outside.clone(),
            usage: self.usage.clone().with_config(config.clone()),
            inside: self.inside.clone(),
            ..Self::around(PaginationLayer { config, storage: self.pagination.storage.clone() })
        }
    }

    /// All the other layers get the settings of `pagination`.
    fn around(pagination: PaginationLayer) -> Self {
        let config = pagination.config.clone();
        Self {
            outside: UserLayers::default(),
            usage: UsageLayer::new(config.clone()),
            overrides: OverrideLayer::new(config.clone()),
            pagination,
            budget: BudgetLayer::new(config.clone()),
            enrich: EnrichLayer::new(config.clone()),
            format: FormatLayer::new(config.clone()),
            errors: ErrorHintLayer::new(config.clone()),
            redact: RedactLayer::new(config),
            inside: UserLayers::default(),
        }
    }

    pub(super) fn config(&self) -> &Config {
        &self.pagination.config
    }

    /// Takes `call` through all the layers to `handler`.
    pub(super) fn run<S: ToolService>(&self, call: ToolCall, handler: S) -> ResponseFuture<S::Error> {
        ServiceBuilder::new()
            .layer(&self.outside)
            .layer(&self.usage)
            .layer(&self.overrides)
            .layer(&self.pagination)
            .layer(&self.budget)
            .layer(&self.enrich)
            .layer(&self.format)
            .layer(&self.errors)
            .layer(&self.redact)
            .layer_fn(planning::Closed)
            .layer(&self.inside)
            .service(handler)
            .oneshot(call)
            .boxed()
    }
}

impl Idle for Stack {
    fn passes_up_to(&self, call: &ToolCall, arguments: Arguments<'_>) -> Option<usize> {
        // Every field is named, so that a new layer cannot be forgotten here.
        let Self { outside, usage, overrides, pagination, budget, enrich, format, errors, redact, inside } = self;
        let layers: [&dyn Idle; 10] =
            [outside, usage, overrides, pagination, budget, enrich, format, errors, redact, inside];
        layers.into_iter().try_fold(ANY_SIZE, |size, layer| Some(size.min(layer.passes_up_to(call, arguments)?)))
    }
}

impl Idle for UsageLayer {
    fn passes_up_to(&self, _: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        (!self.has_listeners()).then_some(ANY_SIZE)
    }
}

/// It only ever touches errors.
impl Idle for ErrorHintLayer {
    fn passes_up_to(&self, _: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        Some(ANY_SIZE)
    }
}

impl Idle for RedactLayer {
    fn passes_up_to(&self, call: &ToolCall, _: Arguments<'_>) -> Option<usize> {
        (!self.applies_to(call.name())).then_some(ANY_SIZE)
    }
}
