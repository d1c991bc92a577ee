import json
import os
import sys
from http.client import HTTPConnection

import psutil
import pytest

from dopt.core.base import error_log
from dopt.core.hosts.codex.proxy import supervisor
from dopt.core.hosts.codex.proxy.settings import ProxySettings
from tests.core.hosts.codex.proxy.stage import LOG, body_of, exchange, opening
from tests.rig.model import Model
from tests.rig.rig import wait_until


def proxy_other_than(*earlier):
    found = [each for each in psutil.Process().children() if each not in earlier and each.status() != "zombie"]
    return next((each for each in found if "dopt.core.hosts.codex.proxy" in each.cmdline()), None)


@pytest.mark.skipif(sys.platform == "win32", reason="it suspends a process")
def test_a_frozen_or_killed_proxy_is_replaced_and_after_three_failures_only_passes_on(tmp_path, dopt_home, monkeypatch):
    monkeypatch.setattr(supervisor, "FROZEN_S", 2)
    (tmp_path / "host").write_text(str(os.getpid()))
    (tmp_path / "listed").touch()
    model, proxies = Model(), []

    def ask(port):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request(
            "POST", "/127.0.0.1/v1/responses", body_of([*opening(), *exchange("c1", LOG)]), {"thread-id": "t"}
        )
        assert connection.getresponse().status == 200
        connection.close()
        return model.requests[-1]

    with supervisor.supervised(ProxySettings(os.getpid(), str(tmp_path), "codex", f"{model.url}/v1")) as port:
        sent = []
        for end in (psutil.Process.suspend, psutil.Process.kill, psutil.Process.kill):
            sent.append(ask(port).raw)
            proxies.append(proxy_other_than(*proxies))
            end(proxies[-1])
            if end is psutil.Process.kill:
                wait_until(lambda: proxy_other_than(*proxies))
        assert len(set(sent)) == 1 and b"[dopt:" in sent[0]
        assert json.dumps(LOG) in ask(port).text and "keeps failing" in error_log.latest(dopt_home).message
    assert not proxy_other_than()
    model.close()
