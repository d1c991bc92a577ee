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


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a launcher is a shell script")
def test_the_socket_is_shared_with_the_proxy_and_not_with_a_launcher_of_python(tmp_path, monkeypatch):
    """On Windows a virtual environment's python.exe starts the real Python as its child."""
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\necho a greeting\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    receivers = []

    def handle_for(listener, pid):
        receivers.append(psutil.Process(pid))
        return listener.fileno()

    monkeypatch.setattr(supervisor, "_handle_for", handle_for)
    with supervisor.supervised(ProxySettings(os.getpid(), str(tmp_path), "codex", relay_only=True)):
        (proxy,) = receivers
        parent, grandparent = proxy.parent().cmdline(), proxy.parent().ppid()
    proxy.kill()
    assert str(launcher) in parent and grandparent == os.getpid()
