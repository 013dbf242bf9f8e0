//! The server's tools: as the layers need them, and as the model sees them.

use std::{num::NonZeroUsize, sync::LazyLock};

use lru::LruCache;
use parking_lot::Mutex;
use rmcp::{
    ErrorData, ServerHandler,
    model::{self, ListToolsResult, PaginatedRequestParams},
};

use super::{Context, Shaped, quiet};
use crate::{
    Caller, Catalog, Tool,
    mcp::limits::{LIST_DEADLINE, LIST_PAGES},
};

const CONVERTED_TOOLS: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// A stateless server is made anew for each request. This spares it converting its tools and compiling their schemas
/// each time. Only an equal definition finds an entry, so nothing passes between servers or callers.
static CONVERTED: LazyLock<Mutex<LruCache<String, (model::Tool, Tool)>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(CONVERTED_TOOLS)));

fn from_rmcp(definition: &model::Tool) -> Option<Tool> {
    if let Some((_, tool)) = CONVERTED.lock().get(&*definition.name).filter(|(known, _)| known == definition) {
        return Some(tool.clone());
    }
    let tool = Tool::from_json(serde_json::to_string(definition).ok()?).ok()?;
    CONVERTED.lock().put(definition.name.to_string(), (definition.clone(), tool.clone()));
    Some(tool)
}

fn to_rmcp(tool: &Tool) -> Option<model::Tool> {
    serde_json::from_str(tool.json()).ok()
}

impl<S: ServerHandler> Shaped<S> {
    pub(super) async fn shaped_list(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let is_first = request.as_ref().is_none_or(|request| request.cursor.is_none());
        let (caller, mut list) = (self.caller_of(&context), self.server.list_tools(request, context.clone()).await?);
        let catalog = match list.next_cursor {
            Some(_) => None,
            None if is_first => Some(list.tools.iter().filter_map(from_rmcp).collect()),
            None => Some(self.list_all(&context).await),
        };
        list.tools = list.tools.into_iter().filter_map(|tool| self.advertise(tool)).collect();
        list.tools.extend(catalog.as_ref().and_then(|catalog| to_rmcp(&self.shape.read_tool(catalog))));
        self.connection.set_catalog(caller, catalog);
        Ok(list)
    }

    pub(super) fn shaped_tool(&self, name: &str) -> Option<model::Tool> {
        if let Some(tool) = self.server.get_tool(self.shape.config().own_name(name)) {
            return self.advertise(tool);
        }
        let namesake = self.server.get_tool(self.shape.config().read_tool_name());
        let reader = self.shape.read_tool(&namesake.iter().filter_map(from_rmcp).collect());
        to_rmcp(&reader).filter(|reader| reader.name == name)
    }

    fn advertise(&self, definition: model::Tool) -> Option<model::Tool> {
        let Some(tool) = from_rmcp(&definition) else { return Some(definition) };
        Some(to_rmcp(&self.shape.advertise_one(tool)?).unwrap_or(definition))
    }

    /// The tools that `caller` may list. The server is asked again if `name` is new to this connection.
    ///
    /// `get_tool` would be cheaper, but it knows no caller, and errors would then teach a schema to those it is kept from.
    pub(super) async fn catalog(&self, caller: &Caller, name: &str, context: &Context) -> Catalog {
        let name = self.shape.config().own_name(name);
        let has_name = |catalog: &Catalog| catalog.get(name).is_some() || self.shape.config().may_be_read_tool(name);
        if let Some(catalog) = self.connection.catalog(caller).filter(has_name) {
            return catalog;
        }
        let catalog = self.list_all(context).await;
        self.connection.set_catalog(caller.clone(), Some(catalog.clone()));
        catalog
    }

    async fn list_all(&self, context: &Context) -> Catalog {
        let catalog = Catalog::default();
        let pages = async {
            let mut request = None;
            for _ in 0..LIST_PAGES {
                let page = self.server.list_tools(request, quiet(context)).await?;
                page.tools.iter().filter_map(from_rmcp).for_each(|tool| catalog.insert(tool));
                let Some(cursor) = page.next_cursor else { break };
                request = Some(PaginatedRequestParams::default().with_cursor(Some(cursor)));
            }
            Ok::<_, ErrorData>(())
        };
        // Boxed, or every call would carry room for this rare future.
        match Box::pin(tokio::time::timeout(LIST_DEADLINE, pages)).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::debug!(%error, "the server did not list its tools"),
            Err(_) => tracing::warn!("the server took too long to list its tools"),
        }
        catalog
    }
}
