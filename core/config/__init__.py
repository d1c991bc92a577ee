"""The user's settings: one TOML file, every key optional."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dopt.core.home import home


@dataclass(frozen=True)
class PriceOverride:
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None


@dataclass(frozen=True)
class Config:
    level: int = 0
    rearm: int = 0
    shell: Literal["auto", "bash", "pwsh", "off"] = "auto"
    shell_timeout_s: float = 60
    shell_idle_s: float = 900
    tools_dir: Path = field(default_factory=lambda: home() / "tools")
    depth: Literal["standard", "deep", "extreme"] = "standard"
    modes: dict[str, bool] = field(default_factory=dict)
    budget: int | None = None  # characters; None: the depth's
    budgets: dict[str, int] = field(default_factory=dict)  # by tool
    error_factor: float = 2
    head_ratio: float = 0.25
    tail_ratio: float = 0.35
    min_gain: int = 40  # characters
    leave_alone: tuple[str, ...] = ()
    hidden_tools: tuple[str, ...] = ()
    recovery: bool = True
    recall_max_chars: int = 1200
    recall_max_notes: int = 3
    recall_tracked: bool = False
    retention_days: float = 30
    prices: dict[str, PriceOverride] = field(default_factory=dict)  # by model
    language: Literal["auto", "en", "zh"] = "auto"
    theme: str = "dark"
    keys: dict[str, str] = field(default_factory=dict)
    problems: tuple[str, ...] = ()  # what was wrong with the file; those keys have their defaults


def config_path() -> Path:
    return home() / "config.toml"


def load_config() -> Config:
    """Never raises: a wrong key keeps its default and is named in `problems`."""
    path = config_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except UnicodeDecodeError:
        return Config(problems=(f"{path}: not UTF-8 text; save it as UTF-8",))
    except OSError as error:
        return Config(problems=(f"{path}: {error.strerror}",))
    from dopt.core.config.check import parse_config  # pydantic is slow to import

    return parse_config(text, path)
