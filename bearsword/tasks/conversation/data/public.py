"""Downloads the public data sets, whose licences keep them out of the package."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pooch

from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError, suggest
from bearsword.support.files import FileKind, is_ours, replacing, require_ours
from bearsword.support.yamlfile import read_yaml
from bearsword.tasks.conversation.data.prefeval import TOPIC_FILES

CATALOGUE = Path(__file__).with_suffix(".yaml")


class PublicSet(CheckedKeys):
    credit: str
    licence: str
    address: str
    files: dict[str, str]
    """The SHA-256 of each."""

    def download(self, folder: Path, mirror: str | None = None) -> Path:
        """Fetch the files that `folder` lacks, and give the path to load. Saves nothing unless all arrive whole."""
        kinds = {name: _exact_copy(name, checksum) for name, checksum in self.files.items()}
        missing = [name for name, kind in kinds.items() if not is_ours(folder / name, kind)]
        for name in missing:
            require_ours(folder / name, kinds[name])
        is_folder = len(self.files) > 1
        if is_folder and (strays := sorted({path.name for path in folder.glob(TOPIC_FILES)} - set(self.files))):
            raise UserError(f"{folder} holds {strays[0]}, which would be read as part of the set. Name another folder.")
        address = (mirror or self.address).rstrip("/")
        contents = {name: _fetched(f"{address}/{quote(name)}", self.files[name]) for name in missing}
        for name, content in contents.items():
            with replacing(folder / name, kinds[name]) as file:
                file.buffer.write(content)
        return folder if is_folder else folder / next(iter(self.files))


def public_set(name: str) -> PublicSet:
    catalogue = read_yaml(CATALOGUE).data
    if name.casefold() not in catalogue:
        raise UserError(f"There is no public data set called {name!r}. {suggest(name, catalogue)}")
    return PublicSet.model_validate(catalogue[name.casefold()])


def _exact_copy(name: str, checksum: str) -> FileKind:
    return FileKind(f"the published {name}", lambda path: pooch.file_hash(str(path)) == checksum)


def _fetched(url: str, checksum: str) -> bytes:
    pooch.get_logger().setLevel("WARNING")  # It would name the scratch folder as the place of the download.
    # pooch overwrites a file whose checksum differs, so it never sees the user's folder.
    with TemporaryDirectory() as scratch:
        try:
            path = pooch.retrieve(url, checksum, fname="download", path=scratch, downloader=pooch.HTTPDownloader())
        except OSError as error:
            raise UserError(f"Cannot download {url}: {error}") from None
        except ValueError:
            raise UserError(f"{url} does not have the published SHA-256 checksum, so nothing was saved.") from None
        return Path(path).read_bytes()
