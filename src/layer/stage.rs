//! Stands in for `planning` until every layer has switched.

use super::{ResponseFuture, ToolService, planning};
use crate::{
    Config, Tool, ToolCall,
    config::{Plan, Step},
};

pub(super) fn is_shaped(config: &Config, name: &str, tool: Option<&Tool>) -> bool {
    config.shapes_tool(name, tool)
}

pub(super) fn plan<S: ToolService>(
    inner: &mut S,
    mut call: ToolCall,
    config: &Config,
    _: Option<()>,
    add: impl FnOnce(&mut Plan, Step),
) -> ResponseFuture<S::Error> {
    call.planned = config.shapes(&call);
    planning::add_step(inner, call, config, |planning, step| add(&mut planning.plan, step))
}
