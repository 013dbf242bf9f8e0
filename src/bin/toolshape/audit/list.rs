//! Where the lists of tools come from: a file, a server, or all servers of a client.

use std::{
    io::{self, BufRead},
    path::Path,
    time::Duration,
};

use anyhow::{Context, anyhow, bail, ensure};
use futures_util::future::join_all;
use serde::Serialize;
use toolshape::{
    Catalog, Tool,
    measure::{Record, Recording},
};

use crate::{
    clients, input,
    replay::sniff,
    server::{Listing, Session, Target},
    show, signals,
};

#[derive(Default)]
pub(super) struct Lists {
    pub(super) lists: Vec<List>,
    pub(super) left_out: Vec<LeftOut>,
}

#[derive(Default)]
pub(super) struct List {
    /// Its key in a client's configuration, or in ours.
    pub(super) server: Option<String>,
    /// What the server calls itself, or nothing.
    pub(super) own_name: String,
    pub(super) tools: Vec<Tool>,
}

/// One of a client's servers that gave no list.
#[derive(Serialize)]
pub(super) struct LeftOut {
    pub(super) server: String,
    pub(super) reason: String,
}

enum Content {
    Recorded(Vec<Tool>),
    Text(String),
}

pub(super) fn of_file(path: &Path, deadline: Duration) -> anyhow::Result<Lists> {
    let content = input::with_reader(path, |reader| {
        let (is_recording, reader) = sniff(reader)?;
        if is_recording { recorded(reader).map(Content::Recorded) } else { input::read_text(reader).map(Content::Text) }
    })?;
    let tools = match content {
        Content::Recorded(tools) => tools,
        Content::Text(text) => match (saved(&text), clients::servers(path, &text)) {
            (Ok(tools), _) => tools,
            (_, Ok(servers)) if !servers.is_empty() => return of_client(servers, deadline),
            (Err(_), Err(error)) => return Err(error),
            (Err(error), Ok(_)) => {
                bail!("{}: not a list of tools, nor of a client's servers: {error:#}", path.display())
            }
        },
    };
    Ok(Lists { lists: vec![List { tools, ..List::default() }], ..Lists::default() })
}

pub(super) fn of_server(target: Target, deadline: Duration) -> anyhow::Result<Lists> {
    let list = ask_all(vec![Ok(target)], deadline)?.remove(0).context("cannot list the server's tools")?;
    Ok(Lists { lists: vec![list], ..Lists::default() })
}

fn of_client(servers: Vec<(String, anyhow::Result<Target>)>, deadline: Duration) -> anyhow::Result<Lists> {
    let (names, targets): (Vec<_>, Vec<_>) = servers.into_iter().unzip();
    let mut all = Lists::default();
    for (server, list) in names.into_iter().zip(ask_all(targets, deadline)?) {
        match list {
            Ok(list) => all.lists.push(List { server: Some(server), ..list }),
            Err(error) => all.left_out.push(LeftOut { server, reason: format!("{error:#}") }),
        }
    }
    let reasons = all.left_out.iter().map(|out| {
        format!("\n  {}: {}", show::name(&out.server), show::printable(&out.reason, show::REASON_CHARACTERS))
    });
    ensure!(!all.lists.is_empty(), "no server listed its tools:{}", reasons.collect::<String>());
    Ok(all)
}

/// Asks the servers side by side, as their client would, and for nothing but their lists.
fn ask_all(targets: Vec<anyhow::Result<Target>>, deadline: Duration) -> anyhow::Result<Vec<anyhow::Result<List>>> {
    let is_interrupted = std::cell::Cell::new(false);
    let ask = async |target: anyhow::Result<Target>| {
        let signal = signals::stop()?;
        let session = Session::open(&target?)?;
        let listing = async {
            let client = session.greet().await?;
            Ok(List { tools: client.tools().await?, own_name: client.server_name, server: None })
        };
        let list = tokio::select! {
            list = listing => list,
            () = tokio::time::sleep(deadline) => Err(anyhow!("no answer in {deadline:?}; --timeout allows more")),
            _ = signal => {
                is_interrupted.set(true);
                Ok(List::default())
            }
        };
        session.close().await;
        list
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let lists = runtime.block_on(join_all(targets.into_iter().map(&ask)));
    ensure!(!is_interrupted.get(), "interrupted");
    Ok(lists)
}

fn recorded(reader: impl BufRead) -> io::Result<Vec<Tool>> {
    let catalog = Catalog::default();
    for record in Recording::new(reader) {
        if let Record::Tool(tool) = record? {
            catalog.insert(tool);
        }
    }
    Ok(catalog.tools())
}

fn saved(json: &str) -> anyhow::Result<Vec<Tool>> {
    let is_array = json.trim_start().starts_with('[');
    if is_array { Listing::of(serde_json::from_str(json)?) } else { serde_json::from_str(json)? }.tools()
}
