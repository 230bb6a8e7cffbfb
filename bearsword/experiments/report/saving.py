"""A figure as the bytes of each format. The same figure always gives the same bytes."""

import io
from typing import Any

from bearsword.experiments.report.outputs import MAKER
from bearsword.support.files import sealed

SAVING = {
    "savefig.dpi": 170,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": MAKER,
}
METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": MAKER},
    "pdf": {"Creator": MAKER, "Producer": MAKER, "CreationDate": None},
    "svg": {"Creator": MAKER, "Date": None},
}


def saved(figure: Any) -> dict[str, bytes]:
    files = {}
    for suffix, metadata in METADATA.items():
        file = io.BytesIO()
        figure.savefig(file, format=suffix, metadata=metadata)
        figure.set_layout_engine("none")  # Laying out is slow, and once serves every format.
        files[suffix] = sealed(file.getvalue().decode(), "<!-- {} -->").encode() if suffix == "svg" else file.getvalue()
    return files
