"""An agent as it stood at one request, so that later edits can be taken back."""

from dataclasses import dataclass, field

from dopt.core.engine.history import Standing
from dopt.core.session.state import MemoryState, ProtocolState, ToolsState


@dataclass
class Checkpoint:
    protocol: ProtocolState
    tools: ToolsState
    memory: MemoryState
    results: dict[int, Standing] = field(default_factory=dict)  # by number; filled only if history ages after it
