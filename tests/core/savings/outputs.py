"""Long outputs in the shapes that common tools print, each with the lines that a model must get from it."""

from dataclasses import dataclass

from tests.core.savings.arrival import word


@dataclass(frozen=True)
class Output:
    lines: list[str]
    needed: list[str]

    @property
    def text(self):
        return "\n".join(self.lines)


def many(form, count=300, start=0):
    lines = (
        form.format(n=n, name=word(n * 7 % 1000), other=word(n * 13 % 997), value=n * 7919 % 900 + 10)
        for n in range(start, start + count)
    )
    return "\n".join(lines).split("\n")


def amid(form, *needed, after=()):
    return Output([*many(form), *needed, *many(form, start=300), *after], [*needed, *after])


def ending(noise, *needed):
    return Output([*noise, *needed], list(needed))


_JUNIT = [
    *many("\tat org.junit.platform.{name}.Engine.execute(Engine.java:{value})", 40),
    *many("\tat java.base/java.util.{name}.forEach(ArrayList.java:{value})", 20),
]
_NODE = many("    at {name} (/app/node_modules/{other}/lib/index.js:{value}:7)", 40)
_DJANGO = many(
    '  File "/venv/lib/python3.12/site-packages/{name}/core.py", line {value}, in run\n    return {other}()', 30
)

