"""Real LiteLLM proxies on loopback. `.ci/proxy` installs one, and names its Python in BEARSWORD_PROXY_PYTHON."""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

import bearsword
from tests.integrations.proxy.provider import Provider

# The proxy imports these from beside its config. They stand for its table of keys, and for a logger such as Langfuse.
KEYS = """
import json
from pathlib import Path
from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger
from litellm.proxy._types import UserAPIKeyAuth
from litellm.proxy.auth.route_checks import RouteChecks

OWNERS = {
    "sk-acme": {"team_id": "acme"},
    "sk-acme-rotated": {"team_id": "acme", "allowed_cache_controls": ["ttl"]},
    "sk-rival": {"team_id": "rival"},
    "sk-alice": {"team_id": "acme", "user_id": "alice"},
    "sk-mallory": {"team_id": "acme", "user_id": "mallory"},
}

async def auth(request, api_key):
    if api_key not in OWNERS:
        raise HTTPException(401, "No such key.")
    key = UserAPIKeyAuth(api_key=api_key, **OWNERS[api_key])
    # The check that a virtual key gets, and which custom auth skips.
    RouteChecks.non_proxy_admin_allowed_routes_check(None, None, request.url.path, request, key, {})
    return key

class Logger(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        payload, request = kwargs["standard_logging_object"], kwargs["litellm_params"].get("proxy_server_request") or {}
        logged = [payload["messages"], payload["model_parameters"], kwargs.get("messages"), request.get("body")]
        with Path("logged.jsonl").open("a") as file:
            print(json.dumps(logged, default=str), file=file)

    async_log_failure_event = async_log_success_event

logger = Logger()
"""


class Proxy:
    def __init__(self, python, folder, provider, config, **files):
        self.folder, self.provider = folder, provider
        models = {name: f"openai/{name}" for name in ("gpt", "other", "down", "flaky")} | {"claude": "anthropic/claude"}
        models |= {"bridged": "hosted_vllm/bridged", "claude-down": "anthropic/down"}
        base = {"api_key": "none", "max_retries": 0}
        config["model_list"] = [
            {"model_name": name, "litellm_params": {"model": model, **base, "api_base": self._base(model)}}
            for name, model in models.items()
        ]
        config.setdefault("general_settings", {}).update(custom_auth="keys.auth", master_key="sk-" + "master0" * 6)
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        for name, source in {"keys": KEYS, **files}.items():
            (folder / f"{name}.py").write_text(source)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        local = ("OFFLINE_MODE", "LOCAL_MODEL_COST_MAP", "LOCAL_ANTHROPIC_BETA_HEADERS")
        env = {name: os.environ[name] for name in ("PATH", "HOME", "BEARSWORD_CACHE") if name in os.environ}
        env |= {f"LITELLM_{name}": "True" for name in local} | {"PYTHONPATH": str(Path(bearsword.__file__).parents[1])}
        command = [python, "-c", "import litellm; litellm.run_server()", "--config", "config.yaml"]
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)], cwd=folder, env=env, stdout=log, stderr=log
            )
        self.url = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def _base(self, model):
        return self.provider.url + ("" if model.startswith("anthropic") else "/v1")

    def __enter__(self):
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.client.get("/health/liveliness").is_success:
                    return self
            time.sleep(0.2)
        self.__exit__()
        raise AssertionError(self.log)

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def post(self, path, body, key="sk-acme", headers=None):
        headers = {"authorization": f"Bearer {key}", "content-type": "application/json", **(headers or {})}
        return self.client.post(path, content=json.dumps(body), headers=headers)

    def say(self, text, key="sk-acme", headers=None, **body):
        """`text` may be a list of messages."""
        messages = [{"role": "user", "content": text}] if isinstance(text, str) else text
        return self.post("/v1/chat/completions", {"model": "gpt", "messages": messages, **body}, key, headers)


@pytest.fixture(scope="module")
def new_proxy(tmp_path_factory):
    if not (python := os.environ.get("BEARSWORD_PROXY_PYTHON")):
        pytest.skip("needs BEARSWORD_PROXY_PYTHON, a Python that has LiteLLM's proxy")
    with Provider() as provider:
        yield lambda config, **files: Proxy(python, tmp_path_factory.mktemp("proxy"), provider, config, **files)
        provider.shutdown()


def eventually(check, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := check()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result
