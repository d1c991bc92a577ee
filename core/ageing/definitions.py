"""Finds what source code defines, in a whole file or in any range of one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from dopt.core.ageing.lexing import blanked

_HEADER_LINES = 16  # a signature may wrap over this many
_LONGEST_LINE = 400  # a longer one is generated, and is slow to lex
_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]++\))?|public|private|protected|internal|static|async|abstract|sealed"
    r"|override|partial|readonly|unsafe|final|open|data|local|inline|suspend|virtual|typedef|extern(?: \"++)?"
    r"|const(?= (?:fn|enum|unsafe))|case(?= class)|enum(?= class)|record(?= struct| class)) )*+"
)
_TYPE = re.compile(
    _MODIFIERS + r"(?:class|struct|enum|trait|interface|type|record|module|defmodule|mod|namespace|object|extension"
    r"|protocol|union|message|service|impl(?:<.*?>(?= ))?) (?:.+ for )?(?P<name>[\w$][\w$.]*+)(?! ?[.?,)]| in\b)"
)
_FUNCTION = re.compile(
    _MODIFIERS + r"(?:defp?|fn|func|fun|function\*?|sub|rpc|macro_rules!) (?:\([^)]*+\) |<[^>]*+> )?"
    r"(?P<name>[\w$][\w$.:?!-]*+)"
)
_ARROW = re.compile(
    _MODIFIERS + r"(?:(?:const|let|var) )?(?P<name>[\w$#.]++)(?: ?:[^=]++)? ?= (?:use\w++\( ?|\w*[mM]emo\( ?)?"
    r"(?:async )?(?:function\b|(?:<[^>]*+>)?\(.*\)(?::[^=]++)? ?=>|\w++ =>)"
)
_METHOD = re.compile(
    r"(?:(?:[\w$.:<>\[\]?,*&~@]++|\([\w ,?<>\[\]]++\)) )*?[*&#~]*+(?P<name>[\w$:~-]++)\??(?:<[^()]*>)? ?\("
)
_STATEMENT = re.compile(
    r"(?:if|else|elif|for|foreach|while|do|switch|case|catch|try|return|throw|new|await|yield|using|lock|match|when"
    r"|with|synchronized|fixed|typeof|end\Z|pass\Z|super|function|async ?\()\b"
)
_AFTER_PARAMETERS = re.compile(r" ?(?:\{|=>|(?::|->|throws|where|const|noexcept|override|async)[^;=]*?(?:\{|=>))")
_TEST = re.compile(r"(?:(?P<group>describe|context|suite)|it|test|@test)(?:\.\w++)?[( ](?P<name>\"++)")
_TEST_HOOK = re.compile(r"(?:before|after)(?:Each|All)?\(")
_BLOCK = re.compile(
    r"(?:(?:resource|data|variable|output|module|provider) (?P<name>\"[\" ]*\") \{"
    r"|(?i:create (?:or replace |unique )?(?:table|view|index|function|trigger|type) (?:if not exists )?)"
    r"(?P<table>[\w.\"]++))"
)
_VALUE = re.compile(
    _MODIFIERS
    + r"(?:(?:const|static|var|let|val) (?:mut )?|(?=\w++(?:: [^=]++)? ?= ))(?P<name>[\w$]++)(?= ?[:=]| [\w*\[])"
)
_GROUP = re.compile(r"(?:const|var|type) \(\Z")
_MEMBER = re.compile(r"(?:[\w<>\[\]?,.*&()]++ )*?(?P<name>[A-Za-z_$][\w$]*+)\??(?: ?[:=;,({]|\Z)")
_GO_MEMBER = re.compile(r"\*?(?P<name>[\w.]++)")
_WITHOUT_FUNCTION_KEYWORD = frozenset({"typescript", "csharp", "java", "cpp", "dart", "groovy", "bash"})
_CLOSES_STRING_FIRST = re.compile(r"[^`]*+(?<=\n)`[;,)\n]")
_MULTILINE_QUOTES = {"python": '"""', "go": "`", "typescript": "`"}


class Role(Enum):
    TYPE = auto()  # or a module, or a group of tests: what it holds is listed too
    FUNCTION = auto()
    VALUE = auto()  # a constant, a field or a variant


@dataclass(frozen=True)
class Definition:
    row: int  # counted from 0 in the text
    depth: int
    name: str
    signature: str  # as written, on one line
    role: Role


