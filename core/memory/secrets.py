"""Hides keys, tokens and passwords in text that is about to be kept."""

import re

from dopt.core.memory.secret_places import places

MASK = "[masked]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{5,50}-----|\Z)", re.DOTALL
)
_BY_PREFIX = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|pk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{12,} | sk-(?:ant|proj|or)-[\w-]{8,} | sk-[A-Za-z]{20,}
      | (?:gh[pousr]|github_pat|npm|hf|gsk|whsec|dop_v1|shpat|lin_api|sbp|r8)_(?:\w{30,}|(?=\w{0,40}\d)\w{16,})
      | (?:glpat|xox[abeprs]|xapp|pypi|xai|tvly|pplx|GOCSPX)-(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}
      | (?:AKIA|ASIA|LTAI|AKID)[0-9A-Za-z]{12,} | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* | \d{8,10}:AA[\w-]{30,}
    )""",
    re.VERBOSE | re.ASCII,
)
# A name that suggests a secret, what links it to a value, and the value. `_is_secret` decides.
_NAMED = re.compile(
    r"""(?P<name>(?P<password>pass(?:word|wd|phrase|code)|(?<![a-z])(?-i:pwd|pw|(?<=_)PWD?)|_pass|密码|密碼|口令)
          |secret|token|credentials?|key|密钥|秘钥|密鑰|金鑰|令牌)
        (?P<link>(?:[_-](?:id|base|value|\d))?["'`*]{0,3}[ \t]{0,20}
            (?:(?P<sign>:=|=>|[:=：])|是|为|為|改成|改为)[*]{0,2}\s{0,20}
          |[ ](?:(?:for|of|to|on)[ ](?:[\w.@-]{1,40}[ ]){1,4}?)?(?P<verb>is|was|to)(?:[ ]now)?:?\s{1,3}|[ ]?(?<![a-z]))
        (?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[!-~]{1,60})""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_REST_OF_VALUE = re.compile(r"[!-~]+")  # only its start is judged, or a long line of names would take long
_PLACEHOLDER = re.compile(r"\[masked\].*|\$[{(].*|\$[A-Z_][A-Z0-9_]*|%\w+%|<[\w -]+>|\{\{.*|\{\w*\}|\*+|\.+|")
# The start of a value that only says where the secret is: a variable, path, address or call.
_REFERENCE = re.compile(r"\[masked\]|[=:]|\$[{(]|\$[A-Z_]+$|<|\{\{|~?\.{0,2}/[a-z.]|https?:|[\w.]+[(\[]", re.ASCII)
_PLAIN_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]++)(?:[ _./-]{1,2}(?:[A-Z]?[a-z]++|[A-Z]++)|[A-Z][a-z]++)*+")
# Words that follow "password" in prose and in type annotations.
_NO_VALUE = frozenset(
    "str string text none null nil true false required optional empty wrong incorrect invalid missing correct "  # noqa: SIM905
    "not the a an in on set too still now being always never also just only stored sent used hashed expired "
    "what that this it my your no ok fine right there be reset same different valid needed "
    "weak strong long short sent kept shown hidden visible blank plain fetched read written lost from for".split()
)
_RANDOM = re.compile(r"(?<![A-Za-z0-9+_-])[A-Za-z0-9+_-]{32,}+={0,2}")
_CASE_OR_DIGIT_CHANGE = re.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]")


def mask(text: str) -> str:
    """Known token formats, values that a name or place gives away, and long random strings become `[masked]`."""
    text = _BY_PREFIX.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    for place in places():
        text = place.sub(_mask_in_place, text)
    return _RANDOM.sub(lambda found: MASK if _is_random(found[0]) else found[0], _mask_named(text))


def _mask_in_place(found: re.Match[str]) -> str:
    """The quotes around a secret stay, and so does a variable or placeholder that stands for one."""
    secret = found["secret"]
    quote = secret[0] if len(secret) > 1 and secret[0] in "\"'" and secret[-1] == secret[0] else ""
    if _PLACEHOLDER.fullmatch(secret.strip(quote)):
        return found[0]
    return found.string[found.start() : found.start("secret")] + quote + MASK + quote


def _mask_named(text: str) -> str:
    pieces, kept, position = [], 0, 0
    while found := _NAMED.search(text, position):
        quoted = found["value"][0] in "\"'`" and found["value"][-1] == found["value"][0]
        value = found["value"][1:-1] if quoted else found["value"].rstrip(".,;:)\"'`")
        position = found.end("name")  # a harmless value may itself hold a name
        if _is_secret(found, value, quoted):
            start = found.start("value") + (1 if quoted else 0)
            pieces += [text[kept:start], MASK]
            rest = None if quoted else _REST_OF_VALUE.match(text, found.end())
            kept = position = rest.end() if rest else start + len(value)
    return "".join(pieces) + text[kept:]


def _is_secret(found: re.Match[str], value: str, quoted: bool) -> bool:
    if len(value) < 3 or value.lower() in _NO_VALUE or _REFERENCE.match(value):
        return False
    stated = bool(found["link"].strip())
    plain = bool(_PLAIN_WORDS.fullmatch(value))
    if found["password"]:
        describes = plain and not quoted and value.endswith(("ed", "ing", "ly"))  # "the password is validated"
        flag = found.string.endswith("--", 0, found.start())
        return (
            bool(found["sign"])
            or flag
            or (quoted and found["name"].isupper())  # as SQL gives one
            or (stated and not describes and (found["verb"] != "to" or quoted))
            or (not plain and len(value) >= 6)
        )
    before = found.string[max(0, found.start() - 12) : found.start()].lower().rstrip("_- ")
    if found["name"] in ("key", "Key") and not before.endswith(
        ("api", "access", "secret", "private", "app", "license")
    ):
        return len(value) >= 16 and len(_CASE_OR_DIGIT_CHANGE.findall(value)) >= 5 and not plain
    if found["sign"] and (found["name"].isupper() or quoted or "=" in found["sign"]):
        return len(value) >= 6 and not value.isdigit() and not (plain and "." in value)
    return len(value) >= (8 if stated else 16) and not plain and bool(_CASE_OR_DIGIT_CHANGE.search(value))


def _is_random(word: str) -> bool:
    """Mixed case and digits that change often. Commit hashes and UUIDs, which have one case, are worth keeping."""
    mixed = word != word.lower() and word != word.upper() and any(map(str.isdigit, word))
    return mixed and len(_CASE_OR_DIGIT_CHANGE.findall(word)) > len(word) / 4.5
