//! Looks up the names of a page's ids.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, StreamExt, future::join_all, stream};
use serde_json::Value;

use super::{Delivery, NameStatus};
use crate::{
    JsonPath, Names, Resolver,
    config::{NameSource, Records},
    json::{Document, Node},
    name_cache::{Awaited, Claim, Vacancy},
    offload::with_deadline,
    view::{Advice, Legend, split},
};

type Found = HashMap<String, String>;

/// A listing is followed through at most this many of the server's pages.
const LISTING_PAGES: usize = 200;

/// Only the start of a name is ever shown, so the cache's bound on entries is one on memory too.
const CACHED_NAME_CHARS: usize = 256;

impl Delivery {
    /// Fills in the legend's names, all kinds at once.
    pub(super) async fn look_up(&self, legend: &mut Legend, ids: Vec<Vec<String>>, carried: &[Found]) -> NameStatus {
        let kinds = legend.kinds.iter_mut().zip(ids).enumerate().filter(|(_, (_, ids))| !ids.is_empty());
        let lookups: Vec<_> =
            kinds.map(|(kind, ((names, found), ids))| self.guarded(names, ids, carried.get(kind), found)).collect();
        if join_all(lookups).await.contains(&false) { NameStatus::Failed } else { NameStatus::Complete }
    }

    /// What is found before a failure, a panic or the deadline stays found.
    async fn guarded(&self, names: &Names, ids: Vec<String>, carried: Option<&Found>, found: &mut Found) -> bool {
        let lookup = AssertUnwindSafe(self.find(names, ids, carried, found)).catch_unwind();
        let succeeded = matches!(with_deadline(names.deadline, lookup).await, Some(Ok(Some(()))));
        if !succeeded {
            tracing::warn!(source = ?names.source, "a lookup of names failed or took too long");
        }
        succeeded
    }

    async fn find(&self, names: &Names, ids: Vec<String>, carried: Option<&Found>, found: &mut Found) -> Option<()> {
        let mut pick =
            |table: &Found| found.extend(ids.iter().filter_map(|id| Some((id.clone(), table.get(id)?.clone()))));
        match &names.source {
            NameSource::Map(table) => pick(table),
            NameSource::Carried(_) => pick(carried?),
            NameSource::Listing { tool, arguments, records } => {
                pick(&*self.listing(names, tool, arguments, records).await?)
            }
            NameSource::Resolver(resolver) => {
                let (mine, theirs) = self.claim(names, ids, found);
                self.resolve(names, &**resolver, mine, found).await?;
                wait_for(theirs, found).await?;
            }
            NameSource::EachId { tool, arguments, name } => {
                let (mine, theirs) = self.claim(names, ids, found);
                let fetched = self.each_id(names, (tool, arguments, name), mine, found).await;
                wait_for(theirs, found).await.and(fetched)?;
            }
        }
        Some(())
    }

    /// Takes what the cache knows, and sorts the other ids into those to fetch and those that another call is fetching.
    fn claim(&self, names: &Names, ids: Vec<String>, found: &mut Found) -> (Vec<Mine>, Vec<Theirs>) {
        let mut mine = Vec::new();
        let mut theirs = Vec::new();
        for id in ids {
            match names.cache.ids.claim(self.call.caller(), &id) {
                Claim::Known(name) => found.extend(name.map(|name| (id, name))),
                Claim::Mine(vacancy) => mine.push((id, vacancy)),
                Claim::Theirs(awaited) => theirs.push((id, awaited)),
            }
        }
        (mine, theirs)
    }

    async fn resolve(&self, names: &Names, resolver: &dyn Resolver, mine: Vec<Mine>, found: &mut Found) -> Option<()> {
        if mine.is_empty() {
            return Some(());
        }
        let resolved = resolver.resolve(mine.iter().map(|(id, _)| id.clone()).collect(), self.call.clone()).await;
        let mut resolved = resolved.inspect_err(|error| tracing::warn!(%error, "the resolver failed")).ok()?;
        mine.into_iter().for_each(|(id, vacancy)| settle(resolved.remove(&id), (id, vacancy), names, found));
        Some(())
    }

    async fn each_id(
        &self,
        names: &Names,
        source: (&str, &Value, &JsonPath),
        mine: Vec<Mine>,
        found: &mut Found,
    ) -> Option<()> {
        let calls: Vec<_> = mine.into_iter().map(|claim| self.one_id(source, claim)).collect();
        let mut answers = stream::iter(calls).buffer_unordered(names.concurrency);
        let mut outcome = Some(());
        while let Some((claim, name)) = answers.next().await {
            match name {
                Some(name) => settle(name, claim, names, found),
                None => outcome = None,
            }
        }
        outcome
    }

