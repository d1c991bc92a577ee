import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from dopt.core.tools.shell.output import MAX_CHARS, MAX_LINES, EndOfCommand, OutputBuffer

MARK = "\0token\0" + "3\0/目录\0"


def fed(*chunks):
    output = OutputBuffer()
    output.expect("token")
    for chunk in chunks:
        output.feed(chunk)
    return output


@given(st.text(), st.text(), st.integers(1, 20))
def test_a_stream_cut_anywhere_gives_the_same(text, later, size):
    stream = (text + MARK + later).encode()
    output = fed(*(stream[at : at + size] for at in range(0, len(stream), size)))
    assert (output.end, output.take()) == (EndOfCommand("3", "/目录"), text)
    assert (output.end, output.take()) == (None, later)


def test_output_at_the_limits_is_whole():
    text = ("中" * (MAX_CHARS // MAX_LINES - 1) + "\n") * MAX_LINES
    assert fed(text.encode()).take() == text
    assert fed(f"x\n{text}".encode()).take().endswith(f"1 line not kept; to see all, send it to a file]\n{text}")


def test_one_huge_line_keeps_its_end():
    note, kept = fed(b"first\n", *["🙂".encode() * 10_000] * 100, b"end").take().split("\n")
    assert "the first 1 line and the start of this line" in note
    assert kept == "🙂" * (MAX_CHARS - 3) + "end"


def test_memory_is_bounded():
    tracemalloc.start()
    output = fed(*[b"y\n" * 32_768] * 1000, MARK.encode())
    text = output.take()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert f"the first {32_768_000 - MAX_LINES:,} lines" in text
