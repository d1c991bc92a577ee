"""Places that give a secret away, whatever it looks like: addresses, settings, commands' arguments and SQL.

Each pattern ends in the group `secret`. Every repeat before it is bounded, so that no text takes long to scan.
"""

import re
from functools import cache

_QUOTED = r"""'[^'\n]{1,200}'|"[^"\n]{1,200}\""""
_WORD = rf"""(?:{_QUOTED}|[^\s'"`]{{1,200}})"""
_ARGUMENT = rf"(?P<secret>(?!-){_WORD})"
_SAME_COMMAND = r"(?:\\\r?\n|[^\n|;&,`]){0,200}?"
_ASSIGNED = r"""["']?[ \t]{0,3}[:=][ \t]{0,3}"""

_IN_ADDRESSES = (
    # A password may hold a slash or an at sign. Digits and then a slash are a port, and a digest follows a tag.
    r"://[^\s/:@\[]{0,100}:(?!\d{1,5}[/?#,])"
    r"(?P<secret>[^\s/]{1,200}|[^\s@]{1,200}(?:@[^\s/]{0,100})?)(?=@(?!sha256:))",
    r"://(?P<secret>(?=[\w-]{0,40}\d)[\w-]{20,200})(?=@)",
    r"\b\w{1,60}:(?P<secret>[^\s:]{1,200})(?=@(?:tcp|unix)\()",
    r"https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)",
    r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature)=(?P<secret>[\w%+/=-]{16,})",
)

_IN_SETTINGS = (
    rf"""(?i)authorization{_ASSIGNED}["']?(?:bearer|basic|token)[ \t]{{1,3}}(?P<secret>[\w.~+/=-]{{4,}})""",
    r"(?i)\bbearer[ \t]{1,3}(?=[\w.~+/=-]{0,60}\d)(?P<secret>[\w.~+/=-]{8,})",
    r"""(?i)\bcookie:[ \t]{0,3}(?P<secret>[\w.-]{1,60}=[^\n"']+)""",
    # `pass` is also what tests do, so a count or a truth value stays, and after a colon a test's name.
    rf"(?i)\b(?:db|pg|sql|mysql|ssh|smtp|ftp|mail|admin|root|user)?pass=(?!(?:\d{{1,3}}|true|false)\b){_ARGUMENT}",
    rf"""\bpass["']?:[ \t]{{0,3}}(?P<secret>{_QUOTED}|(?=[^\s_]{{0,30}}\d)[^\s,]{{6,200}})""",
    # These names often have a harmless value, so it must be long, and more than words or a name in code.
    rf"""(?i)(?<![a-z])(?:auth|pat|salt|hmac|creds?){_ASSIGNED}["']?"""
    r"(?!(?-i:(?:[A-Z]{1,5}[a-z]{2,20}\d?){2,8}|[a-z]{1,20}\d?(?:[._-][a-z]{1,20}\d?){1,8})(?![\w+/=-])|\.{0,2}/)"
    r"(?P<secret>(?=[\w+/.-]{0,60}[\d+/=])[\w+/.=-]{8,})",
    rf"""(?<![A-Za-z])(?:PIN|pin){_ASSIGNED}["']?(?P<secret>\d{{4,8}})\b""",
    r"(?i)<[\w:-]{0,30}(?:password|passphrase|secret|token|api[_-]?key)>(?P<secret>[^<\n]{1,200})(?=</)",
    rf"\bmachine\s{{1,9}}\S{{1,100}}\s{{1,9}}login\s{{1,9}}\S{{1,100}}\s{{1,9}}password[ \t]{{1,9}}{_ARGUMENT}",
    rf"(?m)(?:^|--|(?i:config set ))(?:requirepass|masterauth)[ \t]{{1,9}}{_ARGUMENT}",
    rf"(?:\bauth ?= ?|Auth)\((?:{_QUOTED}|\w{{1,40}}), ?(?P<secret>{_QUOTED})",
)

# By program, what stands before a password. The same short option means a port or a path to most other programs.
_PASSWORD_OPTIONS = {
    r"(?:docker|podman|buildah|skopeo|nerdctl|oras|crane|registry|acr|az|oc|cf) login": "-p[ =]?",
    r"mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell": r"-p (?!\d{2,5}:\d)",
    r"mysql\w{0,6}|mariadb(?:-\w{1,9})?|7z[az]?|(?:un)?rar": r"-p(?!\d{2,5}:\d)",
    r"sshpass(?= -p)": "-p ?",
    r"(?:redis|valkey|keydb)-cli": "-a |AUTH ",
    r"sqlcmd|bcp|isql|(?:un)?zip|ipmitool|mosquitto_[ps]ub": "-P ?",
    r"ldap(?:search|add|modify|delete|passwd|whoami)": "-w ?",
    r"curl|http(?= )": r"""(?:-u|-U|-a|--user|--proxy-user|--auth)[ =]?["']?[^\s:]{1,100}:(?!//)""",
    r"smbclient|rpcclient": r"""-U ?["']?[^\s%]{1,100}%""",
    r"openssl": "pass:|-k ",
    r"htpasswd": r"-\w{0,4}b\w{0,4} \S{1,200} \S{1,100} ",
}
_IN_COMMANDS = (
    *(rf"\b(?:{name})\b{_SAME_COMMAND}\s(?:{option}){_ARGUMENT}" for name, option in _PASSWORD_OPTIONS.items()),
    r"\b(?:sqlplus|expdp|impdp) (?:-\w )?\w{1,60}/(?P<secret>[^\s@]{1,200})",
    rf"(?<!\S)(?:--pass|-(?:src|dest)?(?:store|key)pass)[ =]{_ARGUMENT}",
    rf"(?<!\S)--(?:[a-z]{{1,12}}-)?(?:token|secret|api-?key) (?=\S{{0,60}}\d){_ARGUMENT}",
    rf"\b(?:echo|printf)(?: -n)? {_ARGUMENT}"
    rf"(?= ?\| ?(?:sudo -S|chpasswd|{_SAME_COMMAND}--(?:password-stdin|with-token)))",
)

_IN_SQL = (
    r"(?i)\b(?:(?:create|alter) (?:user|role)|grant)\b[^;]{1,200}?\bidentified (?:with \w{1,40} )?(?:by|as) "
    rf"(?:password )?(?P<secret>{_QUOTED}|[^\s;]{{1,200}})",
    rf"\bIDENTIFIED (?:WITH \w{{1,40}} )?(?:BY|AS) (?:PASSWORD )?(?P<secret>{_QUOTED}|[^\s;]{{1,200}})",
    rf"(?i)\b(?:(?:with|login|encrypted) password |password\()(?P<secret>{_QUOTED})",
)


@cache
def places() -> list[re.Pattern[str]]:
    """Compiled at the first use, so that a sidecar starts sooner."""
    return [re.compile(pattern, re.ASCII) for pattern in (*_IN_ADDRESSES, *_IN_SETTINGS, *_IN_COMMANDS, *_IN_SQL)]
