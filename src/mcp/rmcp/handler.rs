//! The methods that go through the session, and all the others, which it forwards.

#![allow(deprecated, reason = "a deprecated method must reach the server too")]

use std::borrow::Cow;

use rmcp::{
    RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, SubscriptionContext},
};

use super::{Context, Shaped, messages::Answer};

type Notified = NotificationContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

macro_rules! forward {
    ($(async fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        async fn $method(&self, $($argument: $type),*) -> $output {
            self.server.$method($($argument),*).await
        }
    )*};
}

// A method left out would still compile, and answer with rmcp's default in the server's place.
#[deny(clippy::missing_trait_methods)]
impl<S: ServerHandler> ServerHandler for Shaped<S> {
    async fn initialize(&self, request: InitializeRequestParams, context: Context) -> Answer<InitializeResult> {
        self.relay("initialize", request, context, |request, context| self.server.initialize(request, context)).await
    }

    async fn list_tools(&self, request: Paging, context: Context) -> Answer<ListToolsResult> {
        self.relay("tools/list", request, context, |request, context| self.server.list_tools(request, context)).await
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.shown_tool(name)
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        self.relay("tools/call", request, context, |request, context| self.server.call_tool(request, context)).await
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Answer<GetTaskResult> {
        self.relay("tasks/get", request, context, |request, context| self.server.get_task(request, context)).await
    }

    fn get_info(&self) -> ServerConfig {
        self.server.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.server.supported_protocol_versions()
    }

    fn negotiate_initialize(&self, request: &InitializeRequestParams) -> Answer<InitializeResult> {
        self.server.negotiate_initialize(request)
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        self.server.accepted_subscription_filter(requested)
    }

    forward! {
        async fn ping(context: Context) -> Answer<()>;
        async fn discover(context: Context) -> Answer<DiscoverResult>;
        async fn complete(request: CompleteRequestParams, context: Context) -> Answer<CompleteResult>;
        async fn set_level(request: SetLevelRequestParams, context: Context) -> Answer<()>;
        async fn get_prompt(request: GetPromptRequestParams, context: Context) -> Answer<GetPromptResponse>;
        async fn list_prompts(request: Paging, context: Context) -> Answer<ListPromptsResult>;
        async fn list_resources(request: Paging, context: Context) -> Answer<ListResourcesResult>;
        async fn list_resource_templates(request: Paging, context: Context) -> Answer<ListResourceTemplatesResult>;
        async fn read_resource(request: ReadResourceRequestParams, context: Context) -> Answer<ReadResourceResponse>;
        async fn read_resource_directory(request: ReadResourceDirectoryRequestParams, context: Context)
            -> Answer<ReadResourceDirectoryResult>;
        async fn listen(context: SubscriptionContext) -> Answer<()>;
        async fn subscribe(request: SubscribeRequestParams, context: Context) -> Answer<()>;
        async fn unsubscribe(request: UnsubscribeRequestParams, context: Context) -> Answer<()>;
        async fn update_task(request: UpdateTaskParams, context: Context) -> Answer<()>;
        async fn cancel_task(request: CancelTaskParams, context: Context) -> Answer<()>;
        async fn list_skills(request: Paging, context: Context) -> Answer<ListSkillsResult>;
        async fn get_skill(request: GetSkillRequestParams, context: Context) -> Answer<GetSkillResult>;
        async fn on_custom_request(request: CustomRequest, context: Context) -> Answer<CustomResult>;
        async fn on_cancelled(notification: CancelledNotificationParam, context: Notified) -> ();
        async fn on_progress(notification: ProgressNotificationParam, context: Notified) -> ();
        async fn on_initialized(context: Notified) -> ();
        async fn on_roots_list_changed(context: Notified) -> ();
        async fn on_custom_notification(notification: CustomNotification, context: Notified) -> ();
    }
}
