//! Results that arrive through a task.
//!
//! | revision | the call's reply | the result is in |
//! | --- | --- | --- |
//! | 2025-11-25 | `{"task": {"taskId": …}}` | the reply to `tasks/result` |
//! | 2026-07-28 | `{"resultType": "task", "taskId": …}` | `result` of a completed `tasks/get` or `notifications/tasks` |

use std::sync::Arc;

use super::{
    Finish, Link, Session,
    exchange::{Exchange, Find, Outcome, Route, result_in_reply},
    task_note::TaskNote,
};
use crate::{
    ToolCall, ToolResult,
    json::{Node, Object},
    mcp::{message::Message, result},
};

/// The status of a task is the result of a reply, or the parameters of a notification.
fn status(message: &Message) -> Option<(&'static str, Node<'_>)> {
    ["result", "params"].into_iter().find_map(|member| Some((member, message.get(member)?)))
}

fn result_in_status(message: &Message) -> Option<Node<'_>> {
    let (_, status) = status(message)?;
    status.get("status").filter(|state| state.is_text("completed")).and(status.get("result"))
}

/// The key of the task that `holder` names. One caller's sessions may use the same ids for different tasks.
fn note_key(session: &Session, holder: Node<'_>) -> Option<String> {
    Some(format!("task {:x} {}", session.key.channel, holder.get("taskId")?.as_str()?))
}

/// Takes note if `reply` is a task. The client `asked` for the call that the server was `sent`.
pub(super) async fn note(session: &Session, reply: &Message, asked: &ToolCall, sent: &ToolCall) -> Option<()> {
    let result = reply.get("result")?;
    let task = match result.get("resultType") {
        Some(kind) => kind.is_text("task").then(|| result.get("task").unwrap_or(result))?,
        None => result.get("task")?,
    };
    let key = note_key(session, task)?;
    let note = serde_json::to_string(&TaskNote::new(asked, sent)).ok()?;
    Box::pin(session.shape.remember(&session.key.caller, key, note)).await;
    Some(())
}

impl Session {
    /// Shapes the result of the task that `about` names. Requests of our own take their `_meta` from `request`.
    pub(super) fn watch_task(
        self: &Arc<Self>,
        about: &Message,
        request: Message,
        link: Arc<dyn Link>,
    ) -> Option<Finish> {
        let key = note_key(self, about.get("params")?)?;
        let is_in_status = !about.is("tasks/result");
        Some(self.watch_result(Some(key), is_in_status, request, link))
    }

    /// Handles a `reply` whose request is not known, as on a resumed stream that another replica began.
    ///
    /// If it holds a tool's result, that must not get past a layer which may have to keep something from it.
    #[cfg(feature = "http")]
    pub(in crate::mcp) fn watch_unknown_reply(
        self: &Arc<Self>,
        reply: &Message,
        link: &Arc<dyn Link>,
    ) -> Option<Finish> {
        let is_in_status = result_in_status(reply).is_some();
        self.shape.has_user_layers().then(|| self.watch_result(None, is_in_status, reply.clone(), link.clone()))
    }

    /// Shapes a result as that of the call which is noted under `key`, or else as that of an unknown tool.
    fn watch_result(
        self: &Arc<Self>,
        key: Option<String>,
        is_in_status: bool,
        request: Message,
        link: Arc<dyn Link>,
    ) -> Finish {
        let session = self.clone();
        let has_user_layers = self.shape.has_user_layers();
        let finish = Finish::new(async move |message| {
            let find: Find = if is_in_status { result_in_status } else { result_in_reply };
            let own = find(&message).filter(|own| own.get("content").or(own.get("structuredContent")).is_some())?;
            let call = session.call_behind(key, &request, &*link).await;
            let exchange = Exchange::new(session, request, link, call, Route::Replied(message.clone()));
            let shaped = match exchange.finding(find).run().await {
                Outcome::Passed(_) => return None,
                // A short id among the arguments may have expired since the call ran.
                Outcome::Shaped(_, None) | Outcome::Failed(_) if !has_user_layers => return None,
                Outcome::Shaped(shaped, _) => shaped,
                Outcome::Failed(reason) => ToolResult::error(format!("toolshape: {reason}")),
            };
            let shaped = result::write(&shaped, Some(own));
            let (member, status) = status(&message)?;
            Some(message.with(member, if is_in_status { Object::of(status).with("result", shaped) } else { shaped }))
        });
        finish.required_if(has_user_layers)
    }

    /// The call that started a task, with the context of the `request` that asks for its result.
    async fn call_behind(&self, key: Option<String>, request: &Message, link: &dyn Link) -> ToolCall {
        self.recall_names(request).await;
        self.know_tools(None, request, link).await;
        let note = match key {
            Some(key) => self.shape.recall(&self.key.caller, key).await,
            None => None,
        };
        let note: TaskNote = note.and_then(|note| serde_json::from_str(&note).ok()).unwrap_or_default();
        let shown_name = [self.shape.config().name_prefix(), note.tool()].concat();
        note.restore(self.call_in_context(&shown_name, request, link))
    }
}
