from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.config.file import config_path, load_config, parse_config
from dopt.core.config.model import KEYS, Config, PriceOverride
from tests.harness import Bridge, Harness, dopt

CLEAN = 'level = 3\nshell = "off"\nleave_alone = ["Read", "Grep"]\n[modes]\nrepeated_lines = false\n'


def written(text):
    config_path().parent.mkdir(exist_ok=True)
    config_path().write_bytes(text.encode() if isinstance(text, str) else text)
    return load_config()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        'Level = "Deep"\nSHELL = false\nleave-alone = "Read, Grep"\n[Modes]\nRepeated-Lines = "Off"',
    ],
)
def test_a_file_as_people_type_it_reads_like_a_clean_one(text):
    assert written(text) == Config(level=3, shell="off", leave_alone=("Read", "Grep"), modes={"repeated_lines": False})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("levle = 2", "unknown key 'levle'; did you mean level?"),
        ('level = "high"', "'high' is no tier"),
        ("budget = -5", "budget = -5: Input should be greater"),
        ("head_ratio = 0.9", "add up to more than 1"),
        ("modes = 3", "modes = 3"),
        ("[modes]\nelid = false", "modes.elid"),
        ("[prices.mine]\ninput = 1", "prices.mine.output"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_costs_one_key(line, cause):
    config = written(f"rearm = 9\n{line}")
    assert config.problems[0].startswith(str(config_path()))
    assert cause in config.problems[0]
    assert config.changed(problems=(), memory_paused=False) == Config(rearm=9)


@pytest.mark.parametrize(("data", "cause"), [(b"level = deep", "line 1"), (CLEAN.encode("utf-16"), "save it as UTF-8")])
def test_an_unreadable_file_never_stops_the_agent(data, cause):
    written(data)
    with Bridge() as process:
        assert Harness(process).tools == ["recover"]
    assert cause in dopt("status").stdout


def test_prices_and_folders(dopt_home):
    config = written('tools_dir = "我的 tools"\n[prices."my/model"]\ninput = 2\noutput = 8\ncache_read = 0.2')
    assert config.tools_dir == dopt_home / "我的 tools"
    assert config.prices == {"my/model": PriceOverride(input=2, output=8, cache_read=0.2)}


def test_the_manual_gives_every_key_with_its_default():
    example = (Path(__file__).parents[3] / "docs/config.md").read_text(encoding="utf-8")
    for key in KEYS:
        assert f"`{key}`" in example or f"`[{key}" in example


VALUES = st.sampled_from(["1", "-1", "1e999", "nan", "true", '""', '"~nobody/x"', "[]", "[1]", "{a = 1}", "1979-05-27"])


@given(st.dictionaries(st.sampled_from([*KEYS, "problems"]), VALUES))
def test_no_value_raises(values):
    config = parse_config("\n".join(f"{key} = {value}" for key, value in values.items()), Path("config.toml"))
    assert 0 <= config.level <= 4
