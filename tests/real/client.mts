// An official TypeScript client that takes its calls from standard input, one a line, and prints the results.
// Usage: client.mjs 1|2 (URL | COMMAND ARGS…). The first line printed is the list of tools.

import { createInterface } from "node:readline";

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [major, command, ...args]: string[] = process.argv.slice(2);
const about = { name: "test", version: "1" };
const url: URL | undefined = command.startsWith("http://") ? new URL(command) : undefined;

async function connect(): Promise<Client1 | v2.Client> {
  if (major === "1") {
    const client = new Client1(about);
    await client.connect(url ? new Http1(url) : new Stdio1({ command, args }));
    return client;
  }
  const client = new v2.Client(about, { versionNegotiation: { mode: "auto" } });
  await client.connect(url ? new v2.StreamableHTTPClientTransport(url) : new Stdio2({ command, args }));
  return client;
}

const client = await connect();
console.log(JSON.stringify(await client.listTools()));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
