use std::{
    convert::Infallible,
    fs,
    io::{self, Write},
    sync::{Arc, Mutex},
    time::{Duration, UNIX_EPOCH},
};

use serde_json::json;
use toolshape::{
    Caller, ShapeLayer, Text, Tool, ToolCall, ToolResult,
    layer::UsageLayer,
    measure::{PageSummary, Record, Recorder, Recording},
};
use tower::{ServiceBuilder, ServiceExt};

use crate::traffic::{call, next_page, response, send, tool};

pub(crate) const VERSION_1: &str = include_str!("version-1.jsonl");
pub(crate) const VERSION_2: &str = include_str!("version-2.jsonl");

fn read(bytes: impl AsRef<[u8]>) -> Vec<Record> {
    Recording::new(bytes.as_ref()).collect::<io::Result<_>>().unwrap()
}

fn outline(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let describe = |record| match record {
        Record::Tool(tool) => format!("tool {}", tool.name()),
        Record::Call(call) => format!("call {}", call.tool),
        Record::Read(call) => format!("read {}", call.tool),
        other => format!("{other:?}"),
    };
    read(bytes).into_iter().map(describe).collect()
}

fn recording(recorder: &Recorder) -> ShapeLayer {
    ShapeLayer::default().usage(|usage| usage.record(recorder))
}

/// A disk with so many bytes of room. Holding the lock stalls it.
#[derive(Clone)]
struct Disk(Arc<Mutex<(Vec<u8>, usize)>>);

