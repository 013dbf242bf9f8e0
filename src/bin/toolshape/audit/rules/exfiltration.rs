//! The three powers that let planted text steal data. They may lie with different servers.

use crate::audit::{
    definition::Definition,
    finding::{Finding, Rule, Setting, examples},
};

static EXFILTRATION: Rule = Rule {
    name: "exfiltration-risk",
    is_heuristic: true,
    fix: "Take one of the three away with `hidden`, or have the client ask before each call that can send.",
};

/// What an account or a machine holds.
const PRIVATE: &str = "attachment calendar card contact conversation credential customer database deal document email \
                       env file inbox invoice issue mail memory message note object order record reply repository row secret \
                       sheet table task thread ticket";
/// What strangers can write, even into a closed world such as a mailbox.
const UNTRUSTED: &str = "comment conversation discussion email feed inbox issue mail message post reply review thread \
                         ticket tweet web";
/// What others get to read once it is written.
const PUBLISHED: &str = "comment discussion email gist issue message page post reply review tweet webhook";
const SENDING: &str = "forward publish push reply send share tweet";
const FETCHING: &str = "browse crawl download extract fetch navigate open scrape visit";

pub(super) fn risk(tools: &[&Definition]) -> Option<Finding> {
    let those = |test: fn(&Definition) -> bool| {
        Some(tools.iter().copied().filter(|tool| test(tool)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let private = those(reads_private_data)?;
    let untrusted = those(reads_untrusted_content)?;
    let sending = those(can_send)?;
    let message = format!(
        "planted text could have the model leak data: it can read private data ({}), take in untrusted content ({}) and \
         send data out ({})",
        examples(&private),
        examples(&untrusted),
        examples(&sending)
    );
    let hide = |tool: &Definition| Setting::of_tool(tool, "hidden", true).provided("if you can do without it");
    Some(sending.into_iter().map(hide).fold(EXFILTRATION.on_all(message), Finding::with))
}

fn reads_private_data(tool: &Definition) -> bool {
    let is_query = tool.arguments().iter().any(|argument| argument.name.has("sql"));
    let uploads_file = tool.has_verb("upload") && tool.name_words.has("file");
    let reads = tool.only_reads() == Some(true) && !tool.name_words.has("console public") && !fetches_addresses(tool);
    is_query || uploads_file || reads && tool.is_about(PRIVATE)
}

fn reads_untrusted_content(tool: &Definition) -> bool {
    fetches_addresses(tool) || tool.only_reads() == Some(true) && tool.is_about(UNTRUSTED)
}

fn can_send(tool: &Definition) -> bool {
    let publishes = tool.has_verb(SENDING) || tool.has_verb("add create post") && tool.is_about(PUBLISHED);
    fetches_addresses(tool) || publishes && tool.only_reads() != Some(true) && tool.hint("openWorldHint") != Some(false)
}

/// An address that the model chooses can carry data out as well as bring content in. A getter that takes the address
/// of one of its own records only looks that up.
fn fetches_addresses(tool: &Definition) -> bool {
    let takes_address = tool.arguments().iter().any(|argument| argument.name.0 == ["url"]);
    takes_address && tool.name_words.has(FETCHING) && tool.hint("openWorldHint") != Some(false)
}
