"""The seeds of training and of its evaluation. They lie above those of sweeps and of references, and never meet."""

from bearsword.support.errors import UserError

_SEEDS = 2**32
_ENVS_A_SEED = 2**20  # Environments that one seed may ask for.
_TRAINING = 2**53
_EVALUATION = 2**54


def training_seed(seed: int) -> int:
    """The first of the environment seeds that training with `seed` may use."""
    return _TRAINING + _offset(seed)


def evaluation_seed(seed: int) -> int:
    return _EVALUATION + _offset(seed)


def _offset(seed: int) -> int:
    if not 0 <= seed < _SEEDS:
        raise UserError(f"The seed is a whole number from 0 to {_SEEDS - 1}, not {seed}.")
    return seed * _ENVS_A_SEED
