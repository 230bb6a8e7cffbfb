"""`default`: one learner for every task. It sees only what a live host sees. docs/default.md has the equations."""

import numpy as np

from bearsword.bandits import thompson
from bearsword.bandits.default import experience, planner
from bearsword.bandits.default.hyperparameters import HYPERPARAMETERS
from bearsword.bandits.kind import Kind, learner_record
from bearsword.support.kernels import record

DECISION = record(**planner.DECISION_FIELDS)
_STATE = learner_record(
    DECISION,
    hyper=record(**{name: (np.float64, np.shape(value)) for name, value in HYPERPARAMETERS.items()}),
    scratch=record(**planner.SCRATCH),
    **planner.FIELDS,
)

KIND = Kind(
    _STATE,
    planner.decide,
    planner.learn,
    planner.finish,
    settings=thompson.ThompsonSettings,
    learned=(*planner.LEARNED,),
    contextual=True,
    watches=True,
    configure=planner.configure,
    hyperparameters=HYPERPARAMETERS,
    limits=planner.LIMITS,
    saved_as=planner.SAVED_AS,
    is_sound=planner.is_sound,
    data=experience.DIGEST,
)