def definitions(lines: list[str], language: str, *, from_start: bool) -> list[Definition]:
    """Nothing inside a function is listed. A range may begin inside a comment or a string, so that is tried too."""
    lines = [line if len(line) <= _LONGEST_LINE else "" for line in lines]
    text, openers = "\n".join(lines), [""]
    if not from_start:
        if "*/" in text.partition("/*")[0]:
            openers.append("/*")
        if language in ("go", "typescript") and _CLOSES_STRING_FIRST.match(text):
            openers = ["`"]
        elif (quote := _MULTILINE_QUOTES.get(language)) and (
            quote in text if len(quote) > 1 else text.count(quote) % 2
        ):
            openers.append(quote)
    readings = (blanked(opener + text, language)[len(opener) :].split("\n") for opener in openers)
    return max((list(_walk(lines, code, language)) for code in readings), key=len)


def _walk(lines: list[str], code: list[str], language: str) -> Iterator[Definition]:
    """`code`: the lines with comments and strings blanked. Indentation tells what lies inside what."""
    scopes: list[tuple[int, Role]] = []
    resume = 0
    for row, line in enumerate(code):
        start = line.strip()
        if row < resume or not start or start[0] in '{)"' or start.startswith("where") or start.endswith("public:"):
            continue
        indent = len(line) - len(line.lstrip())
        while scopes and scopes[-1][0] >= indent:
            scopes.pop()
        if (scopes and scopes[-1][1] is not Role.TYPE) or not (start[0].isalpha() or start[0] in "_$#@*~"):
            continue
        if _TEST_HOOK.match(start):
            scopes.append((indent, Role.FUNCTION))
            continue
        if _GROUP.match(start):
            scopes.append((indent, Role.TYPE))
            continue
        shape, written, end = _header(lines, code, row)
        found, role = _classified(shape, language, in_type=bool(scopes), at_margin=indent == 0)
        if found:
            first, last = found.span(found.lastgroup or 0)
            if (name := written[first:last].rstrip(":")) in lines[row]:
                yield Definition(row, len(scopes), name, _signature(shape, written, role, last), role)
            scopes.append((indent, role))
            resume = end if role is not Role.VALUE and not _TEST.match(shape) else 0


def _header(lines: list[str], code: list[str], row: int) -> tuple[str, str, int]:
    """A statement up to its body, on one line: blanked, as written, and the row after it."""
    shapes, written, depth, end = [], [], 0, row
    for end in range(row, min(row + _HEADER_LINES, len(code))):
        line = code[end]
        first, last = len(line) - len(line.lstrip()), len(line.rstrip())
        if first < last:
            shapes.append(line[first:last])
            written.append(lines[end][first:last])
        depth += line.count("(") - line.count(")")
        following = code[end + 1].lstrip() if end + 1 < len(code) else ""
        if line.rstrip().endswith("=> {") or (depth <= 0 and not following.startswith(("{", "=>", ": base", ": this"))):
            break
    return " ".join(shapes), " ".join(written), end + 1


def _classified(shape: str, language: str, *, in_type: bool, at_margin: bool) -> tuple[re.Match[str] | None, Role]:
    if found := _TEST.match(shape):
        return found, Role.TYPE if found["group"] else Role.FUNCTION
    if found := _BLOCK.match(shape) or _FUNCTION.match(shape):
        return found, Role.FUNCTION
    if found := _TYPE.match(shape):
        return found, Role.TYPE
    if _STATEMENT.match(shape) or shape.startswith(("@", "import ", "from ")):
        return None, Role.VALUE
    if language == "typescript" and (found := _ARROW.match(shape)):
        return found, Role.FUNCTION
    is_method = language in _WITHOUT_FUNCTION_KEYWORD and (found := _METHOD.match(shape))
    if is_method and found and _AFTER_PARAMETERS.match(shape, _closing(shape, found.end())):
        return found, Role.FUNCTION
    if in_type:
        return (_GO_MEMBER if language == "go" else _MEMBER).match(shape), Role.VALUE
    return _VALUE.match(shape) if at_margin else None, Role.VALUE


def _closing(shape: str, start: int) -> int:
    """The place after the parenthesis that closes the one before `start`."""
    depth = 1
    for found in re.finditer(r"[()]", shape[start:]):
        depth += 1 if found[0] == "(" else -1
        if not depth:
            return start + found.end()
    return len(shape)


def _signature(shape: str, written: str, role: Role, name_end: int) -> str:
    if _TEST.match(shape):
        written = written[:name_end] + (")" if "(" in shape[:name_end] else "")
    elif role is not Role.VALUE:
        written = written.removesuffix("{").rstrip().removesuffix(":")
    return " ".join(written.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(",;")
