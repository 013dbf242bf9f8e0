//! What only the disk store must do.
//!
//! A new version of its format gets a new folder: `WRITE_FOLDER=tests/stores/disk-v2 cargo test --features disk --test stores`.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, SystemTime},
};

use tempfile::tempdir;
use toolshape::store::{DiskStore, Entry};

use super::*;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn open(folder: &Path) -> DiskStore {
    DiskStore::open(folder, &StoreConfig::default()).unwrap()
}

pub(crate) fn restarting(folder: &Path, bounds: StoreConfig) -> Replica {
    let folder = folder.to_owned();
    Replica::restarting(move || DiskStore::open(&folder, &bounds).unwrap())
}

fn next_process(folder: &Path) -> Replica {
    restarting(folder, StoreConfig::default())
}

/// Every file and folder below `folder`, each after the folder that holds it.
fn paths(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path());
    children.flat_map(|child| [vec![child.clone()], paths(&child)].concat()).collect()
}

fn entry_files(folder: &Path) -> Vec<PathBuf> {
    let is_entry = |path: &PathBuf| path.is_file() && path.to_string_lossy().contains("entries-");
    paths(folder).into_iter().filter(is_entry).collect()
}

fn set_modified(file: &Path, time: SystemTime) {
    fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

fn note(key: &str, value: &str) -> Vec<(String, String)> {
    vec![(key.to_owned(), value.to_owned())]
}

async fn recall(store: &DiskStore, key: &str) -> Option<String> {
    store.recall(&Caller::new("ada"), &[key.to_owned()]).await.unwrap().remove(0)
}

#[tokio::test]
async fn the_files_show_neither_text_nor_cursor_nor_caller() {
    let folder = tempdir().unwrap();
    let cursor = next_process(folder.path()).store("ada lovelace", 4_000).await;
    let alias = next_process(folder.path()).echo("ada lovelace", UUID).await;
    assert!(first(&alias).starts_with("id~") && !entry_files(folder.path()).is_empty());
    for path in paths(folder.path()) {
        let shown = format!("{} {}", path.display(), String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()));
        // Each is too long to turn up in random bytes by chance.
        for secret in [" is ok\n", r#""echo""#, "lovelace", first(&alias), UUID, &cursor[1..20]] {
            assert!(!shown.contains(secret), "{secret} is in {}", path.display());
        }
    }
}

#[tokio::test]
async fn a_note_on_disk_does_not_give_away_a_cursor() {
    let folder = tempdir().unwrap();
    let cursor = next_process(folder.path()).store("ada", 4_000).await;
    let value = format!("{} {cursor}", u64::MAX);
    open(folder.path()).remember(&Caller::new("ada"), note("guessable", &value)).await.unwrap();
    let read = recall(&open(folder.path()), "guessable").await.unwrap();
    let (number, changed) = read.split_once(' ').unwrap();
    assert_eq!(number, u64::MAX.to_string());
    assert!(!next_process(folder.path()).has("ada", changed).await);
}

#[tokio::test]
async fn a_note_that_another_process_writes_again_is_read_again() {
    let folder = tempdir().unwrap();
    let reader = open(folder.path());
    let writer = open(folder.path());
    for value in ["first", "second"] {
        writer.remember(&Caller::new("ada"), note("key", value)).await.unwrap();
        assert_eq!(recall(&reader, "key").await.as_deref(), Some(value));
    }
    writer.purge(&Caller::new("ada")).await.unwrap();
    assert_eq!(recall(&reader, "key").await, None);
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_user_can_open_the_folder_even_if_it_was_open_to_all() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("results-1")).unwrap();
    fs::set_permissions(folder.path().join("results-1"), fs::Permissions::from_mode(0o777)).unwrap();
    next_process(folder.path()).store("ada", 4_000).await;
    next_process(folder.path()).echo("ada", UUID).await;
    for path in paths(folder.path()) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[tokio::test]
async fn the_next_process_removes_what_has_expired_and_nothing_else() {
    let folder = tempdir().unwrap();
    let own_file = folder.path().join("diary/2020/may.txt");
    fs::create_dir_all(own_file.parent().unwrap()).unwrap();
    fs::write(&own_file, "Dear diary").unwrap();
    restarting(folder.path(), bounded(100_000)).store("ada", 4_000).await;
    let expired = entry_files(folder.path()).remove(0);
    fs::write(expired.with_extension("unfinished"), "half").unwrap();
    for file in entry_files(folder.path()) {
        set_modified(&file, SystemTime::now() - DAY);
    }
    drop(open(folder.path()));
    assert!(!expired.parent().unwrap().exists() && own_file.exists());
}

