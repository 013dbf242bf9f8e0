//! However calls, replies, cancellations and noise interleave, each reply reaches its own request, once.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{messages::*, wire::Wire};

#[derive(Default)]
struct Model {
    /// By the id as JSON: the label that the reply must start with.
    awaited: HashMap<String, String>,
    /// What the server has been sent and not answered.
    inbox: Vec<Value>,
    /// Lines that are not replies, which must arrive in order.
    noise: Vec<String>,
}

fn answer(request: &Value, random: &mut Rng) -> Value {
    let label = request["params"]["arguments"]["label"].as_str().unwrap_or_default();
    match (request["method"].as_str(), request["params"]["name"].as_str(), random.u8(..5)) {
        (Some("tools/list"), _, 0) | (_, Some("users"), 0) => error(request, -32603, "busy"),
        (Some("tools/list"), ..) => reply(request, json!({"tools": [tool("history"), tool("users")]})),
        (_, Some("users"), _) => reply(request, text(r#"[{"id":"U1","name":"Ada"}]"#)),
        (.., 0) => error(request, [-32602, -32000][random.usize(..2)], label),
        (.., 1) => reply(request, text(&json!({"label": label, "user": "U1"}).to_string())),
        (.., 2) => reply(request, text(&format!("{label}\n").repeat(400))),
        _ => reply(request, text(label)),
    }
}

impl Model {
    async fn step(&mut self, wire: &mut Wire, random: &mut Rng, number: usize) {
        match random.u8(..10) {
            0..4 => {
                // Ids come in pairs that differ only in their type.
                let id = if number.is_multiple_of(2) { json!(number / 2) } else { json!((number / 2).to_string()) };
                let label = format!("<{number}>");
                let format = random.bool().then_some("detailed");
                let request = call(id.clone(), "history", json!({"label": label, "response_format": format}));
                wire.client.send(if random.u8(..5) == 0 { json!([request]) } else { request }).await;
                self.awaited.insert(id.to_string(), label);
            }
            4..8 => self.reply(wire, random).await,
            8 => {
                self.settle(wire).await;
                if let Some(id) = self.awaited.keys().min().cloned() {
                    self.awaited.remove(&id);
                    wire.client
                        .send(format!(r#"{{"method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#))
                        .await;
                    self.settle(wire).await;
                }
            }
            _ => {
                let changed = notification("notifications/tools/list_changed", json!({})).to_string();
                let ping = request(number / 2, "ping", json!({})).to_string();
                let line = random.choice([changed, ping, r#"{"id":"#.to_owned(), "ready".to_owned()]).unwrap();
                wire.server.send(&line).await;
                self.noise.push(line);
            }
        }
        if random.bool() {
            self.settle(wire).await;
        }
    }

    async fn reply(&mut self, wire: &mut Wire, random: &mut Rng) {
        if !self.inbox.is_empty() {
            let answer = answer(&self.inbox.swap_remove(random.usize(..self.inbox.len())), random);
            wire.server.send(if random.u8(..5) == 0 { json!([answer]) } else { answer }).await;
        }
    }

    /// Reads all that has arrived at either end.
    async fn settle(&mut self, wire: &mut Wire) {
        let unpacked = |packet: Value| packet.as_array().cloned().unwrap_or(vec![packet]);
        while !wire.server.is_silent().await {
            for request in unpacked(wire.server.next().await).into_iter().filter(|one| one.get("id").is_some()) {
                assert!(request["params"]["arguments"].get("response_format").is_none(), "{request}");
                self.inbox.push(request);
            }
        }
        while !wire.client.is_silent().await {
            let line = wire.client.line().await;
            if self.noise.first() == Some(&line) {
                self.noise.remove(0);
                continue;
            }
            for reply in unpacked(serde_json::from_str(&line).unwrap()) {
                let label = self.awaited.remove(&reply["id"].to_string()).unwrap_or_else(|| panic!("unasked: {reply}"));
                assert!(line.contains(&label) && line.len() < 1_500, "for {label}: {line}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_reply_is_lost_crossed_repeated_or_too_long() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let mut model = Model::default();
        let mut wire = Wire::new(&format!("[defaults]\nmax_tokens = 200\n{NAMES}"));
        for number in 0..80 {
            model.step(&mut wire, &mut random, number).await;
        }
        model.settle(&mut wire).await;
        while !model.inbox.is_empty() {
            model.reply(&mut wire, &mut random).await;
            model.settle(&mut wire).await;
        }
        assert!(model.awaited.is_empty() && model.noise.is_empty(), "seed {seed} left {:?}", model.awaited);
    }
}
