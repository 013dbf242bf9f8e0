//! Stack traces and HTML pages.

use insta::assert_snapshot;

use super::*;

/// What the model reads before the notice, once the cursor is seen to reach the full text.
async fn digest(error: &str) -> String {
    let server = server(Config::default(), json!({}), ToolResult::error(error));
    let first = call(&server, "search", json!({})).await;
    let cursor = &first.page().expect("the error is digested").cursor;
    let (mut full, mut next) = (String::new(), Some(json!({"cursor": cursor, "response_format": "detailed"})));
    while let Some(arguments) = next {
        let page = call(&server, "read_result", arguments).await;
        full.extend(page.texts().next());
        next = page.page().unwrap().next_cursor.as_ref().map(|cursor| json!({"cursor": cursor}));
    }
    assert!(first.is_error && full == error);
    first.texts().next().unwrap().to_owned()
}

fn frames(count: usize, frame: impl Fn(usize) -> String) -> String {
    (1..=count).map(frame).collect()
}

fn python() -> String {
    let own = frames(30, |n| {
        format!("  File \"/app/m{n}.py\", line {n}, in f{n}\n    return f{}()\n           ^^^^\n", n + 1)
    });
    let library = "  File \"/venv/lib/python3.12/site-packages/db/row.py\", line 9, in get\n    return self.d[k]\n";
    format!("Traceback (most recent call last):\n{own}{library}KeyError: 'assignee'\n")
}

fn javascript() -> String {
    let library = frames(30, |n| format!("    at next (/app/node_modules/router/index.js:{n}:7)\n"));
    format!(
        "TypeError: Cannot read properties of undefined (reading 'id')\n    at owner (/app/issues.js:41:18)\n{library}    at async /app/main.js:7:3\n"
    )
}

