"""Where a placeholder stands in a bash command, and how a value is quoted there."""

import re

from dopt.core.tools.templates.scanner import MAX_DEPTH, SLOT, MisplacedError, Scanner, Slot, UnsureError, Value

_BREAKS = " \t\n;&|()<>"
_SINGLE = re.compile(r"'[^']*+'")
_ANSI = re.compile(r"\$'(?:[^'\\]|\\.)*+'", re.DOTALL)
_BACKTICKS = re.compile(r"`[^`\\'\"#<]*+`")
_BRACES = re.compile(r"\$\{(?![\s|])(?:[^{}'\"`\\(]|(?<=\$)\{\w+\})*+\}")
_ARITHMETIC_CHAR = r"[^()'\"`\\]"
_ARITHMETIC = re.compile(rf"\$?\(\((?:{_ARITHMETIC_CHAR}|\({_ARITHMETIC_CHAR}*+\))*+\)\)")
_SUBSCRIPT = re.compile(r"(?:[A-Za-z_]\w*+)?\[(?![\s\[])")
_SIMPLE_SUBSCRIPT = re.compile(r"\w*+\[[^\[\]\s'\"`\\()<>#;&|]*+\]")
_VARIABLE = re.compile(r"\$(?:[A-Za-z_]\w*+|[$#?!@*\d-])?", re.ASCII)
_COMMENT = re.compile(r"#[^\n]*+")
_HEREDOC = re.compile(r"<<(-?)[ \t]*+(?:'([\w.-]+)'|\"([\w.-]+)\"|\\([\w.-]+)|([\w.-]+))(?=[ \t\n;&|)<>])")
_KEYWORD = re.compile(r"(?:case|\[\[|\]\])(?=[ \t\n;&|)]|\Z)")
_PLAIN = re.compile(r"[\w./@%+:,-]+", re.ASCII)
_RESERVED = frozenset(
    {"if", "then", "elif", "else", "fi", "case", "esac", "in", "for", "select", "while", "until", "do", "done"}
    | {"function", "time", "coproc"}
)


def _in_single(value: str) -> str:
    return value.replace("'", "'\\''")


def _single_quoted(value: str) -> str:
    return f"'{_in_single(value)}'"


def _in_double(value: str) -> str:
    # bash marks quoted text with the bytes 1 and 127, and mishandles them beside a backslash in double quotes.
    # In a locale such as GBK, a backslash after a non-ASCII byte is half of a character and escapes nothing.
    if re.search(r'[\x01\x7f]|[^\x00-\x7f]["$`\\]', value):
        return f'"{_single_quoted(value)}"'
    return re.sub(r'["$`\\]', r"\\\g<0>", value)


def _word(value: Value) -> str:
    """Unquoted where that is safe, so that a host's rule such as `git push:*` sees what a person would type."""
    if isinstance(value, list):
        return " ".join(map(_word, value))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if _PLAIN.fullmatch(text) and text not in _RESERVED else _single_quoted(text)


