import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dopt.core.attach.launch import Launch
from dopt.core.base.errors import DoptError
from dopt.core.hosts.dsh import installer, launcher

ENTRY = "- id: tool-web\n  disabled: true\n"


@pytest.fixture
def patch():
    path = Path.home() / ".dsh" / "cordis.patch.yml"
    path.parent.mkdir()
    return path


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ([], ["web", "--patch", "P"]),
        (["headless", "a task"], ["headless", "--patch", "P", "a task"]),
        (["--profile", "headless", "x"], ["--patch", "P", "--profile", "headless", "x"]),
        (["plugin", "--profile", "web", "add", "x"], ["plugin", "--profile", "web", "add", "x"]),
        (["--version"], ["--version"]),
    ],
)
def test_the_patch_goes_where_the_host_reads_it(tmp_path, args, expected):
    with launcher.attach(Launch("dsh", args, 2, tmp_path)) as command:
        assert ["P" if each.endswith("dopt.yml") else each for each in command.argv[1:]] == expected
        assert command.attaches == ("P" in expected)
        assert not command.attaches or json.loads(command.env["DOPT_LAUNCH"])["level"] == 2


def test_uninstall_removes_the_file_and_folder_that_install_made():
    assert installer.install() and installer.find()
    assert installer.uninstall() and not installer.uninstall()
    assert list(Path.home().iterdir()) == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    bom=st.sampled_from(["", "\ufeff"]),
    head=st.lists(st.sampled_from(["# 注 [] - x\n", "\n", "  # a\n"]), max_size=3).map("".join),
    start=st.sampled_from(["", "---\n"]),
    body=st.sampled_from(["", "[]\n", "[ ]  # none\n", ENTRY, "  - id: a\n    config: []\n", "-\n  id: a\n"]),
    end=st.sampled_from(["\n", "\r\n"]),
    torn=st.booleans(),
)
def test_install_adds_one_entry_and_uninstall_restores_every_byte(patch, bom, head, start, body, end, torn):
    text = (bom + head + start + body).replace("\n", end)
    before = (text.removesuffix(end) if torn else text).encode()
    patch.write_bytes(before)
    assert installer.install() == [patch]
    assert installer.install() == []
    lines = patch.read_text(encoding="utf-8-sig").splitlines()
    assert lines[-1].startswith("  - insert" if body.startswith("  -") else "- insert")
    assert not any(line.startswith("[") for line in lines)
    assert installer.uninstall() == [patch]
    assert patch.read_bytes() == before


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (ENTRY, "- id: later\n", f"{ENTRY}- id: later\n"),
        ("# mine\n[]\n", "# later\n", "# mine\n# later\n[]\n"),
        ("[]\n", ENTRY, ENTRY),
    ],
)
def test_edits_made_in_between_survive(patch, before, edit, after):
    patch.write_text(before)
    installer.install()
    patch.write_text(patch.read_text() + edit)
    installer.uninstall()
    assert patch.read_text() == after


def test_a_linked_private_file_stays_linked_and_private_and_its_secrets_are_not_copied(patch, tmp_path, dopt_home):
    target = tmp_path / "dotfiles.yml"
    target.write_text("- {id: llm, config: {apiKey: SECRET}}\n")
    target.chmod(0o600)
    patch.symlink_to(target)
    installer.install()
    assert patch.is_symlink() and "insert" in target.read_text() and target.stat().st_mode & 0o777 == 0o600
    assert [b"SECRET" in each.read_bytes() for each in dopt_home.rglob("*.json")] == [False]


@pytest.mark.parametrize("content", [b"[{id: a}]\n", b"key: value\n", b"- id: a\n...\n", "- id: a".encode("utf-16")])
def test_a_file_that_cannot_be_added_to_is_named_and_left(patch, content):
    patch.write_bytes(content)
    with pytest.raises(DoptError, match=r"cordis\.patch\.yml.*left as it is"):
        installer.install()
    assert patch.read_bytes() == content