# Mostly routine: a small part of each must be enough.
FAILURES = {
    "maven": Output(
        [
            *many(
                "[INFO] Downloading from central: https://repo.example/{name}/1.{n}/{name}.pom\n"
                "[INFO] Downloaded from central: https://repo.example/{name}/1.{n}/{name}.pom ({value} kB at 9 kB/s)"
            ),
            "[ERROR] CartTest.total:41 expected: <701> but was: <700>",
            *_JUNIT[:20],
            "\tat com.shop.CartTest.total(CartTest.java:41)",
            *_JUNIT[20:],
            "[INFO] BUILD FAILURE",
        ],
        ["expected: <701> but was: <700>", "com.shop.CartTest.total(CartTest.java:41)", "BUILD FAILURE"],
    ),
    "gradle": ending(
        many("> Task :{name}:compileJava UP-TO-DATE\n> Task :{name}:jar UP-TO-DATE\n"),
        "> Task :cart:test FAILED",
        "* What went wrong:",
        "Execution failed for task ':cart:test'.",
        "> There were failing tests.",
        "",
        "BUILD FAILED in 41s",
    ),
    "go": amid(
        "=== RUN   Test_{name}\n--- PASS: Test_{name} (0.00s)",
        "=== RUN   TestSum",
        "    sum_test.go:9: got 3, want 4",
        "--- FAIL: TestSum (0.00s)",
        after=["FAIL\texample.test/shop\t0.4s"],
    ),
    "pip": ending(
        many(
            "Collecting {name}>=1.{n} (from -r requirements.txt (line {n}))\n"
            "  Downloading {name}-1.{n}.0-py3-none-any.whl ({value} kB)\n"
            "     ━━━━━━━━━━━━━━━━━━━━ {value}.1/{value}.1 kB 9.{n} MB/s eta 0:00:00"
        ),
        "The conflict is caused by:",
        "    shop 1.0 depends on numpy<2",
        "    charts 3.1 depends on numpy>=2",
    ),
    "apt": ending(
        [
            *many("Get:{n} http://deb.example/debian stable/main amd64 lib{name} amd64 1.{n}.0-1 [{value} kB]"),
            *many(
                "Selecting previously unselected package lib{name}.\n"
                "Preparing to unpack .../{n}-lib{name}_1.{n}.0_amd64.deb ...\nUnpacking lib{name} (1.{n}.0-1) ..."
            ),
        ],
        "dpkg: unrecoverable fatal error, aborting:",
        " disk is full",
        "E: Sub-process /usr/bin/dpkg returned an error code (2)",
        "",
    ),
    "docker": ending(
        many("#8 {n}.125 go: downloading example.test/{name} v1.{n}.0"),
        "#8 301.5 go: example.test/pay@v2.0.0 requires go >= 1.25 (running go 1.22)",
        'ERROR: failed to solve: process "/bin/sh -c go mod download" did not complete successfully: exit code: 1',
    ),
    "jest": Output(
        [
            *many("PASS src/{name}.test.js\n  ✓ shows an error when {other} is missing ({value} ms)"),
            "FAIL src/cart.test.js",
            "  ● cart › adds tax",
            '    -   "tax": 700,',
            '    +   "tax": 701,',
            *_NODE[:9],
            "    at Object.<anonymous> (src/cart.test.js:12:20)",
            *_NODE[9:],
        ],
        ["FAIL src/cart.test.js", '"tax": 700', '"tax": 701', "src/cart.test.js:12:20"],
    ),
    "django": Output(
        [
            *many("  Applying {name}.{n:04}_{other}... OK"),
            "Traceback (most recent call last):",
            *_DJANGO[:30],
            '  File "/app/shop/migrations/0042_fill.py", line 9, in fill',
            "    row.total = int(row.note)",
            *_DJANGO[30:],
            "ValueError: invalid literal for int() with base 10: 'n/a'",
        ],
        ["0042_fill.py", "row.total = int(row.note)", "ValueError: invalid literal"],
    ),
    "ninja": amid(
        "[{n}/600] Building CXX object src/CMakeFiles/shop.dir/{name}.cc.o",
        "src/cart.cc:74:5: Fehler: »totl« wurde in diesem Gültigkeitsbereich nicht definiert",
        "   74 |     totl += 1;",
    ),
    "TAP": amid(
        "# Subtest: sends {name} mail\nok {n} - sends {name} mail\n  ---\n  duration_ms: 0.{value}\n  ...",
        "not ok 301 - adds tax",
        "  expected: 701",
        "  actual: 700",
    ),
    "dotnet": amid(
        "  Passed Shop.Tests.{name} [{value} ms]",
        "  Failed Shop.Tests.Total [9 ms]",
        "  Error Message:",
        "   Assert.Equal() Failure",
        "Expected: 701",
        "Actual:   700",
    ),
    "server": ending(
        many("INFO request path=/{name} status=200 ms={value}\nDEBUG cache hit key={other}", 400),
        "INFO request path=/pay status=503 ms=17",
        "WARN pool exhausted after 30s",
        "Error: smoke test gave up",
        "    at main (smoke.js:9:3)",
        "",
        "Node.js v22.1.0",
    ),
    "quiet make": ending(
        many("  CC      drivers/{name}.o\nCXX {other}.lo", 600), "Getötet", "make: *** [all] Fehler 137"
    ),
    "compiler commands": ending(many("gcc -O2 -Iinclude -c src/{name}.c -o {name}.o", 500), "ld: cannot find -lpay"),
    "ctest": amid(
        "        Start {n}: {name}_error\n{n}/600 Test #{n}: {name}_error ..........   Passed    0.{value} sec",
        "301/600 Test #301: tax ..........***Failed    0.01 sec",
        "totals differ by 3 cents",
    ),
    "surefire": amid(
        "[INFO] Running a.{name}.ShopTest\n[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s",
        "[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 2, Time elapsed: 1 s",
        "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 1 s <<< FAILURE!",
    ),
    "xdist": amid(
        "tests/test_a.py::test_{name}_error \n[gw1] [ 9%] PASSED tests/test_a.py::test_{name}_error ",
        "[gw0] [ 9%] FAILED tests/test_a.py::test_tax",
    ),
    "goroutines": amid(
        "goroutine {n} [select]:\nnet/http.serve(0xc0)\n\t/usr/local/go/src/net/http/server.go:{value} +0xf0\n",
        "goroutine 7 [chan receive]:",
        "shop.TestPay(0xc0)",
        "\t/go/src/example.test/shop/pay_test.go:41 +0x1",
    ),
    "killed": ending(
        many("tests/test_{other}.py::test_{name} PASSED [ {n}%]", 500),
        "tests/test_big.py::test_export_all",
        "/tmp/step.sh: line 1:  2211 Getötet                pytest -v",
    ),
}

