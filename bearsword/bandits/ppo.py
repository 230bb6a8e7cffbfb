"""A scheduler that `bearsword train` trained with PPO: two tanh layers and a softmax. It learns no further."""

import math

import numpy as np

from bearsword.bandits.kind import MAX_ARMS, MAX_CONTEXT, PER_ARM, Kind, draw_arm, learner_record, softmax
from bearsword.support.kernels import Array, Record, inline

WIDTH = 64
_LAYER = (np.float32, (WIDTH,))

# Row 0 of each matrix is the layer's bias, and row i + 1 the weights from its input i.
_NETWORK = {
    "first": (np.float32, (MAX_CONTEXT + 1, WIDTH)),
    "second": (np.float32, (WIDTH + 1, WIDTH)),
    "last": (np.float32, (WIDTH + 1, MAX_ARMS)),
}
LAYERS = (*_NETWORK,)


@inline
def _weigh(matrix: Array, inputs: Array, outputs: Array, count: int) -> None:
    for column in range(count):
        outputs[column] = matrix[0, column]
    for row in range(len(inputs)):
        weights, value = matrix[row + 1], inputs[row]
        for column in range(count):
            outputs[column] += weights[column] * value


@inline
def _hidden_layer(matrix: Array, inputs: Array, outputs: Array) -> None:
    _weigh(matrix, inputs, outputs, WIDTH)
    for column in range(WIDTH):
        outputs[column] = 1.0 - 2.0 / (math.exp(np.float32(2.0) * outputs[column]) + 1.0)  # tanh, but quicker


@inline
def select(learner: Record, context: Array) -> int:
    _hidden_layer(learner.first, context, learner.lower)
    _hidden_layer(learner.second, learner.lower, learner.upper)
    _weigh(learner.last, learner.upper, learner.probabilities, learner.arms)
    softmax(learner.probabilities, learner.arms)
    return draw_arm(learner, learner.probabilities)


KIND = Kind.simple(
    learner_record(lower=_LAYER, upper=_LAYER, probabilities=PER_ARM, **_NETWORK),
    select,
    learned=LAYERS,
    contextual=True,
)
