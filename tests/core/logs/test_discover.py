import os
import time
from pathlib import Path

from dopt.core.logs.discover import recent_logs
from tests.core.logs.writers import WORKSPACE, claude, codex, dsh, moves, pi, save

MOVES = moves(1, lines=3)


def test_recent_sessions_of_every_host_are_found_newest_first(monkeypatch):
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    logs = {
        ".claude/projects/p/a.jsonl": claude(MOVES, "a"),
        ".claude/projects/p/a/subagents/agent-x.jsonl": claude(MOVES, "a", isSidechain=True, agentId="x"),
        ".claude/projects/p/other.jsonl": [{"not": "a log"}],
        ".codex/sessions/2026/01/02/rollout-b.jsonl": codex(MOVES, "b"),
        ".dsh/sessions/p/c/session.v4.jsonl.zstd": dsh(MOVES, "c"),
        ".pi/agent/sessions/p/d.jsonl": pi(MOVES, "d"),
        ".pi/agent/sessions/p/old.jsonl": pi(MOVES, "old"),
    }
    for age, (name, rows) in enumerate(logs.items()):
        os.utime(save(Path.home() / name, rows), (0, time.time() - 100 * age))
    found = recent_logs(550)
    assert [(log.host, log.session) for log in found] == [
        ("claude", "a"),
        ("codex", "b"),
        ("dsh", "c"),
        ("pi", "d"),
    ]
    assert {log.workspace for log in found} == {WORKSPACE}


def test_a_hosts_variable_moves_its_folder(tmp_path, monkeypatch):
    for variable, folder, write in (
        ("CLAUDE_CONFIG_DIR", "projects", claude),
        ("CODEX_HOME", "sessions", codex),
        ("DSH_HOME", "sessions", dsh),
    ):
        monkeypatch.setenv(variable, str(tmp_path / variable))
        save(tmp_path / variable / folder / "x.jsonl", write(MOVES))
    assert {log.host for log in recent_logs(60)} == {"claude", "codex", "dsh"}
