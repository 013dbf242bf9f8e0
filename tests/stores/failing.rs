//! A store of the user's own that fails, hangs or panics.

use std::sync::Arc;

use toolshape::store::{Entry, EntryId, StoreFuture};

use super::*;

#[derive(Clone, Copy, Debug)]
enum Broken {
    Fails,
    Hangs,
    Panics,
}

impl Broken {
    fn answer<'a, T: Send + 'a>(self) -> StoreFuture<'a, T> {
        match self {
            Self::Fails => Box::pin(async { Err("no disk".into()) }),
            Self::Hangs => Box::pin(std::future::pending()),
            Self::Panics => panic!("a bug in the store"),
        }
    }
}

impl Store for Broken {
    fn put<'a>(&'a self, _: &'a Caller, _: EntryId, _: Arc<Entry>) -> StoreFuture<'a, ()> {
        self.answer()
    }

    fn get<'a>(&'a self, _: &'a Caller, _: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        self.answer()
    }

    fn remember<'a>(&'a self, _: &'a Caller, _: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        self.answer()
    }

    fn recall<'a>(&'a self, _: &'a Caller, _: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        self.answer()
    }

    fn purge<'a>(&'a self, _: &'a Caller) -> StoreFuture<'a, ()> {
        self.answer()
    }
}

#[tokio::test(start_paused = true)]
async fn the_first_page_still_comes_and_a_cursor_is_not_called_unknown() {
    for store in [Broken::Fails, Broken::Hangs, Broken::Panics] {
        let replica = Replica::on(store);
        replica.assert_first_page_without_cursor("ada", 4_000).await;
        assert!(first(&replica.read("ada", "c1-1").await).contains("cannot be reached"));
    }
}
