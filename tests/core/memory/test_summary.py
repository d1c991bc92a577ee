from hypothesis import given
from hypothesis import strategies as st

from dopt.core.memory.summary import MAX_CHARS, summarise


def test_bullets_and_conclusions_stay_and_narration_and_code_go():
    prose = [
        "Let me look at the scheduler.",
        "The queue is rather long today.",
        "The job hangs because the lock is taken twice. Now I'll patch it.",
        "## Done\nThe nightly job runs again.\n````md\n```\n- inside the fence\n```\n````\n"
        "- **Moved** the lock to [runner.py](/a/runner.py)\n| a | b |\nShall I commit it?",
    ]
    assert summarise(prose).split("\n") == [
        "- The job hangs because the lock is taken twice.",
        "- The nightly job runs again.",
        "- Moved the lock to runner.py",
    ]


def test_chinese_conclusions_stay():
    assert summarise(["让我先看看配置。", "原因是连接池太小。需要我调大吗？"]) == "- 原因是连接池太小。"


def test_the_answer_wins_when_room_is_short():
    earlier = "\n".join(f"- an earlier item with the number {n}" for n in range(200))
    assert summarise([earlier, "The cache is safe to delete."]).endswith("The cache is safe to delete.")


@given(st.lists(st.lists(st.text() | st.sampled_from(["```", "- some words here", "x" * 900])).map("\n".join)))
def test_a_summary_is_short_and_all_bullets(prose):
    summary = summarise(prose)
    assert len(summary) <= MAX_CHARS and all(line.startswith("- ") for line in summary.splitlines())
