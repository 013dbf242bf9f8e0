"""A server on the official Python SDK, over HTTPS on loopback. Usage: server.py CERTIFICATE KEY. It prints its port."""

import socket
import sys

import uvicorn
from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("tickets", log_level="ERROR")


class Ticket(BaseModel):
    number: int
    state: str


class Tickets(BaseModel):
    items: list[Ticket]


@server.tool()
def tickets(count: int) -> Tickets:
    """Lists tickets."""
    return Tickets(items=[Ticket(number=number, state="open" if number % 3 else "closed") for number in range(count)])


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app()
    config = uvicorn.Config(app, ssl_certfile=sys.argv[1], ssl_keyfile=sys.argv[2], log_level="error")
    uvicorn.Server(config).run([listener])
