import random
import string

import pytest

from dopt.core.calls.templates import message, templates_of

_random = random.Random(1)
NAMES = ["".join(_random.choices(string.ascii_lowercase, k=7)) for _ in range(60)]


def odd(lines):
    return [line for line, template in zip(lines, templates_of(lines), strict=True) if template is None]


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "2027-01-04T10:00:00.1234567Z ",
        "test (ubuntu, 3.12)\tRun make check\t\ufeff2027-01-04T10:00:00.1234567Z ",
        "[2027-01-04T10:00:00.123Z] ",
        "2027-01-04T10:00:00.1234567Z 2027-01-04 10:00:00,123 ",
        "10:00:00 ",
        "web-1  | ",
        "#12 3.456 ",
    ],
)
def test_a_message_is_the_line_without_its_time_and_job(prefix):
    assert message(prefix + "  at main (a.js:1:2)") == "  at main (a.js:1:2)"


@pytest.mark.parametrize(
    ("form", "stranger"),
    [
        ("   Compiling {name} v0.{n}.1", "    Blocking waiting for lock"),
        ("Kompiliere {name} ({n} von 60)", "Kompiliere nichts (0 von sechzig)"),
        ("tests/test_a.py::test_{name} PASSED [{n}%]", "tests/test_a.py::test_rows SKIPPED [7%]"),
        ("INFO request path=/{name} status=200 ms={n}", "INFO request path=/cart status=500 ms=12"),
        ("INFO request path=/{name} status=200 ms={n}", "INFO request path=/cart status=200 ms=30012"),
        ("DEBUG item {name} price {n}", "DEBUG item token price None"),
        ("account {name} {n} active", "account label -44 active"),
        ('{{"job":"{name}","state":"done","n":{n}}}', '{"job":"mail","state":"stuck","n":3}'),
    ],
)
def test_the_one_line_that_differs_in_more_than_names_and_counters_is_odd(form, stranger):
    lines = [form.format(name=name, n=n) for n, name in enumerate(NAMES)]
    assert odd([*lines[:30], stranger, *lines[30:]]) == [stranger]


def test_sentences_and_bare_names_have_no_template():
    sentences = [" ".join(["the", *_random.sample(NAMES, 5)]) for _ in range(60)]
    paths = [f"src/{name}.py" for name in NAMES]
    assert odd(sentences + paths) == sentences + paths


def test_a_template_has_its_words_and_its_count():
    (template,) = set(templates_of([f"Fetching {name} in {n} ms" for n, name in enumerate(NAMES)]))
    assert (template.words, template.count) == (("Fetching", "*", "in", "0", "ms"), 60)
