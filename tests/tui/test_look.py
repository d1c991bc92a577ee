"""Languages, themes and keys."""

import ast
import re
import string
from pathlib import Path

import pytest

from dopt.core.config.modes import DEPTHS, GRADES, MODES
from dopt.core.protocol.tiers import TIERS
from dopt.core.verbs.grammar import VERBS
from dopt.themes import parse_theme
from dopt.tui import words
from dopt.tui.actions import ACTIONS, NO_KEY, TABS, keymap
from dopt.tui.look import load_look
from tests.tui.driver import WIDE, opened


def english_texts():
    wanted = {text for action in ACTIONS.values() for text in (action.label, action.hint)}
    wanted |= {text for mode in MODES.values() for text in (mode.removes, mode.undo)} | {*DEPTHS, *GRADES}
    wanted |= {text for tier in TIERS for text in (tier.name, tier.adds)}
    wanted |= {verb.get_short_help_str(200) for verb in VERBS.values()}
    for path in Path(words.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("say", "phrase"):
                wanted |= {node.args[0].value} if isinstance(node.args[0], ast.Constant) else set()
    return wanted - {""}


def test_every_text_has_its_chinese_with_the_same_fields():
    assert english_texts() - set(words.chinese()["dashboard"]) == set()
    assert set(words.chinese()["dashboard"]) - english_texts() == set()
    for english, chinese in (pair for table in words.chinese().values() for pair in table.items()):
        assert (
            len(
                {
                    frozenset(field for _, field, _, _ in string.Formatter().parse(text) if field)
                    for text in (english, chinese)
                }
            )
            == 1
        )


async def test_in_chinese_no_tab_or_answer_is_left_in_english(busy, workspace, monkeypatch):
    missed = set()

    class Watched(dict):
        def get(self, text, default):
            if default:  # else it is a part of the core's answer, which may be told in other ways
                missed.update({text} - self.keys())
            return super().get(text, default)

    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    monkeypatch.setitem(words.chinese(), "dashboard", Watched(words.chinese()["dashboard"]))
    async with opened(workspace, WIDE) as user:
        await user.sees("2 标准", "本次会话")
        for tab in TABS:
            await user.press(ACTIONS[tab].keys)
            await user.until(lambda: user.board.pane.data is not None)
        for keys in ("4", "r", "a", "l", "vd", "v ", "v ", "tu", "txy", "hxy", "mxy", "yxy", "n5\n", "0", "r"):
            last = user.board.answer
            await user.press(*({" ": "space", "\n": "enter"}.get(key, key) for key in keys))
            await user.until(lambda last=last: user.board.answer is not last and not user.board.writes)
            assert re.search("[\u4e00-\u9fff]", told := user.board.last.label.shown.plain), told
        await user.press("question_mark", "escape", "i", "escape", "colon", "escape", "s", "escape")
    assert not missed


async def test_a_picked_theme_and_language_last_until_the_config_changes(workspace, dopt_home):
    async with opened(workspace) as user:
        await user.command("theme light")
        await user.command("language zh")
        await user.sees("没有运行中的智能体", "档位表", "状态")
    async with opened(workspace) as user:
        await user.sees("档位表")
        assert not user.app.current_theme.dark
        (dopt_home / "config.toml").write_text('theme = "terminal"\nlanguage = "en"')
        await user.sees("Tiers")
        assert user.app.current_theme.ansi


async def test_without_colour_the_tier_the_cursor_and_the_plot_can_still_be_read(busy, workspace, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(workspace, WIDE) as user:
        await user.sees("░ without", "tool results")
        await user.press("e")
        await user.sees("git diff")
        segments = [each for strip in user.board._compositor.render_strips() for each in strip if each.style]
        assert all(
            colour is None or colour.is_default
            for each in segments
            for colour in (each.style.color, each.style.bgcolor)
        )
        lit = "".join(each.text for each in segments if each.style.reverse)
        assert "2 standard" in lit and "git diff" in lit and "deep" not in lit


async def test_keys_are_remapped_by_id_and_shown_as_they_are(agent, workspace, dopt_home, choices):
    (dopt_home / "config.toml").write_text('[keys]\nrearm = "a"\nage = "r"\ntier_3 = "Ctrl+D"\ndepth = "w"\n')
    async with opened(workspace, WIDE) as user:
        await user.sees("a Resend rules", "^d deep", "r Shorten history")
        await user.press("4", "ctrl+d", "a", "v", "d", "w")
        await user.told("depth")
        found = choices()
        assert (found.level, found.rearm_asked, found.age_asked, found.depth.name) == (3, True, False, "deep")


@pytest.mark.parametrize(
    ("wanted", "problem"),
    [
        ({"rearn": "w"}, "did you mean rearm"),
        ({"rearm": "control alt delete"}, "give a key such as"),
        ({"rearm": ""}, "give a key such as"),
        ({"rearm": "Esc"}, "escape is kept"),
        ({"rearm": "q"}, "the key of quit"),
        ({"depth": "s"}, "the key of sessions"),
        ({"age": "r", "rearm": "q"}, "the key of"),
    ],
)
def test_a_wrong_key_is_named_and_keeps_its_default(wanted, problem):
    keys, problems = keymap(wanted)
    assert keys == keymap({})[0] and problem in problems[0]


def test_a_key_that_a_config_already_uses_is_not_taken_by_a_newer_action():
    keys, problems = keymap({"rearm": "c", "age": "J"})
    assert not problems and (keys["rearm"], keys["age"], keys["previous_agent"]) == ("c", "J", "K")
    assert keys["checks"] == keys["next_agent"] == NO_KEY


def test_no_two_default_keys_clash():
    assert keymap({name: action.keys for name, action in ACTIONS.items()})[1] == []


def test_the_manual_names_every_action_and_its_examples_load(dopt_home):
    page = (Path(__file__).parents[2] / "docs" / "dashboard.md").read_text(encoding="utf-8")
    assert [name for name in ACTIONS if f"`{name}`" not in page] == ["tier_1", "tier_2", "tier_3"]
    config, theme = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    dopt_home.mkdir()
    (dopt_home / "config.toml").write_text(config)
    look = load_look({})
    assert not (look.problems or look.config.problems) and look.keys["sessions"] == "w,f2"
    assert parse_theme(theme).colours["accent"] == "magenta"
