"""The mock model. It keeps no state: a reply depends on the request, its number and the seed alone."""

from random import Random

from pydantic_core import to_json

from bearsword.agents.llm.messages import Message, Reply, Request, pictures_in, rough_tokens, tool_call
from bearsword.agents.llm.providers.images import TOKENS_A_PICTURE
from bearsword.agents.mock.fillers import GENERAL, Arguments, Skill, from_schema, gist
from bearsword.agents.mock.prompt import ParsedPrompt

TOKENS_A_TOOL = 60
LONGEST_REPLY_TOKENS = 2000


class MockModel:
    def __init__(self, seed: int, skill: Skill = GENERAL) -> None:
        self._seed = seed
        self.learn(skill)

    def learn(self, skill: Skill) -> None:
        """Take on a task's skill, on top of the general one."""
        habits = list(dict.fromkeys([*GENERAL.habits, *skill.habits]))
        self._skill = Skill({**GENERAL.fillers, **skill.fillers}, habits, skill.prose, skill.before_prose)

    def __call__(self, request: Request, number: int) -> Reply:
        prompt = ParsedPrompt(request)
        message = self._answer(prompt, Random(self._seed << 40 | number), number)
        return Reply(message, _tokens(prompt), rough_tokens(message))

    def most(self, request: Request) -> Reply:
        return Reply(None, _tokens(ParsedPrompt(request)), LONGEST_REPLY_TOKENS)

    def _answer(self, prompt: ParsedPrompt, rng: Random, number: int) -> Message:
        schema, skill = prompt.request.schema, self._skill
        if not prompt.ends_with:
            if prompt.request.tools and (call := skill.before_prose(prompt, rng)):
                return _calling(number, *call)
            return {"role": "assistant", "content": skill.prose(prompt, rng) or prompt.section("leaving")[-500:]}
        if schema is not None:
            filler = skill.fillers.get(prompt.ends_with[0]) if len(prompt.ends_with) == 1 else None
            arguments = (filler and filler(prompt, rng)) or from_schema(schema, gist(prompt))
            return {"role": "assistant", "content": to_json(arguments).decode()}
        return _calling(number, *_call(skill, prompt, rng))


def _calling(number: int, name: str, arguments: Arguments) -> Message:
    return {"role": "assistant", "content": None, "tool_calls": [tool_call(f"call_{number}", name, arguments)]}


def _tokens(prompt: ParsedPrompt) -> int:
    pictures = TOKENS_A_PICTURE * len(pictures_in(prompt.request.messages))
    return sum(map(len, prompt.whole_texts)) // 3 + TOKENS_A_TOOL * len(prompt.request.tools) + pictures


def _call(skill: Skill, prompt: ParsedPrompt, rng: Random) -> tuple[str, Arguments]:
    for habit in () if prompt.request.insist else skill.habits:
        if call := habit(prompt, rng):
            return call
    for name in prompt.ends_with:
        arguments = (
            skill.fillers[name](prompt, rng) if name in skill.fillers else from_schema(prompt.tools[name], gist(prompt))
        )
        if arguments is not None:
            return name, arguments
    name = prompt.ends_with[-1]
    return name, from_schema(prompt.tools[name], gist(prompt))