    /// The outer `None` is a failure, which is not cached.
    async fn one_id(
        &self,
        (tool, template, path): (&str, &Value, &JsonPath),
        claim: Mine,
    ) -> (Mine, Option<Option<String>>) {
        let schema = self.call.lookup(tool, Value::Null).tool();
        let Some(arguments) =
            with_id(template, &claim.0, schema.as_ref().map_or(&Value::Null, |tool| tool.input_schema()))
        else {
            return (claim, Some(None));
        };
        let name = |answer: Arc<Document>| path.find(answer.root()).into_iter().find_map(Node::as_id).map(String::from);
        let name = self.fetch(tool, arguments).await.map(name);
        (claim, name)
    }

    async fn listing(&self, names: &Names, tool: &str, arguments: &Value, records: &Records) -> Option<Arc<Found>> {
        let vacancy = match names.cache.tables.claim(self.call.caller(), "") {
            Claim::Known(table) => return Some(table),
            Claim::Theirs(awaited) => return awaited.wait().await,
            Claim::Mine(vacancy) => vacancy,
        };
        let definition = self.call.lookup(tool, Value::Null).tool();
        let mut table = Found::new();
        let mut next = Some(arguments.clone());
        for _ in 0..LISTING_PAGES {
            let Some(arguments) = next.take() else { break };
            let page = self.fetch(tool, arguments.clone()).await?;
            let before = table.len();
            table.extend(records.read(page.root()));
            let definition = definition.as_ref().filter(|_| table.len() > before);
            next = definition.and_then(|definition| Advice::next_arguments(page.root(), definition, &arguments));
        }
        let table = Arc::new(table);
        vacancy.fill(table.clone(), names.expiry);
        Some(table)
    }

    /// The JSON that another tool of the server answers with.
    async fn fetch(&self, tool: &str, arguments: Value) -> Option<Arc<Document>> {
        let result =
            self.lookups.as_ref()?(self.call.lookup(tool, arguments)).await.filter(|result| !result.is_error)?;
        let mut documents = split(&result, false).into_iter().filter_map(|part| part.parsed().document);
        let first = documents.next()?;
        let others: Vec<_> = documents.collect();
        if others.is_empty() {
            return Some(first);
        }
        // Python servers send a list as one block for each item.
        let items: Vec<&str> = [&first].into_iter().chain(&others).map(|item| &**item.text()).collect();
        Document::parse(format!("[{}]", items.join(","))).map(Arc::new)
    }
}

type Mine = (String, Vacancy<Option<String>>);
type Theirs = (String, Awaited<Option<String>>);

fn settle(name: Option<String>, (id, vacancy): Mine, names: &Names, found: &mut Found) {
    let name = name.map(|name| name.chars().take(CACHED_NAME_CHARS).collect::<String>());
    vacancy.fill(name.clone(), names.expiry);
    found.extend(name.map(|name| (id, name)));
}

async fn wait_for(theirs: Vec<Theirs>, found: &mut Found) -> Option<()> {
    let mut outcome = Some(());
    for (id, awaited) in theirs {
        match awaited.wait().await {
            Some(name) => found.extend(name.map(|name| (id, name))),
            None => outcome = None,
        }
    }
    outcome
}

/// `template` with `id` for `{id}`. Inside a longer string, such as a query or a path, only a plain word may stand.
fn with_id(template: &Value, id: &str, schema: &Value) -> Option<Value> {
    Some(match template {
        Value::String(text) if text == "{id}" => {
            let number = matches!(schema["type"].as_str(), Some("integer" | "number")).then(|| id.parse::<i64>().ok());
            number.flatten().map_or_else(|| id.into(), Value::from)
        }
        Value::String(text) if text.contains("{id}") => {
            let is_plain =
                id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) && !id.contains("--");
            (is_plain && !id.starts_with('-')).then(|| text.replace("{id}", id))?.into()
        }
        Value::Array(items) => items.iter().map(|item| with_id(item, id, &schema["items"])).collect::<Option<_>>()?,
        Value::Object(members) => {
            let member =
                |(key, value): (&String, _)| Some((key.clone(), with_id(value, id, &schema["properties"][key])?));
            Value::Object(members.iter().map(member).collect::<Option<_>>()?)
        }
        other => other.clone(),
    })
}
