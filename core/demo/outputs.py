"""The made-up project's files, and what its commands print."""

import json
from random import Random

PACKAGE = "services/storefront/src/shop/domain"
_VERBS = (
    "load",
    "check",
    "apply",
    "merge",
    "split",
    "refund",
    "reserve",
    "quote",
    "settle",
    "export",
    "expire",
    "sync",
)
_NOUNS = ("order", "basket", "coupon", "invoice", "parcel", "customer", "price", "stock", "receipt", "address")
_PACKAGES = ("anyio", "asyncpg", "babel", "certifi", "fastapi", "httpx", "jinja2", "pydantic", "redis", "uvicorn")
_BODIES = (
    "    {noun} = await db.fetch_{noun}({noun}_id, for_update={flag})\n"
    "    if {noun} is None:\n"
    '        raise NotFound("{noun}", {noun}_id)\n',
    "    lines = [line for line in await db.{other}_lines({noun}_id) if line.quantity > {small}]\n"
    "    total = sum(line.unit_price * line.quantity for line in lines)\n",
    "    async with db.transaction(timeout={small}):\n"
    '        await db.update("{other}s", {noun}_id, state="{verb}ed", at=clock.now())\n'
    '        await events.publish("{noun}.{verb}", id={noun}_id)\n',
    "    for attempt in range({small}):\n"
    "        reply = await gateway.{verb}({noun}_id, idempotency_key=key_for({noun}_id, attempt))\n"
    "        if reply.ok:\n"
    "            break\n",
)


def path_of(module: str) -> str:
    return f"{PACKAGE}/{module}/{module}_service.py"


def functions(module: str) -> list[str]:
    names = [f"{verb}_{noun}" for verb in _VERBS for noun in _NOUNS]
    return Random(module).sample(names, 10 + len(module) % 9)


def source(module: str) -> str:
    chance = Random(module)
    parts = [f'"""Everything about {module}."""\n\nfrom shop import clock, events, gateway\nfrom shop.db import Db\n']
    for name in functions(module):
        verb, noun = name.split("_")
        words = {"verb": verb, "noun": noun, "other": chance.choice(_NOUNS), "flag": chance.random() < 0.5}
        body = "".join(each.format(**words, small=chance.randint(1, 9)) for each in chance.sample(_BODIES, 2))
        parts.append(f"async def {name}(db: Db, {noun}_id: int) -> Outcome:\n{body}    return Outcome({noun}_id)\n")
    return "\n\n".join(parts)


def numbered(module: str) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(source(module).splitlines(), 1))


def search(modules: list[str], word: str) -> str:
    lines = ((module, *line) for module in modules for line in enumerate(source(module).splitlines(), 1))
    return "\n".join(f"{path_of(module)}:{number}:{line}" for module, number, line in lines if word in line)


def tests(modules: list[str], failure: str = "") -> str:
    names = [f"tests/test_{module}.py::test_{name}" for module in modules for name in functions(module)]
    broken = names[len(names) // 2] if failure else ""
    lines = [" test session starts ".center(80, "="), f"collected {len(names)} items", ""]
    for done, name in enumerate(names, 1):
        verdict = "\x1b[31mFAILED" if name == broken else "\x1b[32mPASSED"
        lines.append(f"{name} {verdict}\x1b[0m".ljust(82) + f"[{100 * done // len(names):3}%]")
    if failure:
        lines += ["", " FAILURES ".center(80, "="), f" {broken.partition('::')[2]} ".center(80, "_"), ""]
        lines += [">       assert outcome == expected", f"E       {failure}", "", f"FAILED {broken} - {failure}"]
    verdict = f"1 failed, {len(names) - 1} passed" if failure else f"{len(names)} passed"
    return "\n".join([*lines, f" {verdict} in {len(names) / 23:.2f}s ".center(80, "=")])


def build(seed: int) -> str:
    chance, lines = Random(seed), ["#1 [internal] load build definition from Dockerfile", "#2 RUN pip install ."]
    for package in _PACKAGES:
        wheel = f"{package}-{chance.randint(1, 9)}.{chance.randint(0, 30)}.0-py3-none-any.whl"
        bars = "".join(f"\r   {'━' * (done // 4):25} {done}%" for done in range(0, 101, 20))
        lines += [f"Collecting {package}", f"  Downloading {wheel} ({chance.randint(40, 900)} kB)", bars]
    lines += [f"copying shop/{verb}/{noun}.py -> build/lib/shop/{verb}" for verb in _VERBS[:7] for noun in _NOUNS]
    lines.insert(70, "warning: the package data pattern 'templates/*.txt' matches no file")
    lines += ["waiting for postgres to accept connections"] * 14
    lines += [f"applied migration {number} of 40" for number in range(1, 41)]
    return "\n".join([*lines, f"Successfully built shop:{chance.getrandbits(28):07x}"])


def orders(seed: int) -> str:
    chance = Random(seed)
    rows = [
        {
            "id": 7000 + chance.randint(0, 999),
            "state": chance.choice(("paid", "packed", "refunded")),
            "currency": chance.choice(("EUR", "CNY", "USD")),
            "total_cents": chance.randint(300, 40_000),
            "lines": chance.randint(1, 6),
        }
        for _ in range(18)
    ]
    return json.dumps(rows, indent=2)


def containers() -> str:
    rows = [("NAME", "IMAGE", "STATUS", "PORTS")]
    for port, name in enumerate(("api", "worker", "postgres", "redis", "mail", "search"), 8000):
        rows.append((f"shop-{name}-1", f"shop/{name}:dev", "Up 2 hours (healthy)", f"127.0.0.1:{port}->{port}/tcp"))
    return "\n".join("".join(cell.ljust(30) for cell in row).rstrip() for row in rows)


def diff(module: str, old: str, new: str) -> str:
    heading = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}".format(path_of(module))
    changed = [*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())]
    return "\n".join([heading, f"@@ -7,{len(old.splitlines())} +7,{len(new.splitlines())} @@", *changed])
