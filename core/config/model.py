"""Every key of the config file, with its type, limits and default. Each is declared here and nowhere else."""

import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dopt.core.base.home import home
from dopt.core.config.modes import DepthName, mode_name
from dopt.core.protocol.tiers import parse_level, parse_rearm

MIN_BUDGET_CHARS = 200


def as_word(value: object) -> str:
    """A key or a choice as people type it, in its one spelling: `Leave-Alone` is `leave_alone`."""
    return str(value).strip().lower().replace("-", "_")


def _choice(**other_spellings: str) -> BeforeValidator:
    return BeforeValidator(lambda value: other_spellings.get(as_word(value), as_word(value)))


def _split_names(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Switch = Annotated[bool, BeforeValidator(lambda value: as_word(value) if isinstance(value, str) else value)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
Budget = Annotated[int, Field(ge=MIN_BUDGET_CHARS)]  # characters
Share = Annotated[float, Field(ge=0, le=1)]
Price = Annotated[float, Field(ge=0)]


class _Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, defer_build=True
    )


class PriceOverride(_Settings):
    """US dollars per million tokens."""

    input: Price
    output: Price
    cache_read: Price | None = None
    cache_write: Price | None = None
    cache_write_1h: Price | None = None


class Config(_Settings):
    level: Annotated[int, BeforeValidator(parse_level)] = 0
    rearm: Annotated[int, BeforeValidator(parse_rearm)] = 0

    shell: Annotated[
        Literal["auto", "bash", "pwsh", "off"], _choice(true="auto", on="auto", false="off", powershell="pwsh")
    ] = "auto"
    shell_timeout_s: float = Field(default=60, gt=0)
    shell_idle_s: float = Field(default=900, gt=0)
    tools_dir: Path = Field(default_factory=lambda: home() / "tools")

    depth: Annotated[DepthName, _choice()] = "standard"
    modes: dict[Annotated[str, BeforeValidator(mode_name)], Switch] = {}
    budget: Budget | None = None  # None: the depth's
    budgets: dict[str, Budget] = {}  # by tool
    error_factor: float = Field(default=2, ge=1)
    head_ratio: Share = 0.25
    tail_ratio: Share = 0.35
    min_gain: int = Field(default=40, ge=0)  # characters
    leave_alone: Names = ()
    hidden_tools: Names = ()
    recovery: Switch = True
    warm_when_idle: Switch = False
    warm_after_s: float | None = Field(default=None, gt=0)  # None: just before the cache would lapse

    memory_in_workspace: Switch = False
    recall_max_chars: int = Field(default=1200, ge=0)
    recall_max_notes: int = Field(default=3, ge=0)
    recall_tracked: Switch = False
    retention_days: float = Field(default=30, gt=0)
    daily_budget_usd: float | None = Field(default=None, gt=0)
    prices: dict[str, PriceOverride] = {}  # by model

    language: Annotated[
        Literal["auto", "en", "zh"], _choice(english="en", en_us="en", chinese="zh", zh_cn="zh", 中文="zh")
    ] = "auto"
    theme: str = "dark"
    keys: dict[str, str] = {}

    # Not keys. What was wrong with the file: those keys have their defaults, and meanwhile nothing expires.
    problems: tuple[str, ...] = Field(default=(), exclude=True)
    # A mistake may hide what the user chose for the memory, so no notes are written, moved or recalled.
    memory_paused: bool = Field(default=False, exclude=True)

    @model_validator(mode="after")
    def _ratios_fit(self) -> Self:
        if self.head_ratio + self.tail_ratio > 1:
            raise ValueError("head_ratio and tail_ratio add up to more than 1")
        return self

    @property
    def shell_program(self) -> str | None:
        """None: the shell is off."""
        if self.shell == "auto":
            return _windows_shell() if sys.platform == "win32" else "bash"
        return None if self.shell == "off" else self.shell

    def changed(self, **values: object) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=values)


KEYS = tuple(name for name, field in Config.model_fields.items() if not field.exclude)


@cache
def _windows_shell() -> str | None:
    """Windows comes only with PowerShell 5, and its `bash` may be WSL's, which is another machine."""
    return "pwsh" if shutil.which("pwsh") else None
