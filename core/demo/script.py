"""What the demo's user asks, and what its model does about it."""

from collections.abc import Iterator
from dataclasses import dataclass

from dopt.core.demo import outputs
from dopt.core.demo.harness import Harness, ScriptedStep
from dopt.core.demo.outputs import PACKAGE, path_of

STEPS_A_TURN = 27  # about, with those of a subagent
MODULES = ["checkout", "tax", "coupons", "refunds", "stock", "shipping", "invoices", "webhooks", "currency", "accounts"]


@dataclass(frozen=True)
class Task:
    request: str
    failure: str
    wrong_guess: str
    cause: str


TASKS = (
    Task(
        "Checkout totals are a cent off when a coupon is applied. Find out why and fix it.",
        "AssertionError: total is 1998 cents, expected 1999",
        "The tax table has a stale rate",
        "The discount is rounded on each line, not once on the total",
    ),
    Task(
        "A refund sometimes goes through twice. Make refunds idempotent.",
        "AssertionError: gateway was called 2 times, expected 1",
        "The webhook is delivered twice",
        "A retry makes a new idempotency key",
    ),
    Task(
        "Stock goes negative under load. 请先复现，再修复。",
        "AssertionError: stock is -1, expected 0",
        "The cache serves an old count",
        "The stock row is read without a lock",
    ),
    Task(
        "Invoices dated near midnight land in the wrong month.",
        "AssertionError: month is 2, expected 1",
        "The database clock drifts",
        "The invoice date is taken in UTC, not in the shop's time zone",
    ),
    Task(
        "Shipping quotes time out for baskets of over 50 lines. Speed them up.",
        "AssertionError: made 51 queries, expected 2",
        "The carrier's API is slow",
        "Each basket line is fetched by a query of its own",
    ),
)
_COUNT = {
    "name": "count_calls",
    "description": "Count the lines of the package that hold a word",
    "parameters": {"type": "object", "properties": {"word": {"type": "string"}}},
    "command": "grep -rc {{word}} services",
}


def turn(agent: Harness, number: int) -> Iterator[None]:
    """Plays one task, and pauses after each step."""
    task = TASKS[number % len(TASKS)]
    modules = [MODULES[(3 * number + offset) % len(MODULES)] for offset in range(5)]
    agent.user(task.request)
    for step in agent.possible(_investigating(task, modules, number)):
        agent.step(step)
        yield
    if number % 2:
        yield from _delegating(agent, modules, number)
    for step in agent.possible(_fixing(task, modules, number)):
        agent.step(step)
        yield


def _read(module: str, prose: str = "") -> ScriptedStep:
    return ScriptedStep(prose, "Read", {"file_path": path_of(module)}, outputs.numbered(module))


def _run(prose: str, command: str, output: str, *, failed: bool = False) -> ScriptedStep:
    return ScriptedStep(prose, "Bash", {"command": command}, ("Exit code 1\n" if failed else "") + output, failed)


def _grep(modules: list[str], word: str) -> ScriptedStep:
    return ScriptedStep("", "Grep", {"pattern": word, "path": PACKAGE}, outputs.search(modules, word))


def _claim(text: str, channel: str, **more: object) -> ScriptedStep:
    return ScriptedStep("", "claim", {"action": "add", "text": text, "channel": channel, "load_bearing": True, **more})


def _settle(number: int, result: str, *, holds: bool) -> ScriptedStep:
    return ScriptedStep("", "claim", {"action": "settle", "id": f"c{number}", "holds": holds, "result": result})


def _investigating(task: Task, modules: list[str], number: int) -> Iterator[ScriptedStep]:
    plan = ["Reproduce it", "Find the cause", "Mend it", "Run all the tests"]
    yield ScriptedStep(
        "I will reproduce it before changing anything.", "TodoWrite", {"todos": plan}, "The plan is updated."
    )
    yield ScriptedStep("", "Glob", {"pattern": f"{PACKAGE}/**/*.py"}, "\n".join(path_of(module) for module in MODULES))
    yield _read(modules[0], f"{modules[0]}_service.py is where this starts.")
    yield _run("", "pytest -v", outputs.tests(modules, task.failure), failed=True)
    yield _claim(f"A test of {modules[0]} fails before any change", "observed", evidence=task.failure)
    yield _grep(modules, "raise NotFound")
    yield _read(modules[1], f"One test fails with `{task.failure}`. It also passes through {modules[1]}_service.py.")
    yield _claim(task.wrong_guess, "guessed", check="Compare it with the running service")
    yield _run("", "docker compose ps", outputs.containers())
    yield _run("", "curl -s localhost:8000/orders", outputs.orders(number))
    yield _settle(3 * number + 2, "The running service shows no sign of it", holds=False)
    yield _read(modules[2], f"My guess was wrong ({task.wrong_guess.lower()}), so the cause is in the code.")
    yield ScriptedStep("", "shell_run", {"command": f"ls {PACKAGE}"})
    if not number:
        yield ScriptedStep("I will need this count again.", "custom_tool", {"action": "save", **_COUNT})
    yield ScriptedStep("", "custom_tool", {"action": "run", "name": "count_calls", "arguments": {"word": "gateway"}})


def _delegating(parent: Harness, modules: list[str], number: int) -> Iterator[None]:
    question = f"Which modules call into {modules[0]}_service.py?"
    report = f"{modules[3]}_service.py and {modules[4]}_service.py do, each inside a transaction."
    agent = Harness(
        parent.engine, f"{parent.session}/{number}", parent.host, parent.workspace, parent.model, parent=parent.session
    )
    agent.lag_s = parent.lag_s
    agent.user(question)
    for step in (_grep(MODULES, "transaction"), _read(modules[3]), _read(modules[4]), ScriptedStep(report)):
        agent.step(step)
        yield
    agent.end()
    parent.step(ScriptedStep("A subagent can list the callers.", "Task", {"prompt": question}, report))
    yield


def _fixing(task: Task, modules: list[str], number: int) -> Iterator[ScriptedStep]:
    module = modules[0]
    old = outputs.source(module).split("\n\n\n")[1]
    new = old.replace("    return", f"    # {task.cause}: that was the fault.\n    await db.settle()\n    return")
    test = "\n\n".join(
        f"async def test_{name}_again(db, order):\n    first = await {name}(db, order.id)\n"
        f"    assert await {name}(db, order.id) == first\n"
        for name in outputs.functions(module)
    )
    yield _claim(task.cause, "derived", check="The failing test passes once that is changed")
    yield _read(module, f"{task.cause}. I will look at the function once more before I change it.")
    yield ScriptedStep("", "Edit", {"file_path": path_of(module), "old_string": old, "new_string": new}, "Updated.")
    yield ScriptedStep(
        "Now a test for each caller.",
        "Write",
        {"file_path": "services/storefront/tests/integration/test_again.py", "content": test},
        "Written.",
    )
    yield _run("", "docker compose up --build -d", outputs.build(number))
    yield _run("", "pytest -v", outputs.tests(modules))
    yield _settle(3 * number + 1, "It failed before the change, and passes after it", holds=True)
    yield _settle(3 * number + 3, "The whole suite passes", holds=True)
    yield _run("", "git diff", outputs.diff(module, old, new))
    yield ScriptedStep(
        f"Fixed. {task.cause}.\n\n- The change is in {module}_service.py.\n"
        "- test_again.py covers each caller, and the whole suite passes.\n"
        f"- I ruled out one other cause: {task.wrong_guess.lower()}."
    )