class BashScanner(Scanner):
    def code(self, closer: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise UnsureError("brackets nested so deeply")
        heredocs: list[re.Match[str]] = []
        starts_word, testing, in_array = True, False, self.text.endswith("=(", 0, self.at)
        while self.at < len(self.text):
            character, ahead = self.text[self.at], self.text[self.at : self.at + 3]
            keyword = self.match_here(_KEYWORD) if starts_word else None
            if keyword and keyword[0] == "case" and closer:
                raise UnsureError("a `case` inside brackets")
            testing = keyword[0] == "[[" if keyword and keyword[0] != "case" else testing
            if character == closer:
                if heredocs:
                    raise UnsureError("a heredoc that leaves its brackets")
                self.at += 1
                return
            if ahead.startswith("\\\n"):
                self._join_lines(starts_word)
                continue
            if character == SLOT:
                self._bare(starts_word and not testing)
            elif character == "#" and starts_word:
                if testing or re.search(r"[@!?*+]\(|\)$", self.text[max(self.at - 200, 0) : self.at]):
                    raise UnsureError("a # that may be part of a pattern")
                self.skip_simple(_COMMENT, "a comment")
            elif starts_word and (self.match_here(_SUBSCRIPT) or (in_array and character == "[")):
                self.skip_simple(_SIMPLE_SUBSCRIPT, "[…]")
            elif ahead == "<<<":
                self.at += 3
            elif ahead.startswith("<<"):
                if not (heredoc := self.match_here(_HEREDOC)):
                    raise UnsureError("a heredoc")
                heredocs.append(heredoc)
                self.at = heredoc.end()
            elif character == "\n" and heredocs:
                self._bodies(heredocs)
            elif ahead.startswith("(("):
                self.skip_simple(_ARITHMETIC, "arithmetic")
            elif character == "(":
                self.at += 1
                self.code(")", depth + 1)
            elif character == "'":
                if not (string := self.match_here(_SINGLE)):
                    raise UnsureError("an open quote")
                self.quoted(string.end(), _in_single)
            elif ahead.startswith("$'"):
                self.skip_simple(_ANSI, "$'…'")
            elif ahead.startswith('$"'):
                raise UnsureError('$"…"')
            elif character == '"':
                self._double(depth)
            elif not self._expansion(depth, quoted=False):
                self.at += 1
            starts_word = character in _BREAKS

    def _bare(self, starts_word: bool) -> None:
        before, after = self.text[self.at - 1 : self.at], self.text[self.at + 1 : self.at + 2]
        whole = starts_word and before in (" ", "\t") and after in " \t\n;&|)"
        self.slots[self.at] = Slot(_single_quoted, _word if whole else None)
        self.at += 1

    def _join_lines(self, starts_word: bool) -> None:
        if not (starts_word and self.text[self.at - 1 : self.at] in (" ", "\t")):
            raise UnsureError("a word that a backslash continues on the next line")
        self.outline[self.at : self.at + 2] = "  "
        self.at += 2

    def _double(self, depth: int) -> None:
        self.quoted(self.at + 1, _in_double)
        while self.text[self.at : self.at + 1] != '"':
            if self.at >= len(self.text) or self.text.startswith("\\\n", self.at):
                raise UnsureError("an open or continued quote")
            if not self._expansion(depth, quoted=True):
                self.quoted(self.at + 1, _in_double)
        self.quoted(self.at + 1, _in_double)

    def _expansion(self, depth: int, *, quoted: bool) -> bool:
        """Pass over what means the same inside double quotes and outside."""
        ahead = self.text[self.at : self.at + 3]
        if ahead.startswith("\\"):
            self.skip(min(self.at + 2, len(self.text)), "after a backslash")
        elif ahead.startswith("`"):
            self.skip_simple(_BACKTICKS, "backticks")
        elif ahead == "$((" or ahead.startswith("$["):
            self.skip_simple(_ARITHMETIC, "arithmetic")
        elif ahead.startswith("$("):
            self.at += 2
            self.code(")", depth + 1)
        elif ahead.startswith("${"):
            self.skip_simple(_BRACES, "${…}")
        elif variable := self.match_here(_VARIABLE):
            self.at = variable.end()
            if self.text.startswith(SLOT, self.at) and variable[0] in ("$", "$$"):
                raise MisplacedError(self.at, "right after a $")
            if self.text.startswith(SLOT, self.at) and quoted:
                self.inserts[self.at] = '""'  # or the value would lengthen the variable's name
        else:
            return False
        return True

    def _bodies(self, heredocs: list[re.Match[str]]) -> None:
        for heredoc in heredocs:
            delimiter = re.escape(next(filter(None, heredoc.groups()[1:])))
            tabs = r"\t*" if heredoc[1] else ""
            end = re.compile(rf"\n{tabs}{delimiter}(?=\n|\Z)").search(self.text, self.at)
            # A backslash may join the delimiter to the line before, and in $(…) "EOF)" ends the text too.
            ambiguous = re.compile(rf"\\\n|\n{tabs}{delimiter}[^\n]*\)")
            if not end or ambiguous.search(self.text, self.at, end.end()):
                raise UnsureError("a heredoc")
            self.skip(end.end(), "in a heredoc")
        heredocs.clear()
