from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.base.errors import DoptError
from dopt.themes import ROLES, load_theme, own_folder, parse_theme, theme_files


def luminance(colour):
    channels = (int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5))
    linear = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels)
    return sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def test_there_are_four_whole_themes():
    assert list(theme_files()) == ["contrast", "dark", "light", "terminal"]
    assert all(set(load_theme(name).colours) == set(ROLES) for name in theme_files())


@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("contrast", 7)])
def test_text_stands_out_from_its_background(name, least):
    colours = load_theme(name).colours
    for role in ROLES[4:]:
        for behind in ("background", "surface"):
            darker, lighter = sorted(luminance(colours[each]) + 0.05 for each in (role, behind))
            assert lighter / darker >= least, (role, behind)


def test_a_users_theme_is_read_as_people_type_it_and_may_replace_ours():
    own_folder().mkdir(parents=True)
    (own_folder() / "Dark.TOML").write_bytes(
        b'\xef\xbb\xbfDark = "False"\r\nPrimary = " #F0A "\r\nerror = "Bright Red"\r\n'
    )
    mine = load_theme("dark")
    assert not mine.dark
    assert mine.colours == load_theme("light").colours | {"primary": "#ff00aa", "error": "bright_red"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('primery = "#fff"', "did you mean primary"),
        ('primary = "#ffff"', "primary = '#ffff'"),
        ("primary = 123456", "primary = 123456"),
        ("primary = #ffffff", "not valid TOML"),
        ('dark = "perhaps"', "true or false"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(DoptError, match=cause):
        parse_theme(text)


@given(st.sampled_from([*ROLES, "dark", "x"]), st.text('#0aF"[]{}=\n redtu_', max_size=14))
def test_any_text_is_a_whole_theme_or_a_clear_error(key, value):
    for text in (f"{key} = {value}", f'{key} = "{value}"'):
        with suppress(DoptError):
            assert set(parse_theme(text).colours) == set(ROLES)
