"""The official Python client. It takes its calls from standard input, one a line, and prints the results.

Usage: client.py (URL | COMMAND ARGS...). The first line printed is the list of tools.
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from pydantic import BaseModel


def show(result: BaseModel) -> None:
    print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)


async def main(command: str, *args: str) -> None:
    server = command if command.startswith("http://") else StdioServerParameters(command=command, args=list(args))
    async with Client(server) as client:
        show(await client.list_tools())
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            show(await client.call_tool(call["name"], call["arguments"]))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