#[tokio::test]
async fn a_small_bound_holds_and_evicts_nothing_of_a_larger_one() {
    let folder = tempdir().unwrap();
    let other = next_process(folder.path()).store("ada", 200_000).await;
    let store = DiskStore::open(&folder, &bounded(100_000)).unwrap();
    let small = Replica::on(store.clone());
    for _ in 0..20 {
        small.store("ada", 20_000).await;
        // A store whose disk falls behind leaves writes out.
        store.flush().await;
    }
    let bytes: u64 = entry_files(folder.path()).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!((260_000..302_000).contains(&bytes), "{bytes}");
    assert!(next_process(folder.path()).has("ada", &other).await);
}

#[tokio::test]
async fn a_cut_or_changed_file_is_an_unknown_cursor() {
    let folder = tempdir().unwrap();
    let replica = next_process(folder.path());
    let (_, cursor) = replica.start_reading("ada").await;
    let file = entry_files(folder.path()).remove(0);
    let whole = fs::read(&file).unwrap();
    let mut changed = whole.clone();
    changed[whole.len() / 2] ^= 1;
    for bytes in [&[], &whole[..7], &whole[..whole.len() / 2], &changed, &whole] {
        fs::write(&file, bytes).unwrap();
        set_modified(&file, SystemTime::now() + DAY);
        assert_eq!(replica.has("ada", &cursor).await, bytes == whole);
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = DiskStore::open(file.path(), &StoreConfig::default()).unwrap_err().to_string();
    assert!(error.starts_with(&format!("cannot keep results in {}: ", file.path().display())), "{error}");
}

#[tokio::test]
async fn results_are_served_from_memory_while_writes_fail_and_from_disk_again_afterwards() {
    let folder = tempdir().unwrap();
    let store = open(folder.path());
    let replica = Replica::on(store.clone());
    let obstacle = folder.path().join(format!("results-1/entries-{}", StoreConfig::default().max_bytes));
    fs::write(&obstacle, "").unwrap();
    let (page, cursor) = replica.start_reading("ada").await;
    assert_eq!(page + &replica.read_rest("ada", &cursor).await, log(4_000));
    assert!(!next_process(folder.path()).has("ada", &cursor).await);

    fs::remove_file(obstacle).unwrap();
    let cursor = replica.store("ada", 4_000).await;
    assert!(next_process(folder.path()).has("ada", &cursor).await);
}

/// Another process, which stores a result whenever it is asked to. It prints each cursor once it has read it back.
struct OtherProcess {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl OtherProcess {
    const RESULT_BYTES: usize = 1_000_000;

    /// The other process runs the named test again, which must start with [`serve`](Self::serve).
    fn start(mut command: Command, test: &str, folder: &Path) -> Self {
        command.args(["--nocapture", test]).env("STORE_IN", folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    async fn serve() {
        let Some(folder) = env::var_os("STORE_IN") else { return };
        let replica = Replica::on(open(folder.as_ref()));
        let text = log(Self::RESULT_BYTES);
        for _ in io::stdin().lines() {
            let cursor = next(&replica.echo_exactly("ada", &text).await).unwrap();
            assert!(replica.has("ada", &cursor).await);
            println!("cursor {cursor}");
        }
        drop(replica);
        std::process::exit(0);
    }

    /// The cursor of one more result, whose write may still be under way. `None` if the process has ended.
    fn store(&mut self) -> Option<String> {
        writeln!(self.process.stdin.as_mut()?).ok()?;
        let mut lines = (&mut self.output).lines().map(Result::unwrap);
        lines.find_map(|line| Some(line.split_once("cursor ")?.1.to_owned()))
    }

    /// Lets it finish its writes, and tells whether it then ended by itself.
    fn finish(mut self) -> bool {
        drop(self.process.stdin.take());
        self.process.wait().unwrap().success()
    }
}

impl Drop for OtherProcess {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

fn this_program() -> Command {
    Command::new(env::current_exe().unwrap())
}

async fn assert_has_last_line(replica: &Replica, cursor: &str) {
    let last = OtherProcess::RESULT_BYTES / 20;
    let answer = replica.call("ada", "read_result", json!({"cursor": cursor, "lines": last.to_string()})).await;
    assert!(first(&answer).contains(&format!("line {:08} is ok", last - 1)), "{}", first(&answer));
}

#[tokio::test]
async fn cursors_of_two_running_processes_work_at_once_in_a_third() {
    OtherProcess::serve().await;
    let folder = tempdir().unwrap();
    let mut others = [(); 2].map(|()| OtherProcess::start(this_program(), "two_running_processes", folder.path()));
    let replica = Replica::on(open(folder.path()));
    for _ in 0..3 {
        for cursor in others.each_mut().map(OtherProcess::store) {
            assert_has_last_line(&replica, &cursor.unwrap()).await;
        }
    }
}

#[tokio::test]
async fn a_process_that_is_killed_leaves_each_result_whole_or_unknown() {
    OtherProcess::serve().await;
    let folder = tempdir().unwrap();
    let replica = next_process(folder.path());
    for _ in 0..3 {
        let mut other = OtherProcess::start(this_program(), "that_is_killed", folder.path());
        let written = other.store().unwrap();
        assert!(replica.has("ada", &written).await);
        let latest = other.store().unwrap();
        drop(other);
        assert_has_last_line(&replica, &written).await;
        if replica.has("ada", &latest).await {
            assert_has_last_line(&replica, &latest).await;
        }
    }
}

/// A limit on the size of files makes each write fail half way, as a full disk does.
#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_costs_no_cursor_and_leaves_no_half_file() {
    OtherProcess::serve().await;
    let folder = tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap "" XFSZ; ulimit -f 100; exec "$0" "$@""#]).arg(env::current_exe().unwrap());
    let mut other = OtherProcess::start(limited, "a_full_disk", folder.path());
    for _ in 0..3 {
        assert!(!next_process(folder.path()).has("ada", &other.store().unwrap()).await);
    }
    assert!(other.finish() && entry_files(folder.path()).is_empty());
}

/// Without the trap, the system ends the process in the middle of its first write.
#[cfg(unix)]
#[tokio::test]
async fn a_process_that_dies_in_mid_write_blocks_nobody() {
    OtherProcess::serve().await;
    let folder = tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -c 0; ulimit -f 100; exec "$0" "$@""#]).arg(env::current_exe().unwrap());
    let mut other = OtherProcess::start(limited, "dies_in_mid_write", folder.path());
    let cursor = other.store();
    assert!(!other.finish());
    assert_eq!(entry_files(folder.path())[0].extension().unwrap(), "unfinished");
    let replica = next_process(folder.path());
    if let Some(cursor) = cursor {
        assert!(!replica.has("ada", &cursor).await);
    }
    assert!(replica.has("ada", &replica.store("ada", 4_000).await).await);
}

async fn assert_sample_is_in(folder: &Path) {
    format::assert_all_rows_follow(&next_process(folder), format::CURSOR_OF_ID_1).await;
    assert_eq!(recall(&open(folder), "greeting").await.as_deref(), Some("hello"));
}

#[tokio::test]
async fn an_entry_and_a_note_survive_as_files() {
    let temporary = tempdir().unwrap();
    let folder = env::var_os("WRITE_FOLDER").map_or(temporary.path().to_owned(), PathBuf::from);
    let store = open(&folder);
    let entry = Entry::from_bytes(format::VERSION_1).unwrap();
    store.put(&Caller::new("ada"), serde_json::from_str("1").unwrap(), entry.into()).await.unwrap();
    store.remember(&Caller::new("ada"), note("greeting", "hello")).await.unwrap();
    store.flush().await;
    assert_sample_is_in(&folder).await;
}

#[tokio::test]
async fn a_version_1_folder_opens() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores/disk-v1");
    let folder = tempdir().unwrap();
    // The copies get a new expiry, which is the file's time, and an entry a new deadline, which is its last eight bytes.
    let tomorrow = SystemTime::now() + DAY;
    let deadline = tomorrow.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis() as u64;
    for path in paths(&fixture).into_iter().filter(|path| path.is_file()) {
        let mut bytes = fs::read(&path).unwrap();
        if entry_files(&fixture).contains(&path) {
            *bytes.last_chunk_mut().unwrap() = deadline.to_le_bytes();
        }
        let copy = folder.path().join(path.strip_prefix(&fixture).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(&copy, bytes).unwrap();
        set_modified(&copy, tomorrow);
    }
    assert_sample_is_in(folder.path()).await;
}