# The run succeeded, and one line is not like the rest.
ODD_LINES = {
    "skipped": amid("tests/test_a.py::test_{name} PASSED [ 9%]", "tests/test_a.py::test_rows SKIPPED (no db) [ 9%]"),
    "skipped in TAP": amid("ok {n} sends the {name} mail", "ok 900 sends the bill # skip no server"),
    "status": amid("INFO request path=/{name} status=200 ms={value}", "INFO request path=/pay status=500 ms=17"),
    "slow": amid("Fetching {name} took {value} ms", "Fetching prices took 91234 ms"),
    "none": amid("DEBUG item {name} price {value}", "DEBUG item token price None"),
    "rare outcome": amid("Processing {name}.csv ... done", *many("Processing {name}.csv ... empty", 9, start=700)),
    "coverage": amid("ok  \texample.test/{name}\t0.{value}s", "ok  \texample.test/pay\t0.1s\tcoverage: 2.0%"),
    "five other outcomes": amid(
        "Syncing {name} 1.{n}.0 all_good", *(f"Syncing pay 1.0.0 lost_{word(n)}" for n in range(5))
    ),
    "russian": amid("Сборка модуля {name} ({n} из 600)", "Модуль оплаты пропущен: нет ключа"),
    "japanese": amid("[{n}/600] コンパイル中 {name}", "設定ファイルが古いため既定値を使います"),
}

# Every line is what the command was run for.
NOT_ROUTINE = {
    "findings": many("shop/{name}.py:{value}:1: F401 `{other}` imported but unused"),
    "findings with no line number": many("Unused export {other} in src/{name}.ts", 400),
    "findings with a place in words": many("Regel {other} verletzt in {name}.sql, Zeile {value}", 400),
    "rows between single blanks": many("account {name} {value} active", 500),
    "rows that end in a state": many("order {name} of {other} is pending", 500),
    "rows with a time": many("2027-01-04 10:00:00 {name} paid {value}.00 EUR"),
    "new versions": many("    Updating {name} v1.{n}.0 -> v1.{n}.1"),
    "timings": many("{name} time: [{value}.1 ms {value}.3 ms]", 400),
    "advisories": many("HIGH CVE-2026-{value} in {name} 1.{n}.0 fixed in 2.0.0"),
    "what was deleted": many("Deleting snapshot {name} ({value} MB)", 400),
    "findings that start like progress": many(
        "Trailing blanks in {name}.md [{value}]\nMD001 {name}.md nesting is wrong"
    ),
    "findings in Russian": many('src/{name}.ts({value},14): Тип "string" не может быть назначен'),
    "findings under files": many("/srv/{name}.js\n  {value}:5  '{other}' is assigned but never used\n"),
    "one message at many places": many("no method named `total`\n --> src/{name}.rs:{value}:9\n"),
    "a list under a heading": ["Untracked files:", *many("\tnew file: src/{name}.py", 500)],
    "a padded table": many("{name}-{n:<6}  1/1   Running   {value:<6}  4d"),
    "a table with bars": many("| {value} | {name} | basic | {other} |"),
    "numbered files": many("data/part-{value}.csv", 700),
    "CSV": many("{value},{name},basic plan,{other}", 400),
    "JSON rows": many('{{"id": {value}, "name": "{name}", "state": "open", "k{n}": 1}}'),
    "YAML": many("kind: Deployment\nmetadata:\n  name: {name}\nspec:\n  replicas: {value}\n---", 150),
    "source": many("def {name}(order):\n    total = order.net * {value}\n    return total\n", 200),
    "a plan": many('  # db.{name} will be destroyed\n  - resource "db" "{name}" {{\n      - id = {value}\n    }}', 120),
    "prose": many("The {name} page must show the {other} of the month, {name} and {other} alike.", 1)
    + [" ".join(word(n * k % 1000) for k in range(1, 12)) for n in range(1, 200)],
}
