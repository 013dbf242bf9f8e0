//! Results that arrive through a task.
//!
//! | revision | the call's reply | the result is in |
//! | --- | --- | --- |
//! | 2025-11-25 | `{"task": {"taskId": …}}` | the reply to `tasks/result` |
//! | 2026-07-28 | `{"resultType": "task", "taskId": …}` | `result` of a completed `tasks/get` or `notifications/tasks` |

use std::sync::Arc;

use super::{Deferred, Finish, Peer, call::Running};
use crate::{
    json::{Node, Object},
    mcp::message::Message,
};

/// The id of the task, if the reply to a call is one.
pub(super) fn started(reply: &Message) -> Option<String> {
    let result = reply.get("result")?;
    let is_task = result.get("resultType").map_or(result.get("task").is_some(), |kind| kind.is_text("task"));
    task_id(result.get("task").unwrap_or(result)).filter(|_| is_task)
}

fn task_id(holder: Node<'_>) -> Option<String> {
    holder.get("taskId")?.as_str().map(String::from)
}

impl Peer {
    /// Lets the layers wait on for the result of `task`.
    pub(super) fn defer(&self, task: String, running: Running, request_bytes: usize) {
        let finish = Finish::new(async |result| running.shape(&result, |result| Some(result.root())).await);
        self.shared.tasks.insert((self.scope.clone(), task), Deferred::new(finish), request_bytes);
    }

    pub(super) fn poll_task(self: &Arc<Self>, request: &Message) -> Option<Finish> {
        let (peer, task) = (self.clone(), task_id(request.get("params")?)?);
        if request.is("tasks/get") {
            return Some(self.shape_status(task, "result"));
        }
        Some(Finish::new(async move |reply| {
            Some(reply.with("result", peer.task_result(task, reply.part(reply.get("result")?)?).await?))
        }))
    }

    pub(super) fn announce_task(self: &Arc<Self>, notification: &Message) -> Option<Finish> {
        Some(self.shape_status(task_id(notification.get("params")?)?, "params"))
    }

    /// Shapes the result in the status of a task, which is one `member` of a message.
    fn shape_status(self: &Arc<Self>, task: String, member: &'static str) -> Finish {
        let peer = self.clone();
        Finish::new(async move |message| {
            let status =
                message.get(member).filter(|status| status.get("status").is_some_and(|is| is.is_text("completed")))?;
            let shaped = peer.task_result(task, message.part(status.get("result")?)?).await?;
            Some(message.with(member, Object::of(status).with("result", shaped)))
        })
    }

    async fn task_result(&self, task: String, result: Message) -> Option<String> {
        self.shared.tasks.resolve(&(self.scope.clone(), task), result).await
    }
}
