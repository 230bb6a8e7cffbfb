"""A learner that asks a model which candidates the turn needs. A sweep neither counts nor limits these calls."""

import re

from openai import OpenAI


class LLMGate:
    def __init__(self, arms, seed, model="gpt-4o-mini"):
        self.model, self.client = model, OpenAI()

    def decide(self, turn):
        return 10, []  # Search, and append the message.

    def pick(self, record, candidates, text):
        notes = "\n".join(f"{one.rank}. {one.text}" for one in candidates)
        prompt = f"Notes:\n{notes}\n\nMessage: {text}\n\nWhich notes does a reply need? Give only their numbers."
        reply = self.client.chat.completions.create(model=self.model, messages=[{"role": "user", "content": prompt}])
        named = re.findall(r"\d+", reply.choices[0].message.content or "")
        return [one for one in candidates if str(one.rank) in named]

    def learn(self, record, outcome):
        pass
