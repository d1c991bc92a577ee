"""Where a placeholder stands in a PowerShell command, and how a value is quoted there."""

import re

from dopt.core.tools.templates.scanner import MAX_DEPTH, SLOT, MisplacedError, Scanner, Slot, UnsureError, Value

_SINGLES, _DOUBLES = "'‘’‚‛", '"“”„'  # PowerShell takes curly quotes for straight ones
_QUOTES = _SINGLES + _DOUBLES
_CLOSERS = {"(": ")", "{": "}"}
_BREAKS = " \t\r\n;|&(){},"
_SINGLE = re.compile(f"[{_SINGLES}](?:[^{_SINGLES}]|[{_SINGLES}]{{2}})*+[{_SINGLES}]")
_DOUBLED = re.compile(f"[{_DOUBLES}]{{2}}")
_HERE = re.compile(
    rf"@[{_SINGLES}][ \t]*+(?=[\r\n]).*?[\r\n][{_SINGLES}]@|@[{_DOUBLES}][ \t]*+(?=[\r\n])(?:[^$`]|\$(?![({{])|`.)*?"
    rf"[\r\n][{_DOUBLES}]@",
    re.DOTALL,
)
_COMMENT = re.compile(r"#[^\r\n]*+|<#.*?#>", re.DOTALL)
_BRACED = re.compile(r"\$\{[\w:]*+\}")
_ARITHMETIC_CHAR = rf"[^(){_QUOTES}`#]"
_SUBEXPRESSION = re.compile(rf"\$\((?:{_ARITHMETIC_CHAR}|\({_ARITHMETIC_CHAR}*+\))*+\)")
_VARIABLE = re.compile(r"\$[\w:?$^]*+")
# What may stand right before a quoted string without making it part of a bare word, which would be globbed.
_LEAD = re.compile(r"-[\w-]++:|\$[\w:.]++[+]?=|[\d*]?>>?")
_OPTION = re.compile(r"--?[\w-]++=")
_TAKES_ARRAY = re.compile(
    r"(?:(?:^|[;|({=\n])\s*+(?:[A-Z]\w++-[A-Z][^;|\n]*+)?|\$\w++ in )\Z"
)  # a cmdlet or an expression
_KEY = re.compile(r"\w++=")
_PLAIN_WORD = re.compile(rf"(?:[\w./\\:=+%-]|(?<=[\w{SLOT}])@|{SLOT})++(?=[{re.escape(_BREAKS)}]|\Z)")


def _in_single(value: str) -> str:
    return re.sub(f"[{_SINGLES}]", r"\g<0>\g<0>", value)


def _in_double(value: str) -> str:
    return re.sub(f"[{_DOUBLES}$`]", r"`\g<0>", value)


def _single_quoted(value: str) -> str:
    return f"'{_in_single(value)}'"


def _word(value: Value) -> str:
    """Text is always quoted: in `$x = ls` a bare word would be run."""
    if isinstance(value, list):
        return " ".join(map(_single_quoted, value))  # a program would get the items of an array globbed
    if isinstance(value, bool):
        return f"${str(value).lower()}"
    return str(value) if isinstance(value, int) and value >= 0 else _single_quoted(str(value))


def _word_or_array(value: Value) -> str:
    return f"@({', '.join(map(_single_quoted, value))})" if isinstance(value, list) else _word(value)


class PowerShellScanner(Scanner):
    def code(self, closer: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise UnsureError("brackets nested so deeply")
        in_table = self.text.endswith("@{", 0, self.at)
        word = self.at  # where the present word began
        while self.at < len(self.text):
            character, ahead = self.text[self.at], self.text[self.at : self.at + 3]
            if self.at == word and (lead := self.match_here(_LEAD) or (self.match_here(_KEY) if in_table else None)):
                word = self.at = lead.end()
            elif self.at == word and (plain := self.match_here(_PLAIN_WORD)) and SLOT in plain[0]:
                self._plain_word(plain)
            elif character == SLOT:
                raise MisplacedError(self.at, "in a word that has other syntax (put the whole word in double quotes)")
            elif character == "`":
                self.skip(min(self.at + 2 + (ahead == "`\r\n"), len(self.text)), "after a backtick")
            elif character == "#" or ahead.startswith("<#"):
                if self.at != word:
                    raise UnsureError("a # inside a word")
                self.skip_simple(_COMMENT, "a comment")
            elif re.fullmatch("[-–—―]{2}%", ahead):
                raise UnsureError("--%")
            elif character == "@" and ahead[1:2] and ahead[1] in _QUOTES:
                if self.at != word:
                    raise UnsureError("a here-string inside a word")
                self.skip_simple(_HERE, "a here-string")
            elif ahead.startswith("${"):
                self.skip_simple(_BRACED, "${…}")
            elif character in _QUOTES:
                self._string(word)
            else:
                self.at += 1
                if character == closer:
                    return
                if character in _CLOSERS:
                    self.code(_CLOSERS[character], depth + 1)
                word = self.at if character in _BREAKS else word

    def _plain_word(self, word: re.Match[str]) -> None:
        """`--out=dir/{{name}}.txt` becomes one quoted string."""
        if word[0] == SLOT:
            before = "".join(self.outline[max(self.at - 300, 0) : self.at])
            self.slots[self.at] = Slot(_single_quoted, _word_or_array if _TAKES_ARRAY.search(before) else _word)
            self.at += 1
        else:
            self.inserts |= dict.fromkeys(word.span(), "'")
            self.quoted(word.end(), _in_single)

    def _string(self, word: int) -> None:
        start = self.at
        if self.text[start] in _DOUBLES:
            self._double()
        elif string := self.match_here(_SINGLE):
            self.quoted(string.end(), _in_single)
        else:
            raise UnsureError("an open quote")
        inside = self.text.find(SLOT, start, self.at)
        if inside < 0 or start == word:
            return
        if not _OPTION.fullmatch(self.text, word, start) or self.text[self.at : self.at + 1] not in _BREAKS:
            raise MisplacedError(inside, "in quotes that begin inside a word (put the whole word in the quotes)")
        # A program would get `--name="*"` globbed, but not `"--name=*"`.
        self.inserts[word] = self.text[start]
        self.dropped.add(start)

    def _double(self) -> None:
        self.quoted(self.at + 1, _in_double)
        while self.at < len(self.text):
            ahead = self.text[self.at : self.at + 2]
            if ahead == "`u":
                raise UnsureError("a `u escape")
            if ahead[0] == "`" or self.match_here(_DOUBLED):
                self.skip(self.at + len(ahead), "after a backtick")
            elif ahead == "$(":
                self.skip_simple(_SUBEXPRESSION, "a $(…) inside quotes")
            elif ahead == "${":
                self.skip_simple(_BRACED, "${…}")
            elif variable := self.match_here(_VARIABLE):
                self.skip(variable.end(), "")
                if self.text.startswith(SLOT, self.at):
                    raise MisplacedError(self.at, "right after a $ or a variable (write ${name})")
            else:
                self.quoted(self.at + 1, _in_double)
                if ahead[0] in _DOUBLES:
                    return
        raise UnsureError("an open quote")
