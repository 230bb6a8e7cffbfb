"""`full-context`: every turn shows all of the user's notes. Its module is its own, as its compiled loop is."""

from dataclasses import replace

from bearsword.bandits.candidates import Offer
from bearsword.bandits.rivals import TOP_K, BatchSettings

KIND = replace(TOP_K, settings=BatchSettings, offer=Offer.ALL)
