"""The official MCP client, talking to `bearsword mcp`. Run it with: python examples/mcp_client.py NOTES.db"""

import asyncio
import sys

from mcp import Client, StdioServerParameters

CALLS = [
    ("memory_new", {"title": "Tove", "text": "Tove has her party on Friday."}),
    ("memory_triple_new", {"subject": "Tove", "predicate": "likes", "object": "pizza"}),
    ("memory_words_search", {"query": "party"}),
    ("memory_triple_search", {"query": "What should I bring for Tove?"}),
    ("workflow_load", {"name": "workflow:lesson", "variables": {"episode": "I brought soup. Tove wanted pizza."}}),
    ("workflow_step", {"tool": "setvar", "args": {"value": "Look up what a host likes before choosing a gift."}}),
    ("workflow_step", {"tool": "lesson_save", "args": {"title": "Gifts", "text": "Look up what the host likes."}}),
]


async def main(notes):
    server = StdioServerParameters(command=sys.executable, args=["-m", "bearsword", "mcp", "--notes", notes])
    async with Client(server) as client:
        for name, arguments in CALLS:
            result = await client.call_tool(name, arguments)
            print(f"> {name}\n{result.content[0].text}\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1]))
