"""The keys of `task: text`."""

from pydantic import Field, JsonValue

from bearsword.scheduling.prices import Prices

MAX_CONTEXT = 100_000


class TextSettings(Prices):
    env: str = Field(min_length=1)
    """`module:Id-v0`, `module:factory`, or an id that is already registered."""
    env_args: dict[str, JsonValue] = Field(default_factory=dict)
    """The keyword arguments that it is made with."""
    instructions: str = ""
    """What the player is told of its task, before any `info["instructions"]`."""
    context: int = Field(8, ge=1, le=MAX_CONTEXT)
    """The earlier turns that a prompt holds, beside the current observation."""
    episode_turns: int | None = Field(None, ge=1)
    """Where an episode is cut off, if the environment has not ended it."""
    keep_notes: bool = False
    """Whether notes last across episodes: for the run, or for one seed's `visits` where those are given."""
    visits: int | None = Field(None, ge=1)
    """How many episodes in a row begin from the same seed."""
    timeout: float = Field(30, gt=0, le=86_400)
    """The seconds that one call of the environment or of a policy may take."""
