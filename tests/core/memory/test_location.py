"""Where notes are kept, and what becomes of a file in the workspace."""

import os

import pytest

from dopt.core.base.errors import DoptError
from dopt.core.base.project import project_of
from dopt.core.config.model import Config
from dopt.core.memory.notes import Memory
from tests.core.memory.conftest import FACT, QUESTION, git, recalled, texts
from tests.harness import Harness

OLD_NOTES = (
    f"By hand, caf\udce9\r\n\r\n## 2020-01-02 · dsh · session old\r\n\r\n### User, turn 1\r\n\r\n> {FACT}".encode(
        errors="surrogateescape"
    )
)


@pytest.fixture
def old_file(workspace):
    """As dopt leaves it when it writes in the workspace."""
    (workspace / ".dopt").mkdir()
    (workspace / ".dopt/.gitignore").write_text("*\n")
    (workspace / ".dopt/memory.md").write_bytes(OLD_NOTES)
    return workspace / ".dopt/memory.md"


def repository(folder):
    folder.mkdir(exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "first")
    return folder


def test_a_session_writes_nothing_in_its_workspace(engine, workspace, memory, dopt_home):
    Harness(engine, workspace=str(workspace)).user(FACT)
    assert (list(workspace.iterdir()), texts(memory)) == ([], [FACT])
    assert memory.path.parent == dopt_home / "notes"
    assert {path.stat().st_mode & 0o777 for path in (memory.path, *(dopt_home / "memory").iterdir())} == {0o600}


def test_worktrees_and_subfolders_share_notes_and_a_namesake_does_not(workspace, tmp_path):
    git(repository(workspace), "worktree", "add", str(tmp_path / "branch"))
    Memory(tmp_path / "branch" / "src", Config()).write_user("a", "dsh", 1, FACT)
    assert "5433" in recalled(Memory(workspace, Config()), QUESTION).text
    assert texts(Memory(tmp_path / "elsewhere" / workspace.name, Config())) == []


def test_which_project_a_folder_belongs_to(tmp_path):
    main, home = repository(tmp_path / "main"), repository(tmp_path / "user")
    git(main, "worktree", "add", str(tmp_path / "linked"))
    git(tmp_path, "clone", "--bare", "main", "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", str(tmp_path / "of-bare"))
    git(main, "-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "bare.git"), "module")
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/.git").write_bytes((tmp_path / "linked/.git").read_bytes())
    expected = {
        "linked/deleted/folder": "main",
        "of-bare": "bare.git",
        "main/module/src": "main/module",
        "copy": "copy",
        f"{home.name}/downloads": f"{home.name}/downloads",
    }
    assert {name: str(project_of(tmp_path / name).relative_to(tmp_path)) for name in expected} == expected


def test_an_old_file_moves_whole_and_leaves_nothing(memory, old_file, workspace):
    repository(workspace)
    memory.write_user("a", "dsh", 1, "written before")
    memory.move_from_workspace()
    memory.write_user("a", "dsh", 2, "written after")
    assert OLD_NOTES in memory.path.read_bytes()
    assert texts(memory) == ["written after", FACT, "By hand, caf?", "written before"]
    assert [path.name for path in workspace.iterdir()] == [".git"]


def test_a_move_that_was_cut_off_is_finished_and_not_repeated(memory, old_file, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(type(old_file), "unlink", lambda path, **_: path != old_file or os.rmdir(path))  # noqa: PTH106
        memory.move_from_workspace()
    assert old_file.exists() and texts(memory).count(FACT) == 1
    memory.move_from_workspace()
    assert not old_file.exists() and memory.path.read_bytes().count(OLD_NOTES) == 1


def test_the_users_other_files_stay_and_stay_ignored(memory, old_file):
    old_file.with_name("mine.txt").write_text("mine")
    memory.move_from_workspace()
    assert {path.name for path in old_file.parent.iterdir()} == {".gitignore", "mine.txt"}


@pytest.mark.parametrize("obstacle", ["made by hand", "no room at home"])
def test_a_file_that_is_not_moved_is_recalled_in_place(memory, old_file, dopt_home, obstacle):
    if obstacle == "made by hand":
        old_file.with_name(".gitignore").unlink()
    else:
        dopt_home.mkdir()
        (dopt_home / "notes").touch()
    memory.move_from_workspace()
    assert old_file.read_bytes() == OLD_NOTES and "5433" in recalled(memory, QUESTION).text


def test_the_config_can_keep_notes_in_the_workspace_and_out_of_git(memory, workspace):
    repository(workspace)
    memory.write_user("a", "dsh", 1, FACT)
    there = Memory(workspace, Config(memory_in_workspace=True))
    there.write_user("b", "dsh", 1, "kept here")
    there.move_from_workspace()
    assert "kept here" in (workspace / ".dopt/memory.md").read_text()
    assert (git(workspace, "status", "--porcelain"), texts(there)) == ("", ["kept here", FACT])


@pytest.mark.parametrize(("has_git", "index_version"), [(True, "2"), (False, "2"), (False, "4")])
def test_a_tracked_file_stays_and_is_recalled_only_on_request(
    memory, workspace, old_file, monkeypatch, has_git, index_version
):
    git(repository(workspace), "add", "--force", ".dopt")
    git(workspace, "update-index", "--index-version", index_version)
    if not has_git:
        monkeypatch.setenv("PATH", "")
    memory.move_from_workspace()
    memory.write_user("b", "dsh", 1, "my own words")
    Memory(workspace, Config(memory_in_workspace=True)).write_user("b", "dsh", 2, "not kept")
    assert (recalled(memory, QUESTION).text, memory.problem(), texts(memory)[0]) == ("", None, "my own words")
    assert "recall_tracked" in memory.not_recalled()
    assert "5433" in recalled(Memory(workspace, Config(recall_tracked=True)), QUESTION).text
    with pytest.raises(DoptError, match="tracked"):
        memory.forget(memory.search("staging")[0].key)
    assert old_file.read_bytes() == OLD_NOTES


def test_a_repository_cannot_make_notes_visible_to_git(workspace):
    (repository(workspace) / ".dopt").mkdir()
    (workspace / ".dopt/.gitignore").write_text("*\n!memory.md\n")
    git(workspace, "add", "--force", ".dopt/.gitignore")
    memory = Memory(workspace, Config(memory_in_workspace=True))
    memory.write_user("a", "dsh", 1, FACT)
    assert not memory.path.exists() and "not ignored" in memory.problem()


@pytest.mark.parametrize("linked", [".dopt", ".dopt/memory.md"])
@pytest.mark.parametrize("in_workspace", [True, False])
def test_a_link_in_the_workspace_is_not_read_moved_or_written_through(workspace, tmp_path, linked, in_workspace):
    target = tmp_path / "elsewhere/.dopt/memory.md"
    target.parent.mkdir(parents=True)
    target.write_text(FACT)
    (workspace / linked).parent.mkdir(exist_ok=True)
    (workspace / linked).symlink_to(tmp_path / "elsewhere" / linked)
    (workspace / ".dopt/.gitignore").write_text("*\n")
    memory = Memory(workspace, Config(memory_in_workspace=in_workspace))
    memory.move_from_workspace()
    memory.write_user("a", "dsh", 1, "my own words")
    assert (recalled(memory, QUESTION).text, memory.search("staging"), target.read_text()) == ("", [], FACT)
    assert "link" in memory.not_recalled()
