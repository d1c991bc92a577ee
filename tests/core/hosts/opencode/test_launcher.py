import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.base.errors import DoptError
from dopt.core.hosts.opencode import installer, launcher

TEXT = st.sampled_from(["plugin", '"plugin": [', "//", "/*", "{", "]", "\\"]) | st.text(max_size=4)
VALUE = st.recursive(
    TEXT | st.none(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3), max_leaves=8
)


@given(st.dictionaries(TEXT, VALUE, max_size=4), st.none() | st.lists(TEXT, max_size=2), st.sampled_from([None, 2]))
def test_the_users_inline_config_gains_one_plugin_and_nothing_else(config, plugins, indent):
    config = {key: value for key, value in config.items() if key != "plugin"} | (
        {} if plugins is None else {"plugin": plugins}
    )
    merged = launcher.with_plugin(json.dumps(config, indent=indent), "URL")
    assert json.loads(merged) == config | {"plugin": ["URL", *(plugins or [])]}


def test_comments_and_substitutions_stay():
    config = '/* { */ {"a": {env:A}, // "plugin": [\n "plugin": /* x */ ["mine"]}'
    assert launcher.with_plugin(config, "URL") == config.replace('["mine"]', '["URL","mine"]')


def test_what_is_no_object_is_named():
    with pytest.raises(DoptError, match="OPENCODE_CONFIG_CONTENT"):
        launcher.with_plugin("[]", "URL")


def test_install_is_one_file_and_uninstall_leaves_nothing():
    (loader,) = installer.install()
    assert installer.find() and installer.install() == []
    assert installer.uninstall() == [loader]
    assert list(Path.home().iterdir()) == []


def test_someone_elses_file_of_that_name_is_left():
    loader = Path.home() / ".config/opencode/plugins/dopt.js"
    loader.parent.mkdir(parents=True)
    loader.write_text("mine")
    with pytest.raises(DoptError, match="not dopt's"):
        installer.install()
    assert installer.uninstall() == [] and loader.read_text() == "mine"