#[tokio::test]
async fn the_notice_offers_the_full_text() {
    let server = server(Config::default(), search_schema(), ToolResult::error(javascript()));
    let result = call(&server, "search", json!({"qeury": "x"})).await;
    assert!(read(&result).ends_with(r#"read_result {"cursor":"…","response_format":"detailed"}."#));
    assert_snapshot!(Vec::from_iter(result.texts().take(2)).join("\n"), @r#"
    TypeError: Cannot read properties of undefined (reading 'id')
        at owner (/app/issues.js:41:18)
        at async /app/main.js:7:3
        … 30 other frames
    There is no argument `qeury`; did you mean `query`?
    Try: search {"query":"x"}
    "#);
}

#[tokio::test]
async fn python_with_a_cause() {
    let outer = "Traceback (most recent call last):\n  File \"/app/api.py\", line 3, in call\n    raise Failed() from e\nFailed: no owner";
    let chain =
        format!("{}\nThe above exception was the direct cause of the following exception:\n\n{outer}", python());
    assert_snapshot!(digest(&chain).await, @r#"
    Traceback (most recent call last):
      … 28 other frames
      File "/app/m28.py", line 28, in f28
        return f29()
      File "/app/m29.py", line 29, in f29
        return f30()
      File "/app/m30.py", line 30, in f30
        return f31()
    KeyError: 'assignee'

    The above exception was the direct cause of the following exception:

    Traceback (most recent call last):
      File "/app/api.py", line 3, in call
        raise Failed() from e
    Failed: no owner
    "#);
}

#[tokio::test]
async fn python_exception_group() {
    let inner: String = python().lines().map(|line| format!("    | {line}\n")).collect();
    let group = format!(
        "  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)\n  +-+---- 1 ----\n{inner}    +----"
    );
    assert_snapshot!(digest(&group).await, @r#"
    | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
    +-+---- 1 ----
      | Traceback (most recent call last):
      |   … 28 other frames
      |   File "/app/m28.py", line 28, in f28
      |     return f29()
      |   File "/app/m29.py", line 29, in f29
      |     return f30()
      |   File "/app/m30.py", line 30, in f30
      |     return f31()
      | KeyError: 'assignee'
      +----
    "#);
}

#[tokio::test]
async fn line_ends_and_colours_make_no_difference() {
    assert_eq!(digest(&python().replace('\n', "\r\n")).await, digest(&python()).await);
    let coloured: String = javascript().lines().map(|line| format!("\x1b[90m{line}\x1b[39m\n")).collect();
    assert_eq!(digest(&coloured).await, digest(&javascript()).await);
}

#[tokio::test]
async fn java_with_a_cause() {
    let spring = frames(40, |n| format!("\tat org.springframework.web.Filter.run(Filter.java:{n})\n"));
    let own = frames(5, |n| format!("\tat com.acme.Repo.load{n}(Repo.java:{n}) ~[app.jar:1.0]\n"));
    let trace = format!(
        "java.lang.IllegalStateException: load failed\n\tat com.acme.Api.get(Api.java:12)\n{spring}\
         Caused by: java.sql.SQLException: connection refused\n\tat java.base/sun.nio.ch.Net.connect0(Native Method)\n{own}\t... 41 more\n"
    );
    assert_snapshot!(digest(&trace).await, @r"
    java.lang.IllegalStateException: load failed
    	at com.acme.Api.get(Api.java:12)
    	… 40 other frames
    Caused by: java.sql.SQLException: connection refused
    	at com.acme.Repo.load1(Repo.java:1) ~[app.jar:1.0]
    	at com.acme.Repo.load2(Repo.java:2) ~[app.jar:1.0]
    	at com.acme.Repo.load3(Repo.java:3) ~[app.jar:1.0]
    	… 3 other frames
    	... 41 more
    ");
}

#[tokio::test]
async fn rust_with_causes() {
    let runtime = frames(30, |n| {
        format!(
            "  {:2}: tokio::runtime::poll{n}\n             at /home/u/.cargo/registry/src/tokio/rt.rs:{n}:9\n",
            n + 1
        )
    });
    let trace = format!(
        "Error: loading the index\n\nCaused by:\n    0: opening index.db\n    1: reading\n    2: retrying\n    3: No such file\n\nStack backtrace:\n   \
         0: std[e28293b1aa0f68bd]::backtrace::Backtrace::create\n   1: tracker::index::load\n             at ./src/index.rs:14:5\n{runtime}"
    );
    assert_snapshot!(digest(&trace).await, @r"
    Error: loading the index

    Caused by:
        0: opening index.db
        1: reading
        2: retrying
        3: No such file

    Stack backtrace:
       1: tracker::index::load
                 at ./src/index.rs:14:5
       … 31 other frames
    ");
}

#[tokio::test]
async fn go_with_many_goroutines() {
    let own = frames(6, |n| format!("main.step{n}(0xc00001, {{0x0, 0x1}})\n\t/app/main.go:{n} +0x1d\n"));
    let idle = frames(200, |n| {
        format!(
            "\ngoroutine {} [chan receive]:\nmain.worker()\n\t/app/pool.go:9 +0x2\ncreated by main.start in goroutine 1\n\t/app/pool.go:4 +0x3\n",
            n + 1
        )
    });
    let trace = format!(
        "panic: runtime error: index out of range [5] with length 3\n\ngoroutine 1 [running]:\npanic({{0x4a, 0xc0}})\n\t/usr/local/go/src/runtime/panic.go:785 +0x132\n{own}{idle}exit status 2\n"
    );
    assert_snapshot!(digest(&trace).await, @r"
    panic: runtime error: index out of range [5] with length 3

    goroutine 1 [running]:
    main.step1(0xc00001, {0x0, 0x1})
    	/app/main.go:1 +0x1d
    main.step2(0xc00001, {0x0, 0x1})
    	/app/main.go:2 +0x1d
    main.step3(0xc00001, {0x0, 0x1})
    	/app/main.go:3 +0x1d
    … 4 other frames

    … 200 other goroutines
    exit status 2
    ");
}

#[tokio::test]
async fn a_trace_inside_json_leaves_the_rest_as_it_was() {
    let body = format!(r#"{{"code":1.50,"error":{{"stack":{}}}}}"#, json!(javascript()));
    assert_snapshot!(digest(&body).await, @r#"{"code":1.50,"error":{"stack":"TypeError: Cannot read properties of undefined (reading 'id')\n    at owner (/app/issues.js:41:18)\n    at async /app/main.js:7:3\n    … 30 other frames"}}"#);
    assert_eq!(digest(&format!("[api] HTTP 500: {body}")).await, format!("[api] HTTP 500: {}", digest(&body).await));
    assert_snapshot!(digest(&json!({"stack": Vec::from_iter(javascript().lines())}).to_string()).await, @r#"{"stack":["TypeError: Cannot read properties of undefined (reading 'id')","    at owner (/app/issues.js:41:18)","    at async /app/main.js:7:3","    … 30 other frames"]}"#);
}

#[tokio::test]
async fn html_page() {
    let page = format!(
        "Request failed: <!DOCTYPE html><html><head><title>api.example | 502: Bad gateway</title><style>{}</style></head>\
         <body><nav><a href=/>Home</a></nav><!-- <h1>old</h1> --><h1>Bad <b>gateway</b></h1>\n<p>The host didn&#39;t answer &amp; timed out.</p>\
         <script>if (a<b) track()</script></body></html>",
        "p { margin: 0 }".repeat(200)
    );
    assert_snapshot!(digest(&page).await, @r"
    Request failed: HTML page: api.example | 502: Bad gateway
    Bad gateway
    The host didn't answer & timed out.
    ");
}

#[tokio::test]
async fn a_trace_inside_html() {
    let trace = javascript().replace("\n    ", "<br> &nbsp; &nbsp;");
    assert_snapshot!(digest(&format!("<html><head><title>Error</title></head><body><pre>{trace}</pre></body></html>")).await, @r"
    HTML page: Error
    TypeError: Cannot read properties of undefined (reading 'id')
    at owner (/app/issues.js:41:18)
    at async /app/main.js:7:3
    … 30 other frames
    ");
}

#[tokio::test]
async fn a_long_chain_keeps_every_message() {
    let chain = frames(20, |n| python().replace("'assignee'", &format!("'key{n}'")));
    let short = digest(&chain).await;
    assert!((1..=20).all(|n| short.contains(&format!("'key{n}'"))) && short.matches("File").count() == 18, "{short}");
}

#[tokio::test]
async fn other_errors_are_untouched() {
    let short_trace = "Error: no\n    at a (a.js:1:1)\n    at b (b.js:1:1)\n    at c (c.js:1:1)\n    at d (d.js:1:1)\n    at e (e.js:1:1)".to_owned();
    let numbered = frames(60, |n| format!("  {n}: this rule was broken\n"));
    let prose = frames(60, |n| format!("at least {n} rows are bad\n"));
    let mention = format!("unexpected <html> in the template. {}", "It must be plain text. ".repeat(60));
    for error in [short_trace, numbered, prose, mention] {
        let server = server(Config::default(), json!({}), ToolResult::error(&*error));
        assert!(call(&server, "search", json!({})).await.original().is_none(), "{error}");
    }
}

#[tokio::test]
async fn a_success_that_holds_a_trace_is_untouched() {
    let server = server(Config::default(), json!({}), ToolResult::text(python()));
    assert!(call(&server, "search", json!({})).await.original().is_none());
}
