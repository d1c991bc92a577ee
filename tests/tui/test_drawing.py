"""Text is measured in columns, and nothing is lost in wrapping."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dopt.core.views.overview import Point
from dopt.tui import document
from dopt.tui.lines import columns, fit, wrap
from dopt.tui.plot import plot

TEXT = st.text(st.sampled_from("ab [中，\t\r\n\x1b\ud800é"), max_size=120)
WIDTH = st.integers(2, 30)


@given(st.lists(TEXT, max_size=4), st.integers(0, 30), st.sampled_from("<^>"))
def test_a_fitted_line_has_exactly_its_width_and_no_control_character(texts, width, align):
    line = fit([(text, "") for text in texts], width, align)
    assert columns(line) == width and all(text.isprintable() for text, _ in line)


@given(st.text(st.sampled_from("ab 中，\n"), max_size=120), WIDTH)
def test_wrapping_keeps_every_character_within_the_width(text, width):
    lines = wrap(text, width)
    assert max(map(columns, lines)) <= width
    assert "".join(words for line in lines for words, _ in line).replace(" ", "") == "".join(text.split())


@given(TEXT, WIDTH)
def test_a_documents_rows_cover_it_and_scrolling_up_undoes_scrolling_down(text, width):
    rows = list(document.rows(text, 0, width))
    assert "".join(text[row.start : row.end] for row in rows) == text
    assert all(cell_len(row.text) <= width and row.text.isprintable() for row in rows)
    if all(len(line) < document.LOOK_BACK_ROWS * width for line in text.split("\n")):
        assert all(document.above(text, row.end, width, 1) == row.start for row in rows)


@given(st.integers(1, 400), st.integers(8, 200), st.integers(2, 30), st.booleans())
def test_a_plot_fills_its_room_and_never_drops_an_ageing(steps, width, height, shaded):
    points = [Point(n + 1, 1000 * n, 900 + 2000 * n, n == steps // 2) for n in range(steps)]
    lines = plot(points, width, height, shaded=shaded)
    assert len(lines) == height and max(map(columns, lines)) == width
    assert "".join(text for text, _ in lines[-1]).count("▲") == 1
