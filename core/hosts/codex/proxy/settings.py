"""What the launcher tells the proxy's process. It goes through a pipe: a provider's URL may hold a credential."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ProxySettings:
    launcher: int  # its pid
    folder: str  # private to this launch
    codex: str  # the program
    base_url: str = ""
    accounts_url: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    level: int | None = None
    shell: bool = False
    compacts_at_tokens: int = 0
    relay_only: bool = False  # pass everything on, with no engine
    probe: bool = False  # for `dopt doctor`: pass nothing on
