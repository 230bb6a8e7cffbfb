"""A chat loop that remembers each user from one run to the next.

    python examples/chat_loop.py MODEL USER

It calls the server in OPENAI_BASE_URL, and keeps notes.db and memory.db in the folder where you run it. Type + or - to
reward the last reply.
"""

import sys
from uuid import uuid4

from openai import OpenAI

from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile

model, user = sys.argv[1:]
who, client = {"user": user, "conversation": uuid4()}, OpenAI()
history = [{"role": "system", "content": "Answer in one short sentence."}]

with ScheduledMemory(NoteFile("notes.db"), "memory.db") as memory:
    for line in filter(None, map(str.strip, sys.stdin)):
        if line in ("+", "-"):
            memory.reward(memory.latest(**who), float(line == "+"))
            continue
        history.append({"role": "user", "content": line})
        turn = memory.turn(history, **who)
        reply = client.chat.completions.create(model=model, messages=turn.messages, max_tokens=100).choices[0].message
        history.append(reply)
        memory.replied(turn.id, reply.content or "")
        print(reply.content)
    memory.end(**who)
