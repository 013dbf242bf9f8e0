//! What only shows in the tools together.

use crate::audit::{
    definition::{Definition, Words, is_in},
    finding::{Finding, Rule, Setting},
};

static NAMESPACE: Rule = Rule {
    name: "missing-namespace",
    is_heuristic: true,
    fix: "Start each name with the service's, in the server or with `prefix`. Skip this if your client adds one.",
};
static EXFILTRATION: Rule = Rule {
    name: "exfiltration-risk",
    is_heuristic: true,
    fix: "Take one of the three away with `hidden`, or have the client ask before each call that can send.",
};

const PRIVATE: &str = "calendar contact credential customer database db doc document drive email env file inbox invoice \
                       mail memory message note record repo repository secret sql";
/// What strangers can write, and what strangers can read.
const UNTRUSTED: &str = "browse comment email feed inbox issue mail message navigate review scrape ticket tweet web";
const SENDING: &str = "forward post publish push reply send share tweet upload";
const PUBLISHED: &str = "comment gist issue message pull webhook";

/// So many tools are named in a message.
const EXAMPLES: usize = 3;

pub(super) fn namespace(tools: &[Definition], server: &str) -> Option<Finding> {
    let is_bare = |tool: &&Definition| tool.name_words.0.len() < 2 || tool.name_words.starts_with_verb();
    let bare: Vec<_> = tools.iter().filter(is_bare).collect();
    // `search_index` and `search_status` may well be the tools of a service called Search.
    let share_a_start =
        tools.len() > 3 && tools.iter().all(|tool| tool.name_words.0.first() == tools[0].name_words.0.first());
    let service = Words::of(server).0.into_iter().rfind(|word| word.is_ascii() && !is_in(word, "list mcp server tool"));
    let prefix = match service {
        Some(service) => Setting::new(None, "prefix", format!("{service:.32}_")),
        None => Setting::new(None, "prefix", "service_").provided("name it"),
    };
    let message = format!("names like {} could be another server's too", examples(&bare));
    (2 * bare.len() > tools.len() && !share_a_start).then(|| NAMESPACE.on_all(message).with(prefix))
}

pub(super) fn exfiltration(tools: &[Definition]) -> Option<Finding> {
    let those = |test: fn(&Definition) -> bool| {
        Some(tools.iter().filter(|tool| test(tool)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let (private, untrusted, sending) = (those(reads_private_data)?, those(reads_untrusted_content)?, those(can_send)?);
    let message = format!(
        "planted text could have the model leak data: it can read private data ({}), take in untrusted content ({}) and \
         send data out ({})",
        examples(&private),
        examples(&untrusted),
        examples(&sending)
    );
    let hide = |tool| Setting::new(Some(tool), "hidden", true).provided("if you can do without it");
    Some(sending.into_iter().map(hide).fold(EXFILTRATION.on_all(message), Finding::with))
}

fn reads_private_data(tool: &Definition) -> bool {
    let name = &tool.name_words;
    let is_query = tool.arguments().iter().any(|argument| argument.name.has("sql"));
    let reads = tool.only_reads() == Some(true) && !fetches_addresses(tool) && !name.has("console public");
    is_query || name.has(PRIVATE) && (reads || name.has("upload"))
}

fn reads_untrusted_content(tool: &Definition) -> bool {
    // A closed world, such as a mailbox, can still hold what strangers wrote.
    fetches_addresses(tool) || tool.only_reads() != Some(false) && tool.name_words.has(UNTRUSTED)
}

fn can_send(tool: &Definition) -> bool {
    let name = &tool.name_words;
    let publishes = name.has(SENDING) || name.has("add create") && name.has(PUBLISHED);
    fetches_addresses(tool) || publishes && tool.only_reads() != Some(true) && tool.hint("openWorldHint") != Some(false)
}

/// An address that the model chooses can carry data out as well as bring content in.
fn fetches_addresses(tool: &Definition) -> bool {
    tool.hint("openWorldHint") != Some(false) && tool.arguments().iter().any(|argument| argument.name.0 == ["url"])
}

fn examples(tools: &[&Definition]) -> String {
    let names: Vec<_> = tools.iter().take(EXAMPLES).map(|tool| &*tool.name).collect();
    names.join(", ") + if tools.len() > EXAMPLES { ", …" } else { "" }
}
