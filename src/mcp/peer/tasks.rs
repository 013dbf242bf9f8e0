//! Results that arrive through a task.
//!
//! | revision | the call's reply | the result is in |
//! | --- | --- | --- |
//! | 2025-11-25 | `{"task": {"taskId": …}}` | the reply to `tasks/result` |
//! | 2026-07-28 | `{"resultType": "task", "taskId": …}` | `result` of a completed `tasks/get` or `notifications/tasks` |

use std::sync::Arc;

use serde_json::Value;

use super::{Finish, Link, Peer};
use crate::{
    ToolCall,
    json::{Node, Object},
    mcp::{message::Message, task},
};

/// The status of a task is the result of a reply, or the parameters of a notification.
fn status(message: &Message) -> Option<(&'static str, Node<'_>)> {
    ["result", "params"].into_iter().find_map(|member| Some((member, message.get(member)?)))
}

fn result_in_status(message: &Message) -> Option<Node<'_>> {
    let (_, status) = status(message)?;
    status.get("status").filter(|state| state.is_text("completed")).and(status.get("result"))
}

fn result_in_reply(reply: &Message) -> Option<Node<'_>> {
    reply.get("result")
}

impl Peer {
    /// The key of the task that `holder` names. Anonymous callers share a store, and their sessions may share ids.
    fn task_key(&self, holder: Node<'_>) -> Option<String> {
        Some(format!("{:x} {}", self.scope.channel, holder.get("taskId")?.as_str()?))
    }

    /// Takes note if the reply to a call is a task.
    pub(super) async fn note_task(&self, reply: &Message, asked: &ToolCall, sent: &ToolCall) -> Option<()> {
        let result = reply.get("result")?;
        result.get("resultType").map_or(result.get("task"), |kind| kind.is_text("task").then_some(kind))?;
        let key = self.task_key(result.get("task").unwrap_or(result))?;
        Box::pin(task::note(&self.shared.layer, &key, sent, asked.arguments())).await;
        Some(())
    }

    /// Handles the result of the task that `about` names. Requests of our own take after `request`.
    pub(super) fn watch_task(
        self: &Arc<Self>,
        about: &Message,
        request: Message,
        link: Arc<dyn Link>,
    ) -> Option<Finish> {
        let (peer, key, is_bare) = (self.clone(), self.task_key(about.get("params")?)?, about.is("tasks/result"));
        Some(Finish::new(async move |message| {
            let find = if is_bare { result_in_reply } else { result_in_status };
            find(&message).filter(|result| result.get("content").or(result.get("structuredContent")).is_some())?;
            peer.know_tools(None, &request, &*link).await;
            let origin = task::Origin::recall(&peer.shared.layer, &peer.scope.caller, &key).await;
            let call = peer.tool_call(&origin.shown_name(&peer.shared.layer), Value::Null, &*link);
            let call = origin.restore(call);
            // The layers may now refuse a call that has long since run.
            let (_, running) = peer.launch(call, &request, &link).await.ok()?;
            let (shaped, (member, status)) = (running.shape(&message, find).await?, status(&message)?);
            let status = if is_bare { shaped } else { Object::of(status).with("result", shaped).to_string() };
            Some(message.with(member, status))
        }))
    }
}
