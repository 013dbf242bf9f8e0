//! One suite for the MCP session, which runs against every transport.
#![cfg(all(feature = "http", feature = "rmcp"))]

/// The tests take turns. The library shares its blocking threads across the process, and the paused clock of a test that
/// waits for one would jump to its next deadline.
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// Makes a test of each of these functions, for each transport.
macro_rules! on_every_transport {
    ($($test:ident),* $(,)?) => {
        on_every_transport!(@ stdio, Stdio, $($test),*);
        on_every_transport!(@ http_json, HttpJson, $($test),*);
        on_every_transport!(@ http_events, HttpEvents, $($test),*);
        on_every_transport!(@ rmcp_pipe, RmcpPipe, $($test),*);
        on_every_transport!(@ rmcp_http, RmcpHttp, $($test),*);
    };
    (@ $module:ident, $transport:ident, $($test:ident),*) => {
        mod $module {$(
            #[tokio::test(start_paused = true)]
            async fn $test() {
                let _turn = crate::TURN.lock().await;
                super::$test(crate::site::Transport::$transport).await;
            }
        )*}
    };
}

mod calls;
mod client;
mod clients;
mod lists;
#[path = "../proxy/messages.rs"]
mod messages;
mod server;
mod site;
mod tasks;
mod user_layers;
