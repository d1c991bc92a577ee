from tests.core.savings.arrival import Context, build_log, source, with_numbers, word


def test_a_reread_shows_what_changed():
    context, lines = Context(), source(100)
    context.read("src/a.py", lines)
    assert context.read("src/a.py", [*lines[:40], "\tadded  ", *lines[40:]]).split("\n") == [
        "[dopt: lines 1-40 as in the last Read of it; recover r2 lines 1-40]",
        "41\t\tadded  ",
        "[dopt: lines 42-101 (were 41-100) as there]",
    ]
    assert context.last.pointers == {1}


def test_text_without_numbers_keeps_its_first_line_and_names_the_command():
    context, lines = Context(), source(60)
    context.run("cat a.py", "\n".join(lines))
    assert context.run("sed -n 11,40p a.py", "\n".join(lines[10:40])).split("\n") == [
        lines[10],
        "[dopt: next 29 lines as in the earlier `cat a.py`; recover r2 lines 12-40]",
    ]


def test_nothing_points_to_a_result_that_has_left_the_context():
    context, lines = Context(), source(60)
    context.read("a.py", lines)
    context.seen.drop(1)
    assert context.read("a.py", lines) == with_numbers(lines)


def test_a_pointer_never_leads_to_a_pointer():
    context, lines = Context(), source(60)
    context.read("a.py", lines)
    context.read("a.py", lines)
    context.result("Edit", {"file_path": "b.py"}, "done")
    context.read("a.py", lines)
    assert context.last.pointers == {1}
    context.seen.drop(1)
    context.result("Edit", {"file_path": "b.py"}, "done")
    assert context.read("a.py", lines) == with_numbers(lines)


def test_a_model_that_asks_again_at_once_gets_the_text():
    context, lines = Context(), source(60)
    assert [context.read("a.py", lines) == with_numbers(lines) for _ in range(3)] == [True, False, True]


def test_a_model_that_reads_two_files_in_turn_gets_their_text():
    context, files = Context(), {"a.py": source(60), "b.py": source(120)[60:]}
    whole = [context.read(name, lines) == with_numbers(lines) for _ in range(3) for name, lines in files.items()]
    assert whole == [True, True, False, False, True, True]


def test_a_diff_points_to_the_lines_that_it_removes():
    context, lines = Context(), source(60)
    context.read("a.py", lines)
    shown = context.run("git diff", "\n".join(["@@ -1,60 +0,0 @@", *(f"-{line}" for line in lines)]))
    assert shown.split("\n")[1:] == [
        f"-{lines[0]}",
        "[dopt: next 59 lines removed as in the last Read of a.py; recover r2 lines 3-61]",
    ]


def test_a_change_of_blanks_alone_is_shown():
    context, lines = Context(), source(60)
    context.read("a.py", lines)
    spaced = [line.replace("\t", "    ") for line in lines]
    assert context.read("a.py", spaced) == with_numbers(spaced)


def test_numbers_that_do_not_count_lines_are_never_hidden():
    context, lines = Context(), source(60)
    context.run("grep -n compute a.py", "\n".join(f"{n * 3}:{line}" for n, line in enumerate(lines)))
    moved = "\n".join(f"{n * 4 + 1}:{line}" for n, line in enumerate(lines))
    assert context.run("grep -n compute a.py", moved) == moved


def test_a_diff_points_to_what_was_written_and_keeps_its_signs():
    context, lines = Context(), source(60)
    context.result("Write", {"file_path": "a.py", "content": "\n".join(lines)}, "File created")
    diff = ["@@ -1,31 +1,60 @@", *(f" {line}" for line in lines[:30]), "-gone", *(f"+{line}" for line in lines[30:])]
    assert context.run("git diff", "\n".join(diff)).split("\n")[1:] == [
        f" {lines[0]}",
        "[dopt: next 29 lines as in the last Write of a.py; recover r2 lines 3-31]",
        "-gone",
        f"+{lines[30]}",
        "[dopt: next 29 lines added as there]",
    ]


def test_a_merge_conflict_is_shown_whole():
    context, lines = Context(), source(60)
    context.read("a.py", lines)
    conflict = ["<<<<<<< HEAD", *lines, "=======", "other", ">>>>>>> topic"]
    assert context.read("a.py", conflict) == with_numbers(conflict)


def test_a_repeated_log_still_shows_its_error_and_its_last_line():
    context = Context("dedupe")
    lines = build_log(60)
    lines[30], lines[-1] = "src/a.c:3: error: no member named size", "all done"
    context.log("\n".join(lines))
    context.result("Edit", {"file_path": "b.py"}, "done")
    shown = context.log("\n".join(lines)).split("\n")
    assert [line for line in shown if not line.startswith("[dopt:")] == [lines[0], *lines[30:32], "all done"]


def test_a_watch_command_shows_what_each_frame_changed():
    frame = [f"job {word(n)} is still pending" for n in range(20)]
    later = [*frame[:10], "job kaloka has passed", *frame[11:]]
    context = Context("dedupe", budget=1000)
    shown = context.log("\n".join([*frame, *frame, *later, "end"]))
    assert shown.startswith("\n".join(frame))
    assert "job kaloka has passed" in shown
    assert shown.count("as above") == 3
    assert not context.last.pointers


def test_an_edits_verdict_is_never_a_pointer():
    context, verdict = Context(), f"The file /{'folder/' * 40}a.py has been updated."
    assert [context.result("Edit", {"file_path": "a.py"}, verdict) for _ in range(2)] == [verdict, verdict]
