import json
import os
import sys
from http.client import HTTPConnection

import psutil
import pytest

from dopt.core import faults
from dopt.core.proxy import supervisor
from dopt.core.proxy.orders import Orders
from tests.core.proxy.stage import LOG, body_of, exchange, opening
from tests.rig.model import Model
from tests.rig.rig import wait_until


def proxy_other_than(*earlier):
    found = [each for each in psutil.Process().children() if each not in earlier and each.status() != "zombie"]
    return next((each for each in found if "dopt.core.proxy" in each.cmdline()), None)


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

    with supervisor.supervised(Orders(os.getpid(), str(tmp_path), "codex", f"{model.url}/v1")) as port:
        sent = []
        for end in (psutil.Process.suspend, psutil.Process.kill, psutil.Process.kill):
            sent.append(ask(port).raw)
            proxies.append(proxy_other_than(*proxies))
            end(proxies[-1])
            if end is psutil.Process.kill:
                wait_until(lambda: proxy_other_than(*proxies))
        assert len(set(sent)) == 1 and b"[dopt:" in sent[0]
        assert json.dumps(LOG) in ask(port).text and "keeps failing" in faults.recent(dopt_home)
    assert not proxy_other_than()
    model.close()
