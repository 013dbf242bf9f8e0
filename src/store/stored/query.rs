//! The stored form of the query that a view answers.

use serde::{Deserialize, Serialize};

use crate::view::{LineRange, Query};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredQuery {
    select: Option<String>,
    fields: Vec<String>,
    count_by: Option<String>,
    search: Option<String>,
    lines: Option<StoredLineRange>,
    jq: Option<String>,
}

impl From<Query> for StoredQuery {
    fn from(Query { select, fields, count_by, search, lines, jq }: Query) -> Self {
        Self { select, fields, count_by, search, lines: lines.map(Into::into), jq }
    }
}

impl From<StoredQuery> for Query {
    fn from(StoredQuery { select, fields, count_by, search, lines, jq }: StoredQuery) -> Self {
        Self { select, fields, count_by, search, lines: lines.map(Into::into), jq }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredLineRange {
    part: Option<usize>,
    first: Option<usize>,
    last: Option<usize>,
}

mirrors!(StoredLineRange, LineRange { part, first, last });
