//! Each provider's wire format, errors and rate limits.

use serde_json::{Value, json};

use crate::{
    model::{OUTPUT_TOKENS, Reply, Request, answer, diligent},
    setup::{KEY, Output, Setup},
};

const OPENAI: &str = "--model openai::m";
const RESPONSES: &str = "--model openai_resp::m";
const ANTHROPIC: &str = "--model anthropic::m";
const GEMINI: &str = "--model gemini::m";

fn error(members: Value) -> Value {
    json!({"error": members})
}

#[test]
fn a_whole_conversation_goes_through_each_api() {
    for (model, path, header, schema, echoed_call) in [
        (OPENAI, "/v1/chat/completions", "authorization", "/tools/0/function/parameters", r#""tool_call_id":"call_0""#),
        (RESPONSES, "/v1/responses", "authorization", "/tools/0/parameters", r#""call_id":"call_0""#),
        (ANTHROPIC, "/v1/messages", "x-api-key", "/tools/0/input_schema", r#""tool_use_id":"call_0""#),
        (
            GEMINI,
            "/v1/models/m:generateContent",
            "x-goog-api-key",
            "/tools/0/functionDeclarations/0/parametersJsonSchema",
            r#""thoughtSignature":"signed""#,
        ),
    ] {
        let setup = Setup::new(diligent);
        let arm = &setup.json(&format!("{model} --arm shaped"))["arms"][0];
        let requests = setup.requests();
        assert_eq!([&arm["runs"], &arm["right"], &arm["tool_calls"]], [2, 1, 4], "{model}");
        assert_eq!(arm["input_tokens"], requests.iter().map(Request::input_tokens).sum::<usize>(), "{model}");
        assert_eq!(arm["output_tokens"], 6 * OUTPUT_TOKENS);
        assert_eq!(arm["cached_tokens"], if model == ANTHROPIC { 30 } else { 0 });

        let second = &requests[1];
        assert_eq!(second.path, path);
        assert!(second.headers[header].to_str().unwrap().ends_with(KEY));
        assert_eq!(second.body.pointer(schema).unwrap()["properties"]["id"]["type"], "integer", "{model}");
        assert!(second.body.to_string().contains(echoed_call), "{}", second.body);
    }
}

#[test]
fn rate_limits_and_outages_are_waited_out() {
    let retry_info = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"}]);
    for (model, status, body, wait) in [
        (OPENAI, 429, error(json!({"code": "rate_limit_exceeded", "message": "Rate limit reached"})), Some("0")),
        (RESPONSES, 500, error(json!({"type": "server_error", "message": "Try again"})), Some("0")),
        (ANTHROPIC, 429, error(json!({"type": "rate_limit_error", "message": "Slow down"})), Some("0")),
        (ANTHROPIC, 529, error(json!({"type": "overloaded_error", "message": "Overloaded"})), Some("0")),
        (GEMINI, 429, error(json!({"status": "RESOURCE_EXHAUSTED", "message": "Quota", "details": retry_info})), None),
        (GEMINI, 503, error(json!({"status": "UNAVAILABLE", "message": "Overloaded"})), None),
    ] {
        let setup = Setup::new(move |request| match request.number {
            0 => Reply::Refuse(status, body.clone(), wait),
            _ => answer("1000"),
        });
        let arm = &setup.json(&format!("{model} --arm direct"))["arms"][0];
        assert_eq!([&arm["runs"], &arm["right"], &arm["output_tokens"]], [2, 1, 2 * OUTPUT_TOKENS], "{model} {status}");
        assert_eq!(setup.requests()[0].body, setup.requests()[1].body);
    }
}

#[test]
fn a_provider_that_stays_down_is_not_blamed_on_the_tools() {
    let setup = Setup::new(|_| Reply::Refuse(503, error(json!({"message": "Down"})), Some("0")));
    let output = setup.run("--json --repeat 5");
    output.assert_error("the provider failed: 503 Service Unavailable: Down");
    let arm = &output.json()["arms"][0];
    assert_eq!(
        [&arm["runs"], &arm["accuracy"], &arm["endings"]],
        [&json!(0), &Value::Null, &json!({"provider_failed": 2})]
    );
    // Three runs, each with a request and six more tries.
    assert_eq!(setup.requests().len(), 21);
}

#[test]
fn a_wait_of_hours_is_not_waited() {
    let setup = Setup::new(|_| Reply::Refuse(429, error(json!({"message": "Tomorrow"})), Some("86400")));
    setup.run("--arm direct").assert_error("2 runs failed");
    assert_eq!(setup.requests().len(), 2);
}

#[test]
fn a_wrong_key_model_or_account_stops_everything_and_shows_no_key() {
    let message = format!("Refused {KEY}");
    for (model, status, body) in [
        (OPENAI, 401, json!({"code": "invalid_api_key", "message": message})),
        (OPENAI, 429, json!({"code": "insufficient_quota", "message": message})),
        (ANTHROPIC, 404, json!({"type": "not_found_error", "message": message})),
        (GEMINI, 400, json!({"details": [{"reason": "API_KEY_INVALID"}], "message": message})),
    ] {
        let setup = Setup::new(move |_| Reply::Refuse(status, error(body.clone()), None));
        let output = setup.run(&format!("{model} --runs runs --html page.html"));
        output.assert_error("Refused [key]");
        assert_eq!(setup.requests().len(), 1);
        let written = [output.stdout, output.stderr, setup.read("runs/transcripts.ndjson"), setup.read("page.html")];
        assert!(written.iter().all(|text| text.contains("Refused") && !text.contains(KEY)));
    }
}

#[test]
fn a_result_too_long_for_the_model_counts_against_its_arm() {
    for (model, status, body) in [
        (OPENAI, 400, json!({"code": "context_length_exceeded", "message": "Reduce the length"})),
        (OPENAI, 429, json!({"code": "rate_limit_exceeded", "message": "Request too large for m"})),
        (OPENAI, 400, json!({"type": "exceed_context_size_error", "message": "Too much for llama.cpp"})),
        (ANTHROPIC, 400, json!({"message": "prompt is too long: 20000 tokens > 9000 maximum"})),
        (GEMINI, 400, json!({"message": "The input token count (20000) exceeds the maximum"})),
    ] {
        let setup = Setup::new(move |request| match request.input_tokens() {
            ..9_000 => diligent(request),
            _ => Reply::Refuse(status, error(body.clone()), None),
        });
        let arms = &setup.json(model)["arms"];
        assert_eq!(
            [&arms[0]["runs"], &arms[0]["right"], &arms[0]["endings"]["too_long"], &arms[1]["right"]],
            [2, 0, 2, 1]
        );
    }
}

#[test]
fn a_reply_without_an_answer_says_why() {
    let message = |message, reason| json!({"choices": [{"message": message, "finish_reason": reason}]});
    let garbled = json!([{"id": "1", "type": "function", "function": {"name": "get_ticket", "arguments": "{id"}}]);
    for (body, ending) in [
        (message(json!({"content": "1000"}), "stop"), "no_response"),
        (message(json!({"content": "<response>10"}), "length"), "token_limit"),
        (message(json!({"tool_calls": garbled}), "tool_calls"), "garbled_call"),
    ] {
        let setup = Setup::new(move |_| Reply::Verbatim(body.clone()));
        assert_eq!(setup.json("--arm direct")["arms"][0]["endings"], json!({ending: 2}));
    }
}

#[test]
fn only_a_hosted_model_needs_a_key() {
    let setup = Setup::new(|_| answer("1000"));
    let run = |mut command: std::process::Command| Output::from(command.env_remove("OPENAI_API_KEY").output().unwrap());
    assert_eq!(run(setup.eval("")).code, Some(0));
    run(setup.toolshape("eval tasks.toml --model openai::m -- absent")).assert_error("needs a key in OPENAI_API_KEY");
    run(setup.toolshape("eval tasks.toml --model mystery -- absent")).assert_error("cannot tell who serves `mystery`");
}
