"""What the proxy's config says under `callback_settings: bearsword:`."""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile
from bearsword.memory.search import By
from bearsword.scheduling.live.scheduler import Scheduler
from bearsword.support.errors import UserError, suggest

T = TypeVar("T", bound=BaseModel)
Users = Literal["named", "owners"]


class Options(BaseModel):
    """Those of the callback, whatever its memory."""

    model_config = ConfigDict(extra="forbid")

    users: Users = "named"
    models: list[str] | None = None
    rewards: bool = False
    wait: float = Field(10.0, gt=0, le=3600)


class Settings(Options):
    notes: str = Field(min_length=1)
    scheduler: str = Field(min_length=1)
    search: By = "words"
    schedule: dict[str, Any] = {}

    def memory(self) -> ScheduledMemory:
        store = NoteFile(self.notes, self.search)
        return ScheduledMemory(store, Scheduler(self.scheduler, **{"one_search": True, **self.schedule}))


def checked(kind: type[T], given: object, where: str) -> T:
    """An error quotes no value, as a URL may hold a password."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        faults = error.errors()
    fault = next((one for one in faults if one["type"] == "extra_forbidden"), faults[0])  # It explains a missing key.
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        raise UserError(f"{where} has no setting {key!r}. {suggest(key, list(kind.model_fields))}")
    raise UserError(f"{where}: {key or 'its settings'}: {fault['msg']}.")
