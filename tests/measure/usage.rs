use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::json;
use toolshape::{
    Config, Format, ShapeLayer, Tokenizer, ToolCall, ToolConfig, ToolResult,
    layer::{CallUsage, Cost, Outcome},
};
use tracing::level_filters::LevelFilter;

use crate::{
    log::Log,
    traffic::{call, next_page, response, send, tool},
};

fn observed(config: Config) -> (ShapeLayer, Arc<Mutex<Vec<CallUsage>>>) {
    let heard = Arc::<Mutex<Vec<_>>>::default();
    let sink = heard.clone();
    let observer = move |usage: &CallUsage| sink.lock().unwrap().push(usage.clone());
    (ShapeLayer::new(config).usage(|usage| usage.observe(observer)), heard)
}

fn tokens(result: &ToolResult) -> usize {
    result.texts().map(|text| Tokenizer::o200k().count(text)).sum()
}

#[tokio::test]
async fn a_read_is_credited_to_its_tool_under_the_servers_own_name() {
    let (layer, heard) = observed(Config::default().prefix("t_").defaults(ToolConfig::new().max_tokens(500)));
    layer.advertise([tool("list_issues")]);
    let first = call(&layer, "t_list_issues", 30).await;
    let second = next_page(&layer, "t_read_result", &first).await.unwrap();

    let original = response("list_issues", 30);
    let [call, read] = &heard.lock().unwrap()[..] else { panic!("two calls were made") };
    assert_eq!((&*call.tool, call.is_listed, call.is_read, call.is_cut), ("list_issues", true, false, true));
    assert_eq!((call.before.tokens, call.before.bytes), (Tokenizer::o200k().count(&original), original.len()));
    assert_eq!((call.after.tokens, call.format), (tokens(&first), Format::Auto));
    assert_eq!(call.arguments.bytes, r#"{"rows":30}"#.len());
    assert_eq!((&*read.tool, read.is_read, read.before.tokens), ("list_issues", true, 0));
    assert_eq!(read.after.tokens, tokens(&second));
}

#[tokio::test]
async fn errors_and_failures_are_told_apart() {
    let (layer, heard) = observed(Config::default());
    assert!(send(&layer, ToolCall::new("a", json!({}))).await.unwrap().is_error);
    assert_eq!(send(&layer, ToolCall::new("a", json!({"fail": true}))).await.unwrap_err(), "down");
    assert!(send(&layer, ToolCall::new("read_result", json!({"cursor": "x"}))).await.unwrap().is_error);
    let heard: Vec<_> = heard.lock().unwrap().iter().map(|usage| (usage.outcome, usage.is_read)).collect();
    assert_eq!(heard, [(Outcome::Error, false), (Outcome::NoResult, false), (Outcome::Error, true)]);
}

#[test]
fn only_the_costlier_copy_counts() {
    let result = ToolResult::text("three short words").with_structured(r#"{"text":"three short words"}"#);
    let cost = Cost::of(&result, &Tokenizer::custom(|text: &str| text.len()));
    assert_eq!((cost.tokens, cost.bytes), (28, 28));
}

#[tokio::test]
async fn the_original_is_counted_only_for_a_listener() {
    let longest = Arc::new(AtomicUsize::new(0));
    let seen = longest.clone();
    let counter = move |text: &str| {
        seen.fetch_max(text.len(), Ordering::Relaxed);
        text.len() / 4
    };
    let config = Config::default().tokenizer(Tokenizer::custom(counter));
    let bytes = response("get_build_log", 5_000).len();

    call(&ShapeLayer::new(config.clone()), "get_build_log", 5_000).await;
    assert!(longest.load(Ordering::Relaxed) < bytes);
    call(&observed(config).0, "get_build_log", 5_000).await;
    assert_eq!(longest.load(Ordering::Relaxed), bytes);
}

#[tokio::test]
async fn a_subscriber_hears_of_each_call() {
    let log = Log::listen(LevelFilter::INFO);
    let result = call(&ShapeLayer::default(), "list_users", 2).await;
    let fields = log.fields();
    for field in ["message=call", "tool=\"list_users\"", "cut=false", &format!("tokens_after={}", tokens(&result))] {
        assert!(fields.iter().any(|heard| heard == field), "{field} is not in {fields:?}");
    }
}

#[cfg(feature = "metrics")]
#[tokio::test]
async fn invented_names_do_not_make_endless_series() {
    use metrics::{Counter, Gauge, Histogram, HistogramFn, Key, KeyName, SharedString, Unit};

    /// Each value of each histogram, under its name and the values of its labels.
    #[derive(Clone, Default)]
    struct Samples(Arc<Mutex<Vec<(String, f64)>>>, String);

    impl HistogramFn for Samples {
        fn record(&self, value: f64) {
            self.0.lock().unwrap().push((self.1.clone(), value));
        }
    }

    impl metrics::Recorder for Samples {
        fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
        fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
        fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

        fn register_counter(&self, _: &Key, _: &metrics::Metadata<'_>) -> Counter {
            Counter::noop()
        }

        fn register_gauge(&self, _: &Key, _: &metrics::Metadata<'_>) -> Gauge {
            Gauge::noop()
        }

        fn register_histogram(&self, key: &Key, _: &metrics::Metadata<'_>) -> Histogram {
            let series = key.labels().fold(key.name().to_owned(), |series, label| series + " " + label.value());
            Histogram::from_arc(Arc::new(Self(self.0.clone(), series)))
        }
    }

    let samples = Samples::default();
    let _guard = metrics::set_default_local_recorder(&samples);
    let layer = ShapeLayer::default().usage(|usage| usage.metrics());
    layer.advertise([tool("list_users")]);
    for number in 0..130 {
        call(&layer, &format!("invented_{number}"), 0).await;
    }
    let result = call(&layer, "list_users", 3).await;

    let samples = samples.0.lock().unwrap();
    assert_eq!(samples.iter().filter(|(series, _)| series == "toolshape_duration_seconds (other) call").count(), 30);
    assert!(samples.contains(&("toolshape_tokens list_users call after".to_owned(), tokens(&result) as f64)));
}

#[test]
fn while_nothing_listens_the_future_is_the_inner_one() {
    use tower::{Layer, Service};

    let handler = tower::service_fn(|_: ToolCall| std::future::ready(Ok::<_, ()>(ToolResult::text("a"))));
    let is_inner = |layer: toolshape::layer::UsageLayer| {
        let future = layer.layer(handler).call(ToolCall::new("a", json!({})));
        matches!(future, futures_util::future::Either::Left(_))
    };
    assert!(is_inner(Default::default()));
    assert!(!is_inner(toolshape::layer::UsageLayer::default().observe(|_: &_| {})));
}
