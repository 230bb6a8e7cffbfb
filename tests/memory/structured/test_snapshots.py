from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.pictures import check_stored, picture_of
from bearsword.memory.structured.snapshots import Snapshots
from bearsword.memory.structured.tables import PICTURES
from bearsword.tools import ToolError

RED = np.full((4, 6, 3), (255, 0, 0), np.uint8)


def saved(image, kind, **how):
    file = BytesIO()
    image.save(file, kind, **how)
    return file.getvalue()


def opened(picture):
    check_stored(*picture)
    return Image.open(BytesIO(picture.data))


def test_a_snapshot_is_found_by_its_text_and_keeps_its_pixels_in_its_namespace(tmp_path):
    store = NoteStore(tmp_path / "notes.db", namespace="ann")
    Snapshots(store).new("The door", "It is red.", RED)
    found = Searcher(store).words("red")[0].note
    assert (np.asarray(opened(Snapshots(store).pictures(found.id)[1])) == RED).all()
    other = NoteStore(tmp_path / "notes.db", namespace="bob")
    assert Snapshots(other).pictures(other.new("Mine", found.text).id) == {}


def test_a_read_shows_the_last_pictures_that_the_text_marks():
    store = NoteStore()
    snapshots, note = Snapshots(store), store.new("Days", "")
    for day in range(6):
        note = snapshots.append(note.id, f"Day {day}", RED)
    assert [one["label"][-2] for one in snapshots.illustrated(note).pictures] == ["3", "4", "5", "6"]
    assert list(snapshots.pictures(store.update(note.id, "Only [picture 2] and [picture 9]").id)) == [2]


def test_a_photograph_is_upright_and_small_and_tells_nothing_of_its_camera():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Ann's phone"})
    picture = picture_of(saved(Image.new("RGB", (2048, 1024)), "JPEG", exif=exif, comment="Ann's home"))
    assert (picture.media_type, opened(picture).size) == ("image/jpeg", (512, 1024)) and b"Ann" not in picture.data


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.new("RGBA", (2, 2), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("CMYK", (2, 2), (0, 255, 255, 0)), "TIFF", (255, 0, 0)),
        (Image.new("RGB", (2, 2), "blue"), "GIF", (0, 0, 255)),
        (Image.fromarray(np.array([[20_000, 40_000]], np.uint16)), "PNG", (127, 127, 127)),
    ],
)
def test_a_file_of_any_colour_mode_looks_as_it_did(image, kind, colour, tmp_path):
    (tmp_path / "絵").write_bytes(saved(image, kind))
    assert opened(picture_of(tmp_path / "絵")).getpixel((0, 0)) == colour


@pytest.mark.parametrize(
    ("source", "text", "cause"),
    [
        (b"words", "", "none of PNG"),
        (saved(Image.effect_noise((64, 64), 50), "PNG")[:500], "", "truncated"),
        ("missing.png", "", "missing.png: No such file"),
        (RED / 255, "", "uint8"),
        (RED[:0], "", "Cannot use the picture"),
        (None, "", "not NoneType"),
        (Image.new("1", (8001, 8000)), "", "64,008,000 pixels"),
        (RED, "x" * 20_000, "20,000 characters at most"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_refused_snapshot_leaves_nothing(source, text, cause):
    store = NoteStore()
    snapshots, note = Snapshots(store), store.new("Old", "Text")
    for attempt in (lambda: snapshots.new("New", text, source), lambda: snapshots.append(note.id, text, source)):
        with pytest.raises(ToolError, match=cause):
            attempt()
    assert list(store) == [note] and store.rows(PICTURES) == []


def test_a_stored_picture_must_be_what_it_says():
    for media_type, data in (("image/jpeg", picture_of(RED).data), ("text/html", b"<p>"), ("image/png", b"")):
        with pytest.raises(ToolError):
            check_stored(media_type, data)
