"""Research with web search, against a tiny search engine and site that this script serves on loopback.

Run: python examples/research_web.py [MODEL]. For the real web, use `bearsword research QUESTION --web PROVIDER`.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.research_runs import ResearchRun, Web
from bearsword.experiments.task_runs import Setup

PAGES = {
    "/salmon": "<h1>Salmon</h1><p>A bear can catch thirty salmon in a single day.",
    "/berries": "<h1>Berries</h1><p>In late summer a bear will eat little but berries.",
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        """Any other path is a search, answered in SearXNG's format."""
        results = [{"title": path[1:], "url": f"http://{host}{path}", "content": ""} for path in PAGES]
        self.send_response(200)
        self.end_headers()
        self.wfile.write((PAGES.get(self.path) or json.dumps({"results": results})).encode())


with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server, TemporaryDirectory() as folder:
    Thread(target=server.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{server.server_port}"
    os.environ["SEARXNG_API_BASE"] = f"http://{host}"

    setup = Setup(ModelSettings(model=sys.argv[1] if len(sys.argv) > 1 else "mock"))
    web = Web("searxng", allowed_hosts=[host])  # Loopback is private, so it has to be named.
    done = ResearchRun("What does a bear eat?", None, setup, web=web, agents=2, out=Path(folder)).run()
    print(done.report.read_text(encoding="utf-8"))
    server.shutdown()
