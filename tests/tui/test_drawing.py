"""Text is measured in columns, and nothing is lost in cutting or wrapping."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dopt.core.views.overview import Point
from dopt.tui import document
from dopt.tui.text import cut_paths, fit, line
from dopt.tui.widgets.plot import PlotMark, plot, scale

TEXT = st.text(st.sampled_from("ab [中，\t\r\n\x1b\ud800é"), max_size=120)
WIDTH = st.integers(2, 30)


@given(st.lists(TEXT, max_size=4), st.integers(0, 30), st.sampled_from("<>"))
def test_a_fitted_line_has_exactly_its_width_and_no_control_character(texts, width, align):
    fitted = fit(line(*texts), width, align).plain
    assert cell_len(fitted) == width and fitted.isprintable()


@pytest.mark.parametrize(
    ("text", "width", "shown"),
    [
        ("src/shop/domain/tax.py", 30, "src/shop/domain/tax.py"),
        ("src/shop/domain/tax.py", 16, "…/domain/tax.py"),
        ("/usr/lib/python/site.py from line 9", 22, "…/site.py from line 9"),
        ("diff old/a/b/c/one.py new/two.py", 27, "diff …/c/one.py new/two.py"),
        ("src\\shop\\税.py", 8, "…\\税.py"),
        ("curl https://example.com/a/b", 5, "curl https://example.com/a/b"),
    ],
)
def test_a_path_is_cut_from_the_left(text, width, shown):
    assert cut_paths(text, width) == shown


@given(st.text(st.sampled_from("ab/\\… ."), max_size=40), st.integers(0, 30))
def test_cutting_paths_ends_and_keeps_each_files_name(text, width):
    def names(of):
        return [re.split(r"[/\\]", word)[-1] for word in of.split()]

    assert names(cut_paths(text, width)) == names(text)


@given(TEXT, WIDTH)
def test_a_documents_rows_cover_it_and_scrolling_up_undoes_scrolling_down(text, width):
    rows = list(document.rows(text, 0, width))
    assert "".join(text[row.start : row.end] for row in rows) == text
    assert all(cell_len(row.text) <= width and row.text.isprintable() for row in rows)
    if all(len(line) < document.LOOK_BACK_ROWS * width for line in text.split("\n")):
        assert all(document.above(text, row.end, width, 1) == row.start for row in rows)


@given(st.integers(2, 400), st.integers(8, 200), st.integers(2, 30), st.booleans())
def test_a_plot_fills_its_room_and_never_drops_a_mark(steps, width, height, shaded):
    points = [Point(n + 1, 1000 * n, 900 + 2000 * n, n == 0) for n in range(steps)]
    drawn = plot(points, width, height, shaded=shaded, window=(200_000, "窗口"), marks=[PlotMark(steps, "未命中")])
    assert len(drawn) == height and {cell_len(each.plain) for each in drawn} == {width}
    assert drawn[-1].plain.count("▲") == drawn[-1].plain.count("✕") == 1


@given(st.floats(0, 5e6), st.integers(1, 40))
def test_ticks_are_round_and_the_scale_holds_the_peak(peak, rows):
    tick, tick_rows = scale(peak, rows)
    assert str(tick).rstrip("0") in ("1", "2", "5") and tick_rows <= rows and tick * rows / tick_rows >= peak


def test_the_window_is_a_line_at_its_height_or_named_if_it_is_far_above():
    points = [Point(step, 100_000, 100_000, aged=False) for step in range(1, 9)]
    near, far = (plot(points, 60, 9, shaded=False, window=(size, "window")) for size in (200_000, 1_000_000))
    assert near[0].plain.startswith(" 200k┤window ╌") and far[0].plain.startswith(" 100k┤↑ window")
