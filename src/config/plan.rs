//! What the layers want done with a result.

use std::sync::Arc;

use super::{Config, Format, ToolConfig};
use crate::ToolCall;

/// Each layer that a call passes adds its step, and one of them then carries out all the steps at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// The call's `response_format`.
    pub(crate) asked: Format,
    pub(crate) errors: Option<Step>,
    pub(crate) format: Option<Step>,
    pub(crate) enrich: Option<Step>,
    /// The outermost comes first. A page must fit them all.
    pub(crate) budgets: Vec<Step>,
}

/// One layer's settings, and the name under which it knows the tool. Another layer may know it under another.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) config: Config,
    pub(crate) tool: Arc<str>,
}

impl Plan {
    /// The plan that a whole stack with these settings makes.
    pub(crate) fn whole(step: &Step) -> Self {
        let each = || Some(step.clone());
        Self { asked: Format::Auto, errors: each(), format: each(), enrich: each(), budgets: vec![step.clone()] }
    }

    /// Adds the steps of layers that lie further in. Where both have a step of one kind, the outer one stands.
    pub(crate) fn extend(&mut self, inner: Self) {
        if self.asked == Format::Auto {
            self.asked = inner.asked;
        }
        self.errors = self.errors.take().or(inner.errors);
        self.format = self.format.take().or(inner.format);
        self.enrich = self.enrich.take().or(inner.enrich);
        self.budgets.extend(inner.budgets);
    }

    /// The same plan with nothing but its budgets.
    pub(crate) fn only_budgets(&self) -> Self {
        Self { budgets: self.budgets.clone(), ..Self::default() }
    }
}

impl Step {
    pub(crate) fn new(config: &Config, call: &ToolCall) -> Self {
        Self { config: config.for_call(call), tool: call.shared_name() }
    }

    pub(crate) fn find<'a, T>(&'a self, key: impl Fn(&'a ToolConfig) -> Option<T>) -> Option<T> {
        self.config.find(&self.tool, key)
    }
}
