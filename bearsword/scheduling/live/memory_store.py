"""A store that lasts as long as its process. It stays small by forgetting what is oldest."""

import secrets
from collections import OrderedDict
from collections.abc import Callable, Sequence

from bearsword.scheduling.live.records import WAITING, ConversationState, Entry, Span
from bearsword.scheduling.live.store import NumberedInOrder

MAX_CONVERSATIONS = 20_000
MAX_DECISIONS = 50_000
MAX_NOTES = 50_000


class MemoryStore(NumberedInOrder):
    """`give_up` settles a decision that is about to be forgotten while it still waits."""

    def __init__(self, give_up: Callable[[Entry], None]) -> None:
        self.token, self._give_up = secrets.token_hex(4), give_up
        self._conversations: OrderedDict[str, ConversationState] = OrderedDict()
        self._entries: dict[int, Entry] = {}
        self._writers: OrderedDict[str | tuple[int, str], int] = OrderedDict()
        self._started = self._decided = self._settled = self._pruned = 0

    def key_of(self, name: str) -> str:
        return name

    def conversation(self, key: str) -> ConversationState | None:
        return self._conversations.get(key)

    def add_conversation(self, conversation: ConversationState) -> None:
        conversation.number = self._started = self._started + 1
        conversation.first = self._decided + 1
        self._conversations[conversation.key] = conversation
        if len(self._conversations) > MAX_CONVERSATIONS:
            self._conversations.popitem(last=False)

    def put_conversation(self, conversation: ConversationState) -> None:
        self._conversations.move_to_end(conversation.key)

    def entry(self, number: int) -> Entry | None:
        return self._entries.get(number)

    def entries(self, numbers: Sequence[int]) -> list[Entry | None]:
        return list(map(self._entries.get, numbers))

    def teaching(self, conversation: ConversationState) -> list[Entry]:
        entries, number = [], conversation.latest
        while entry := self._entries.get(number):
            entries += [entry] * entry.teaches
            number = entry.previous
        return entries[::-1]

    def add_entry(self, entry: Entry) -> None:
        entry.number = self._decided = self._decided + 1
        self._entries[entry.number] = entry
        if entry.number - MAX_DECISIONS > self._pruned:
            self._pruned += 1
            if (oldest := self._entries.pop(self._pruned)).status == WAITING:
                self._give_up(oldest)

    def put_entry(self, entry: Entry) -> None:
        pass

    def decisions(self) -> int:
        return self._decided

    def settled(self) -> int:
        return max(self._settled, self._pruned)

    def put_settled(self, number: int) -> None:
        self._settled = number

    def put_notes(self, notes: Sequence[str], writer: Entry) -> None:
        for note in notes:
            for key in (note, (writer.conversation, note)):
                self._writers[key] = writer.number
                self._writers.move_to_end(key)
        while len(self._writers) > 2 * MAX_NOTES:
            self._writers.popitem(last=False)

    def writers_of(self, notes: Sequence[str], conversation: int) -> list[int]:
        return [self._writers.get((conversation, note)) or self._writers.get(note, 0) for note in notes]

    def prune_entries(self, spared: Span, limit: int) -> int:
        first = self._pruned
        last = min(self._settled, first + limit)
        while self._pruned < last and not spared.holds(self._entries[self._pruned + 1].time):
            self._pruned += 1
            del self._entries[self._pruned]
        return self._pruned - first

    def prune_conversations(self, spared: Span, idle: bool, after: int, limit: int) -> None:
        for key, one in list(self._conversations.items()):
            if one.latest <= self._pruned and not spared.holds(one.last) and (idle or one.ended):
                del self._conversations[key]
