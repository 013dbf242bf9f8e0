"""Runs one agent framework with its default settings, and prints its final answer.

Usage: frameworks.py FRAMEWORK MODEL_URL SERVERS, where SERVERS is a JSON list of commands for stdio servers.
"""

import asyncio
import json
import sys
from contextlib import AsyncExitStack

PROMPT = "Go."


async def openai_agents(url: str, commands: list[list[str]]) -> object:
    from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
    from agents.mcp import MCPServer, MCPServerStdio
    from openai import AsyncOpenAI

    set_tracing_disabled(True)
    model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=url, api_key="none"))
    async with AsyncExitStack() as stack:
        servers: list[MCPServer] = []
        for command, *args in commands:
            server = MCPServerStdio({"command": command, "args": args}, client_session_timeout_seconds=None)
            servers.append(await stack.enter_async_context(server))
        return (await Runner.run(Agent(name="agent", model=model, mcp_servers=servers), PROMPT)).final_output


async def pydantic_ai(url: str, commands: list[list[str]]) -> object:
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=url, api_key="none"))
    transports = [StdioTransport(command, args, keep_alive=False) for command, *args in commands]
    toolsets = [MCPToolset[object](transport, init_timeout=600) for transport in transports]
    return (await Agent(model, toolsets=toolsets).run(PROMPT)).output


async def langchain(url: str, commands: list[list[str]]) -> object:
    from langchain.agents import create_agent
    from langchain_mcp_adapters.client import MultiServerMCPClient
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    servers = MultiServerMCPClient(
        {args[-1]: {"transport": "stdio", "command": command, "args": args} for command, *args in commands}
    )
    model = ChatOpenAI(model="scripted", base_url=url, api_key=SecretStr("none"))
    agent = create_agent(model, await servers.get_tools())
    return (await agent.ainvoke({"messages": [{"role": "user", "content": PROMPT}]}))["messages"][-1].content


if __name__ == "__main__":
    frameworks = {"openai-agents": openai_agents, "pydantic-ai": pydantic_ai, "langchain": langchain}
    print(asyncio.run(frameworks[sys.argv[1]](sys.argv[2], json.loads(sys.argv[3]))))
