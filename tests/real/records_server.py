"""A stdio server with one tool, which lists 3,000 records. Usage: records_server.py SERVER TOOL.

It uses no SDK, and so starts at once: LangChain starts it anew for each call.
"""

import json
import sys


def main(server: str, tool: str) -> None:
    records = [{"id": number, "title": f"{tool} {number} of {server}"} for number in range(3_000)]
    results = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": server, "version": "1"},
        },
        "tools/list": {"tools": [{"name": tool, "description": "Lists all.", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": json.dumps(records)}]},
    }
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            reply: dict[str, object] = {"error": {"code": -32601, "message": "Method not found"}}
            if message["method"] in results:
                reply = {"result": results[message["method"]]}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
