"""A LangChain agent that remembers each user, and compacts a long conversation. It needs langchain-openai too.

    python examples/langchain_agent.py MODEL USER

It calls the server in OPENAI_BASE_URL, and keeps notes.db and memory.db in the folder where you run it. Type + or - to
reward the last reply.
"""

import sys
from uuid import uuid4

import langsmith
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from bearsword.integrations.langchain import MemoryMiddleware
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile

langsmith.configure(enabled=False)
name, user = sys.argv[1:]
model, thread, turn_id = ChatOpenAI(model=name), str(uuid4()), None

with ScheduledMemory(NoteFile("notes.db"), "memory.db") as memory:
    middleware = [SummarizationMiddleware(model, trigger=("messages", 40)), MemoryMiddleware(memory)]
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    for line in filter(None, map(str.strip, sys.stdin)):
        if line in ("+", "-"):
            memory.reward(turn_id, float(line == "+"))
            continue
        result = agent.invoke({"messages": line}, {"configurable": {"user_id": user, "thread_id": thread}})
        turn_id = result["messages"][-1].response_metadata["turn_id"]
        print(result["messages"][-1].text)
    memory.end(user=user, conversation=thread)
