import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest
import typer
from typer.testing import CliRunner

from bearsword.cli.data import data
from bearsword.support.errors import UserError
from bearsword.support.yamlfile import dump_yaml, load_yaml
from bearsword.tasks.conversation.data import load
from bearsword.tasks.conversation.data import public as catalogue
from bearsword.tasks.conversation.data.public import public_set
from tests.tasks.conversation.test_users_data import write_realmem

FILES = {
    f"{topic}.json": json.dumps(
        [{"preference": topic, "question": topic, "classification_task_options": [1, 2]}]
    ).encode()
    for topic in ("tea", "hats and caps")
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(name := unquote(self.path[1:]))
        self.send_response(200 if name in self.server.files else 404)
        self.end_headers()
        self.wfile.write(self.server.files.get(name, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.url = dict(FILES), [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def toy(server, tmp_path, monkeypatch):
    """A catalogue whose one set is on the server. Gives the folder that it goes to."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    entry = {"credit": "By Ann", "licence": "Toy 1.0", "address": server.url, "files": checksums}
    monkeypatch.setattr(catalogue, "CATALOGUE", tmp_path / "catalogue.yaml")
    catalogue.CATALOGUE.write_text(dump_yaml({"toy": entry}))
    return tmp_path / "data" / "toy"


def run(*arguments):
    app = typer.Typer()
    app.command()(data)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def advised_path(output):
    return load_yaml(output.partition("these keys:")[2], "advice").data["data"]


def test_a_download_shows_its_licence_and_is_made_once(server, toy):
    output = run("Toy")
    assert "By Ann\nLicence: Toy 1.0" in output and advised_path(output) == str(toy.resolve())
    assert {path.name: path.read_bytes() for path in toy.iterdir()} == FILES
    (toy / "tea.json").unlink()
    assert run("toy") == output
    assert server.asked == [*FILES, "tea.json"]


@pytest.mark.parametrize(("served", "cause"), [({"hats and caps.json": b"[]"}, "checksum"), ({}, "404")])
def test_a_bad_download_saves_nothing(server, toy, served, cause):
    server.files = {"tea.json": FILES["tea.json"], **served}
    with pytest.raises(UserError, match=cause):
        run("toy")
    assert not toy.exists()


@pytest.mark.parametrize(("name", "cause"), [("hats and caps.json", "Will not write"), ("my.json", "holds my.json")])
def test_a_users_file_is_never_overwritten_or_mixed_in(server, toy, name, cause):
    toy.mkdir(parents=True)
    (toy / name).write_text("mine")
    with pytest.raises(UserError, match=cause):
        run("toy")
    assert [path.read_text() for path in toy.iterdir()] == ["mine"] and server.asked == []


def test_realmem_is_fetched_by_its_published_checksums(server, tmp_path, monkeypatch):
    published = public_set("realmem")
    server.files = dict.fromkeys(published.files, b"{}")
    with pytest.raises(UserError, match="checksum"):
        run("realmem", "--mirror", server.url)
    server.files = {path.name: path.read_bytes() for path in write_realmem(tmp_path / "ours").iterdir()}
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in server.files.items()}
    monkeypatch.setattr(catalogue, "CATALOGUE", tmp_path / "catalogue.yaml")
    catalogue.CATALOGUE.write_text(dump_yaml({"realmem": published.model_dump() | {"files": checksums}}))
    output = run("realmem", "--mirror", server.url)
    assert "Apache 2.0" in output and "of 2 users" in output and "base: realmem" in output
    assert load(advised_path(output)).digest == load(tmp_path / "ours").digest


def test_realmems_checksums_are_those_of_the_originals(public):
    listed = map(str.split, (public / "realmem" / "ORIGINAL.sha256").read_text().splitlines())
    assert public_set("realmem").files == {name: checksum for checksum, name in listed}


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'locomo'"):
        public_set("lokomo")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "place"), [("locomo", "locomo/locomo10.json"), ("prefeval", "prefeval")])
def test_the_real_files_pass_their_checksums(server, public, name, place):
    server.files = {path.name: path.read_bytes() for path in (public / name).rglob("*.json")}
    output = run(name, "--mirror", server.url + "/", "--out", "my sets: #1")
    assert "CC BY-NC 4.0" in output
    assert load(advised_path(output)).digest == load(public / place).digest
