//! A list of tools, and the files that hold one.

use std::{
    io::{self, BufRead},
    path::Path,
};

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::value::RawValue;
use toolshape::{
    Catalog, Tool,
    measure::{Record, Recording},
};

use crate::{
    input::{read_without_bom, with_reader},
    replay::sniff,
};

pub(super) struct List {
    /// What the server or its file is called.
    pub(super) server: String,
    pub(super) tools: Vec<Tool>,
}

/// The result of `tools/list`, or the response that holds it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Listing {
    tools: Option<Vec<Box<RawValue>>>,
    result: Option<Box<Listing>>,
    pub(super) next_cursor: Option<String>,
}

impl Listing {
    pub(super) fn tools(&self) -> anyhow::Result<Vec<Tool>> {
        match (&self.tools, &self.result) {
            (Some(tools), _) => definitions(tools),
            (None, Some(result)) => result.tools(),
            (None, None) => bail!("there is no `tools` array"),
        }
    }
}

fn definitions(tools: &[Box<RawValue>]) -> anyhow::Result<Vec<Tool>> {
    (1..).zip(tools).map(|(number, tool)| Tool::from_json(tool.get()).context(format!("tool {number}"))).collect()
}

pub(super) fn read(path: &Path) -> anyhow::Result<List> {
    let tools = with_reader(path, |reader| {
        let (is_recording, reader) = sniff(reader)?;
        if is_recording {
            return recorded(reader);
        }
        saved(&read_without_bom(reader)?).map_err(|error| io::Error::other(format!("not a list of tools: {error:#}")))
    })?;
    Ok(List { server: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), tools })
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

fn saved(json: &[u8]) -> anyhow::Result<Vec<Tool>> {
    if json.trim_ascii_start().starts_with(b"[") {
        definitions(&serde_json::from_slice::<Vec<_>>(json)?)
    } else {
        serde_json::from_slice::<Listing>(json)?.tools()
    }
}
