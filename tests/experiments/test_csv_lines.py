import numpy as np
import pytest

from bearsword.experiments.results.csv_lines import _join, numbered_lines


@pytest.mark.parametrize("seed", range(20))
def test_lines_are_those_that_python_would_write(seed):
    rng = np.random.default_rng(seed)
    rows, first, prefix = int(rng.choice([0, 1, 2, 64, 700])), int(rng.choice([0, 95, 10**18])), "é" * seed
    columns = [
        rng.standard_normal(rows) * 1e-200,
        rng.choice([np.nan, np.inf, 0.1, 0.0], (rows, 3)).astype(np.float32)[:, 1],
        rng.integers(-5, 5, rows, np.int16),
        rng.integers(-(2**62), 2**62, rows),
        rng.random(rows) < 0.5,
        rng.choice(np.array(["", "moved", "x" * 15, "y" * 16, "ü" * 40], object), rows),
    ]
    cells = ([str(cell) if cell == cell else "" for cell in row] for row in zip(*columns, strict=True))
    expected = "".join(f"{prefix},{number},{','.join(row)}\r\n" for number, row in enumerate(cells, first))
    assert bytes(numbered_lines(prefix, first, columns)).decode() == expected


def test_the_kernel_never_writes_past_its_buffer():
    pool, starts, cells = np.frombuffer(b"abc,", np.uint8), np.array([0, 4]), np.zeros((1, 1), np.uint32)
    assert _join(np.empty(6, np.uint8), pool, starts, 10, cells) == 6
    with pytest.raises(IndexError):
        _join(np.empty(5, np.uint8), pool, starts, 10, cells)
