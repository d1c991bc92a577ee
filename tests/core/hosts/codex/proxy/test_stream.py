from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from dopt.core.billing.meter import Usage
from dopt.core.hosts.codex.proxy.stream import FinishedCall, StreamedResponse
from tests.core.hosts.codex.proxy.stage import events, exchange, message

ITEMS = [message("assistant", "好 [dopt: x]"), exchange("c1", "", "echo '[dopt: x]' > a")[0]]


def fed(stream, cuts):
    answer, edges = StreamedResponse(), [0, *sorted(cuts), len(stream)]
    parts = [part for start, end in pairwise(edges) for part in answer.feed(stream[start:end])]
    return answer, parts + answer.feed(b"", last=True)


def joined(parts):
    return b"".join(part.line if isinstance(part, FinishedCall) else part for part in parts)


@given(st.lists(st.integers(0, 700)), st.sampled_from([b"\n", b"\r\n"]), st.booleans())
def test_a_stream_reads_the_same_wherever_it_is_cut(cuts, line_end, torn):
    stream = events(*ITEMS).replace(b"\n", line_end)
    stream = stream.rstrip() if torn else stream
    answer, parts = fed(stream, cuts)
    assert joined(parts) == stream
    assert answer.items == ITEMS and answer.usage == Usage(input=400, cache_read=600, output=20)
    assert [part.call for part in parts if isinstance(part, FinishedCall)] == ITEMS[1:]


PIECES = [
    b"data:",
    b"\n",
    b"{",
    b"}",
    b'"type":',
    b'"response.completed"',
    b'"response.output_item.done"',
    b',"item":1',
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)).map(b"".join), st.lists(st.integers(0, 99)))
def test_any_bytes_come_out_as_they_went_in(stream, cuts):
    assert joined(fed(stream, cuts)[1]) == stream
