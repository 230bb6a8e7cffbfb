"""The tokens that a prompt is billed for. A provider discounts the part that begins as the last prompt did."""

import numpy as np

from bearsword.support.kernels import Record, inline, record
from bearsword.tasks.conversation.corpus import Corpus
from bearsword.tasks.conversation.timeline import Timeline, is_question, oldest_in_context

PROMPT_CACHE = record(
    discount=np.float64,
    charges_context=np.bool_,
    # The rest are of this conversation's last prompt.
    listed=np.int64,  # The tokens of its notes, if it had them all.
    oldest=np.int64,
    arrived=np.int64,
)


@inline
def empty_cache(cache: Record) -> None:
    """A conversation comes long after the last, whose prompts have left the cache."""
    cache.listed = cache.oldest = cache.arrived = 0


@inline
def billed_tokens(cache: Record, notes: int, has_all: bool, corpus: Corpus, timeline: Timeline, context: int) -> int:
    """`notes` is the tokens of the prompt's notes. A search's differ from turn to turn, and so are never cached."""
    tokens, cached = notes, min(cache.listed, notes) * has_all
    cache.listed = notes * has_all
    if cache.charges_context:
        clock, oldest = timeline.clock[0], oldest_in_context(timeline, context)
        first = corpus.talks[clock.talk].messages.start
        for message in range(oldest, clock.arrived - (not is_question(timeline, corpus))):
            size = corpus.items[first + message].tokens
            tokens += size
            cached += size * (oldest == cache.oldest and message < cache.arrived)
        cache.oldest, cache.arrived = oldest, clock.arrived
    return int(tokens - round(cache.discount * cached))
