"""An async agent of the OpenAI Agents SDK that remembers each user.

    python examples/openai_agent.py MODEL USER

It calls the server in OPENAI_BASE_URL, and keeps notes.db and memory.db in the folder where you run it. Type + or - to
reward the last reply.
"""

import asyncio
import sys
from uuid import uuid4

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, SQLiteSession, set_tracing_disabled
from openai import AsyncOpenAI

from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.openai_agents import MemoryFilter
from bearsword.integrations.stores import NoteFile


async def main(model, user):
    agent = Agent("Assistant", model=OpenAIChatCompletionsModel(model, AsyncOpenAI()))
    who, session = {"user": user, "conversation": uuid4()}, SQLiteSession("chat")
    async with ScheduledMemory(NoteFile("notes.db"), "memory.db") as memory:
        for line in filter(None, map(str.strip, sys.stdin)):
            if line in ("+", "-"):
                memory.reward(memory.latest(**who), float(line == "+"))
                continue
            recall = MemoryFilter(memory, **who)
            config = RunConfig(call_model_input_filter=recall)
            print((await Runner.run(agent, line, session=session, hooks=recall, run_config=config)).final_output)
        memory.end(**who)


set_tracing_disabled(True)
asyncio.run(main(*sys.argv[1:]))
