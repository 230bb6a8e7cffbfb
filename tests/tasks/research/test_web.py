"""Web search and fetching. Every request goes to a server on loopback that the test starts."""

import gzip
import json
import runpy
import shutil
import socket
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import IPv6Address, ip_network
from pathlib import Path
from threading import Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import read_header
from bearsword.experiments.research_runs import ResearchRun, Web
from bearsword.experiments.task_runs import Setup
from bearsword.support.errors import UserError
from bearsword.tasks.research.formats.parts import UnreadableError
from bearsword.tasks.research.web import fetching, gathering, pages
from bearsword.tasks.research.web.addresses import is_public
from tests.agents.llm.loopback import Call
from tests.tasks.research.command import bearsword_research
from tests.tasks.research.samples import pdf

MOCK = Setup(ModelSettings(model="mock"))
HTML = {"Content-Type": "text/html"}
SALMON = b"<h1>Food</h1><p>A bear can catch thirty salmon in a single day."


class Site(BaseHTTPRequestHandler):
    """`routes` gives each path's status, headers and body. A body may be an iterator of pieces."""

    def do_GET(self):
        self.server.seen.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"] or 0))))
        status, headers, body = self.server.routes.get(self.path.partition("?")[0], (404, {}, b""))
        with suppress(OSError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.routes, server.seen = {"/food": (200, HTML, SALMON)}, []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def sites(docs):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(serving())


@pytest.fixture
def site(sites):
    return sites()


@pytest.fixture
def engine(sites, monkeypatch):
    """Answers as SearXNG and Tavily do."""
    server = sites()

    def finds(*urls):
        results = [{"title": "A page", "url": url, "content": "About bears."} for url in urls]
        server.routes["/search"] = (200, {}, json.dumps({"results": results}).encode())

    server.finds = finds
    for provider in ("SEARXNG", "TAVILY"):
        monkeypatch.setenv(f"{provider}_API_BASE", server.url)
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-made-up-for-a-test")
    return server


def fetch(url):
    return Web(urls=[url]).fetch(url, is_named=True)


LOCAL = ["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"]
LOCAL += ["192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "168.63.129.16/32"]
LOCAL_6 = ["::/96", "fc00::/7", "fe80::/10", "fec0::/10", "ff00::/8", "2001::/32", "64:ff9b:1::/48"]


@given(st.sampled_from(LOCAL + LOCAL_6).flatmap(lambda block: st.ip_addresses(network=ip_network(block))))
def test_no_private_address_counts_as_public_however_it_is_written(address):
    forms = [address]
    if address.version == 4:
        forms += [f"::ffff:{address}", f"64:ff9b::{address}", IPv6Address(0x2002 << 112 | int(address) << 80)]
    assert not any(is_public(str(form)) for form in forms)


def test_public_addresses_count_as_public():
    assert all(map(is_public, ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


def test_a_private_server_gets_no_request_unless_it_was_named(site, sites):
    other = sites()
    site.routes |= {"/out": (302, {"Location": f"{other.url}/food"}, b""), "/in": (301, {"Location": "food"}, b"")}
    assert fetch(f"{site.url}/in").address == f"{site.url}/food"
    with pytest.raises(UnreadableError, match=f"--allow-host {other.host}"):
        fetch(f"{site.url}/out")
    with pytest.raises(UnreadableError, match="private"):  # Naming a page opens its server to no search result.
        Web(urls=[f"{other.url}/a"]).fetch(f"{other.url}/food", is_named=False)
    assert not other.seen
    assert Web(urls=[site.url], allowed_hosts=[other.host]).fetch(f"{site.url}/out", is_named=True).parts


def test_a_name_is_judged_by_its_address_and_looked_up_once(site, monkeypatch):
    asked, look_up = [], socket.getaddrinfo

    def on_loopback(host, port, *more, **options):
        asked.append(host)
        return look_up("127.0.0.1", site.server_port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", on_loopback)
    with pytest.raises(UnreadableError, match="private"):
        fetching.download("http://Wiki.test/food", ())
    assert not site.seen
    asked.clear()
    assert fetch("http://Wiki.test/food").parts
    assert (asked, site.seen[0][1]["Host"]) == (["wiki.test", "127.0.0.1"], "wiki.test")


def trickle():
    for _ in range(400):
        time.sleep(0.01)
        yield b"a"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((200, HTML, iter(lambda: b"a" * 65536, None)), "larger than the limit"),
        ((200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 2_000_000)), "larger than the limit"),
        ((200, HTML | {"Content-Length": "500"}, SALMON), "cannot be fetched"),
        ((200, HTML, trickle()), "slower than the limit"),
        ((200, {"Content-Type": "image/png"}, b"a"), "image/png"),
        ((200, {"Content-Type": "text/plain; charset=utf-8"}, "a".encode("utf-16-le")), "encoding"),
        ((200, HTML, b"<script>draw()</script>"), "without text"),
        ((500, HTML, SALMON), "status 500"),
        ((302, {"Location": "/bad"}, b""), "redirects more than"),
        ((302, {"Location": "file:notes.txt"}, b""), "not an http"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_that_cannot_be_used_says_why(site, monkeypatch, answer, reason):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1_000_000)
    monkeypatch.setattr(fetching, "MAX_SECONDS", 0.1 if "slower" in reason else 30)
    site.routes["/bad"] = answer
    with pytest.raises(UnreadableError, match=reason):
        fetch(f"{site.url}/bad")


def test_a_long_page_is_cut_between_words(site, monkeypatch):
    monkeypatch.setattr(pages, "MAX_CHARACTERS", 12)
    site.routes["/a"] = (200, {"Content-Type": "text/plain; charset=latin-1"}, "Café has 2500 bears".encode("latin-1"))
    assert fetch(f"{site.url}/a")[1:] == ([("line", "Café has")], True)


@pytest.mark.parametrize("agents", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_report_cites_the_web_which_sees_nothing_private_and_a_replay_needs_none(
    docs, server, site, sites, engine, monkeypatch, agents
):
    unnamed = sites()
    site.routes["/dens.pdf"] = (
        200,
        {"Content-Type": "application/pdf"},
        pdf("A", "A bear digs its den in the autumn."),
    )
    engine.finds(f"{unnamed.url}/food", f"{site.url}/food", f"{site.url}/dens.pdf", f"{site.url}/gone")
    server.script += [Call("search_documents", {"query": "bear"}), Call("memory_list_recent", {})]
    skipped, setup = {}, Setup(ModelSettings.of(**server.settings()))
    options = {"web": Web("tavily", allowed_hosts=[site.host]), "agents": agents, "skip": skipped.__setitem__}
    done = ResearchRun("bear", docs, setup, **options).run()

    report = done.report.read_text(encoding="utf-8")
    assert f'{site.url}/food, section "Food": "A bear can catch' in report and "bears.md, lines" in report
    assert f"{site.url}/dens.pdf, page 2: " in report and not done.shortfalls
    assert not unnamed.seen and "private" in skipped[f"{unnamed.url}/food"] and "404" in skipped[f"{site.url}/gone"]
    on_the_web = [seen for seen in server.seen if "search_web" in str(seen.request.tools)]
    assert on_the_web == server.seen[: len(on_the_web)] and not any("kilometres" in str(seen) for seen in on_the_web)
    assert (done.counts.calls, len(engine.seen)) == (len(server.seen) + 1, 1)
    assert not any(b"tvly-" in path.read_bytes() for path in done.report.parent.rglob("*.*") if path.is_file())

    monkeypatch.delenv("TAVILY_API_KEY")
    assert ResearchRun("bear", docs, setup, **options).run() == done
    assert (done.counts.calls, len(engine.seen), len(site.seen)) == (len(server.seen) + 1, 1, 3)


def test_searches_count_against_the_limit_on_cost_even_with_a_free_model(site, engine):
    engine.finds(f"{site.url}/food")
    for limits, price in (None, 3), (Limits(cost=0.007), None):
        with pytest.raises(LimitError, match="limit on cost"):
            ResearchRun("bear", None, Setup(MOCK.settings, limits=limits), web=Web("tavily", price=price)).run()
    assert not engine.seen
    assert ResearchRun("bear", None, MOCK, web=Web("tavily", allowed_hosts=[site.host])).run().counts.cost == 0.008


def test_a_model_that_never_stops_searching_is_stopped(docs, server, engine):
    engine.finds()
    server.script += [Call("search_web", {"query": "more"})] * (gathering.MAX_SEARCHES + 2)
    skipped, setup = {}, Setup(ModelSettings.of(**server.settings()))
    ResearchRun("bear", docs, setup, web=Web("searxng"), chapters=1, skip=skipped.__setitem__).run()
    assert len(engine.seen) == gathering.MAX_SEARCHES and "no page" in skipped["the web"]


def test_a_failed_search_or_named_page_is_tried_again_on_a_rerun(site, engine):
    command = ["bear", "--url", f"{site.url}/late", "--web", "tavily", "--quiet"]
    with pytest.raises(UserError, match="status 404"):
        bearsword_research(*command)
    site.routes["/late"] = site.routes["/food"]
    engine.routes["/search"] = (401, {}, b'{"error": "tvly-made-up-for-a-test is not a key"}')
    with pytest.raises(UserError, match="search with tavily failed") as raised:
        bearsword_research(*command)
    assert "tvly-" not in str(raised.value)
    engine.finds(f"{site.url}/food")
    assert f"--allow-host {site.host}): {site.url}/food" in bearsword_research(*command)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name the sources"),
        (["--web", "tavly"], "Did you mean 'tavily'"),
        (["--web", "serper"], "SERPER_API_KEY"),
        (["--web", "brave"], "--web-price"),
        (["--web", "brave", "--web-price", "nan"], "0 or more"),
        (["--url", "notes.txt"], "not an http"),
        (["--url", "http://ann:word@wiki.test/"], "password or a key"),
        (["--docs", "docs", "--allow-host", "wiki.test"], "--web"),
    ],
)
def test_a_mistake_is_found_before_any_request(docs, monkeypatch, options, message):
    monkeypatch.setattr(ResearchRun, "run", lambda *_: pytest.fail("It ran."))
    monkeypatch.setenv("BRAVE_API_KEY", "made-up")
    monkeypatch.delenv("SERPER_API_KEY", raising=False)
    with pytest.raises(UserError, match=message):
        bearsword_research("bear", *options)


def test_a_stored_teams_run_with_a_web_page_replays(tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "download", lambda *_: pytest.fail("A replay fetched a page."))
    folder = shutil.copytree(Path(__file__).parents[2] / "stored/research-2", tmp_path / "out")
    web = Web(urls=read_header(folder / "tapes/lead.jsonl")["urls"])
    done = ResearchRun("bear", None, MOCK, out=folder, chapters=1, agents=2, search="both", web=web).run()
    assert not done.kept_edits and not done.shortfalls and "thirty salmon" in done.report.read_text()


@pytest.mark.slow
def test_the_example(docs, monkeypatch, capsys):
    monkeypatch.setenv("SEARXNG_API_BASE", "")
    monkeypatch.setattr(sys, "argv", ["research_web.py"])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/research_web.py"))
    assert '/salmon, section "Salmon": "A bear can catch' in capsys.readouterr().out