impl Disk {
    fn with_room(bytes: usize) -> Self {
        Self(Arc::new(Mutex::new((Vec::new(), bytes))))
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().0.clone()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (written, room) = &mut *self.0.lock().unwrap();
        let taken = bytes.len().min(*room);
        written.extend(&bytes[..taken]);
        *room -= taken;
        if taken == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(taken) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn version_1_opens() {
    assert_eq!(
        outline(VERSION_1),
        ["tool greet", "call greet", "read greet", "Dropped(3)", "call greet", "call greet"]
    );
    let [_, Record::Call(first), _, _, Record::Call(error), Record::Call(failure)] = &read(VERSION_1)[..] else {
        unreachable!()
    };
    assert_eq!(first.started, UNIX_EPOCH + Duration::from_secs(1_767_225_600));
    assert_eq!((first.elapsed, &first.arguments), (Duration::from_micros(1_830), &json!({"name": "Ada"})));
    let result = first.result.as_ref().unwrap();
    assert_eq!(result.texts().next(), Some(r#"{ "greeting": "Hello, Ada" }"#));
    assert_eq!(result.structured.as_deref(), Some(r#"{"greeting":"Hello, Ada"}"#));
    assert!(error.result.as_ref().unwrap().is_error && failure.result.is_none());
}

#[test]
fn version_2_opens_and_ties_each_read_to_its_call() {
    let [_, Record::Call(call), Record::Read(query), Record::Call(_), Record::Read(last), Record::Call(whole)] =
        &read(VERSION_2)[..]
    else {
        panic!("{:?}", outline(VERSION_2))
    };
    let overview = call.page.as_ref().unwrap();
    assert!(overview.is_overview && overview.is_cut);
    assert_eq!(query.arguments["cursor"].as_str(), overview.cursor.as_deref());
    assert!(last.page.as_ref().is_some_and(|page| !page.is_cut && page.data_bytes == 13));
    assert_eq!(call.client, Some(toolshape::Client::ClaudeCode));
    assert!(whole.page.is_none() && whole.is_for_program && !call.is_for_program);
}

#[tokio::test]
async fn it_says_what_the_model_was_shown() {
    let disk = Disk::with_room(usize::MAX);
    let recorder = Recorder::new(disk.clone()).unwrap();
    let layer = recording(&recorder);
    let mut pages = vec![call(&layer, "list_issues", 100).await];
    while let Some(page) = next_page(&layer, "read_result", pages.last().unwrap()).await {
        pages.push(page);
    }
    drop(recorder);

    let page = |record| if let Record::Call(call) | Record::Read(call) = record { call.page } else { None };
    let recorded: Vec<_> = read(disk.bytes()).into_iter().filter_map(page).collect();
    assert_eq!(recorded, pages.iter().filter_map(PageSummary::of).collect::<Vec<_>>());
    let flags: Vec<_> = recorded.iter().map(|page| [page.is_overview, page.is_cut, page.data_bytes > 0]).collect();
    assert_eq!(flags, [[true, true, false], [false, true, true], [false, false, true]]);
}

#[test]
fn a_bom_crlf_and_blank_lines_change_nothing() {
    let saved = format!("\u{feff}\r\n{}", VERSION_1.replace('\n', "\r\n \r\n"));
    assert_eq!(format!("{:?}", read(saved)), format!("{:?}", read(VERSION_1)));
}

#[test]
fn a_cut_anywhere_costs_only_its_line() {
    let whole = outline(VERSION_1);
    for end in 0..VERSION_1.len() {
        let records = outline(&VERSION_1[..end]);
        let lines = VERSION_1[..end].matches('\n').count();
        assert_eq!(records[..lines], whole[..lines]);
        assert!(
            records[lines..].iter().all(|last| *last == whole[lines] || *last == format!("Unreadable({})", lines + 1))
        );
    }
}

#[test]
fn other_files_and_later_versions_are_refused() {
    let error = |text: &str| Recording::new(text.as_bytes()).find_map(Result::err).unwrap().to_string();
    assert_eq!(error("\n[1,2]\n"), "line 2 is not from a toolshape recording");
    assert_eq!(error("{\n  \"items\": []\n}\n"), "line 1 is not from a toolshape recording");
    assert!(error(&format!("{VERSION_1}{{\"toolshape\":3}}")).starts_with("line 7 has version 3"));
}

#[tokio::test]
async fn it_holds_definitions_and_originals_and_nothing_about_the_caller() {
    let disk = Disk::with_room(usize::MAX);
    let recorder = Recorder::new(disk.clone()).unwrap();
    let layer = recording(&recorder);
    layer.advertise([tool("get_build_log")]);
    let mut first = ToolCall::new("get_build_log", json!({"rows": 2_000})).with_caller(Caller::new("secret caller"));
    first.extensions_mut().insert("secret header");
    send(&layer, first).await.unwrap();
    next_page(&layer, "read_result", &call(&layer, "get_build_log", 2_000).await).await.unwrap();
    assert_eq!(recorder.flush(), 0);
    layer.advertise([Tool::from_json("{\n\"name\": \"get_build_log\"\r\n}").unwrap()]);
    send(&layer, ToolCall::new("other", json!({"fail": true}))).await.unwrap_err();
    drop(recorder);

    let kinds = ["tool", "call", "call", "read", "tool"].map(|kind| format!("{kind} get_build_log"));
    assert_eq!(outline(disk.bytes()), [&kinds[..], &["call other".to_owned()]].concat());
    let Record::Call(recorded) = &read(disk.bytes())[1] else { unreachable!() };
    assert_eq!(recorded.result.as_ref().unwrap().texts().collect::<Vec<_>>(), [response("get_build_log", 2_000)]);
    assert!(!String::from_utf8(disk.bytes()).unwrap().contains("secret"));
}

#[tokio::test]
async fn redacted_text_reaches_no_line() {
    let disk = Disk::with_room(usize::MAX);
    let recorder = Recorder::new(disk.clone()).unwrap();
    let config = toolshape::Config::from_toml("defaults.redact = { patterns = ['user1[0-9]+'], paths = ['$..etag'] }");
    let layer = ShapeLayer::new(config.unwrap()).usage(|usage| usage.record(&recorder));
    call(&layer, "list_issues", 1).await;
    next_page(&layer, "read_result", &call(&layer, "list_issues", 100).await).await.unwrap();
    drop(recorder);

    assert_eq!(outline(disk.bytes()), ["call list_issues", "call list_issues", "read list_issues"]);
    let secret = regex::Regex::new(r"user1[0-9]|[0-9a-f]{31}[a-f]\\").unwrap();
    assert!(secret.is_match(&json!(response("list_issues", 100)).to_string()));
    assert_eq!(secret.find(str::from_utf8(&disk.bytes()).unwrap()), None);
}

#[tokio::test]
async fn appending_keeps_earlier_calls_and_makes_the_file_private() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old.jsonl", "new.jsonl"].map(|name| folder.path().join(name));
    fs::write(&old, &VERSION_1[..VERSION_1.len() - 9]).unwrap();
    for path in [&old, &new] {
        let recorder = Recorder::append(path).unwrap();
        call(&recording(&recorder), "list_users", 1).await;
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777, 0o600);
    }
    assert_eq!(outline(fs::read(old).unwrap())[4..], ["call greet", "Unreadable(6)", "call list_users"]);
    assert_eq!(outline(fs::read(new).unwrap()), ["call list_users"]);
}

#[test]
fn another_file_is_not_written_to() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "[defaults]\n").unwrap();
    assert_eq!(Recorder::append(&file).unwrap_err().kind(), io::ErrorKind::InvalidData);
    assert_eq!(fs::read_to_string(&file).unwrap(), "[defaults]\n");
}

#[tokio::test]
async fn a_full_disk_costs_no_call_and_recording_resumes() {
    let disk = Disk::with_room(usize::MAX);
    let recorder = Recorder::new(disk.clone()).unwrap();
    let layer = recording(&recorder);
    call(&layer, "list_users", 1).await;
    assert_eq!(recorder.flush(), 0);
    // The next line is torn.
    disk.0.lock().unwrap().1 = 30;
    for _ in 0..3 {
        assert_eq!(call(&layer, "list_users", 1).await.texts().next().unwrap(), response("list_users", 1));
    }
    assert_eq!(recorder.flush(), 3);
    disk.0.lock().unwrap().1 = usize::MAX;
    call(&layer, "search_code", 1).await;
    assert_eq!(recorder.flush(), 3);
    assert_eq!(outline(disk.bytes()), ["call list_users", "Unreadable(2)", "call search_code", "Dropped(3)"]);
}

#[test]
fn a_stalled_disk_holds_up_no_call_and_only_so_much_memory() {
    let disk = Disk::with_room(usize::MAX);
    let recorder = Recorder::new(disk.clone()).unwrap();
    // An image, which takes no time to escape.
    let frame = Text::from(format!(r#"{{"type":"image","data":"{}"}}"#, "A".repeat(33 << 20)));
    let result = ToolResult::new([toolshape::Block::Other { frame }]);
    let handler = move |_: ToolCall| std::future::ready(Ok::<_, Infallible>(result.clone()));
    let service = ServiceBuilder::new().layer(UsageLayer::default().record(&recorder)).service_fn(handler);

    let stall = disk.0.lock().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for _ in 0..50 {
        runtime.block_on(service.clone().oneshot(ToolCall::new("draw", json!({})))).unwrap();
    }
    drop(stall);
    // A slow machine may take longer over so much than one flush waits.
    _ = (0..30).find(|_| recorder.flush() <= 48);
    assert_eq!(recorder.flush(), 48);
    let bytes = disk.bytes();
    assert_eq!(bytes.len() >> 20, 66);
    assert!(str::from_utf8(&bytes).unwrap().lines().nth(1) == Some(r#"{"toolshape":2,"dropped":48}"#));
}
