//! Where each client keeps its list of servers.

use std::{
    collections::HashSet,
    env, fs,
    path::{self, Path, PathBuf},
};

use etcetera::{BaseStrategy, base_strategy};

/// The files that exist, for this user and in the working directory, each with its client's name.
pub(crate) fn find() -> anyhow::Result<Vec<(&'static str, PathBuf)>> {
    let system = base_strategy::choose_native_strategy()?;
    let home = system.home_dir();
    // `%APPDATA%`, `~/Library/Application Support` or `~/.config`.
    let applications = if cfg!(target_os = "macos") { system.data_dir() } else { system.config_dir() };
    let set = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);

    let claude_code = [set("CLAUDE_CONFIG_DIR").unwrap_or(home.into()).join(".claude.json"), ".mcp.json".into()];

    // The packaged application for Windows has a private copy of `%APPDATA%`.
    let packages = set("LOCALAPPDATA").map(|local| children(&local.join("Packages"))).unwrap_or_default();
    let roaming = packages.iter().map(|package| package.join("LocalCache/Roaming")).chain([applications.clone()]);
    let claude_desktop = roaming.map(|folder| folder.join("Claude/claude_desktop_config.json"));

    let cursor = [home.join(".cursor/mcp.json"), ".cursor/mcp.json".into()];

    let users = ["Code", "Code - Insiders"].map(|edition| applications.join(edition).join("User"));
    let profiles = users.iter().flat_map(|user| children(&user.join("profiles")));
    let vs_code = users.iter().cloned().chain(profiles).chain([".vscode".into()]).map(|folder| folder.join("mcp.json"));

    let codex = [set("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"), ".codex/config.toml".into()];

    let gemini = [set("GEMINI_CLI_HOME").unwrap_or(home.into()), PathBuf::new()];
    let gemini = gemini.map(|folder| folder.join(".gemini/settings.json"));

    // opencode uses `~/.config` on every system.
    let global = set("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode");
    let folders = [global.clone(), PathBuf::new(), ".opencode".into()];
    let opencode = folders.iter().flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
    let opencode = opencode.chain([global.join("config.json")]).chain(set("OPENCODE_CONFIG"));

    let clients: [(_, Vec<_>); 7] = [
        ("Claude Code", claude_code.into()),
        ("Claude Desktop", claude_desktop.collect()),
        ("Cursor", cursor.into()),
        ("VS Code", vs_code.collect()),
        ("Codex", codex.into()),
        ("Gemini CLI", gemini.into()),
        ("opencode", opencode.collect()),
    ];
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for (client, files) in clients {
        for file in files {
            // The working directory may be the home, and one file may be linked from several places.
            if fs::canonicalize(&file).is_ok_and(|real| seen.insert(real)) {
                found.push((client, path::absolute(file)?));
            }
        }
    }
    Ok(found)
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    children.sort();
    children
}
