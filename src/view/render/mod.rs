//! Shows a page of JSON in another syntax.

use crate::{Rendering, json::Node};

/// `None` if the rendering cannot show this page faithfully, which then stays JSON.
pub(super) fn render(_page: Node<'_>, _rendering: Rendering) -> Option<String> {
    None
}
