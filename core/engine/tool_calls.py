"""Runs the model's calls to our tools, and checks any tool's call before it runs."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.engine import events
from dopt.core.engine.agent import Agent
from dopt.core.engine.replies import Reply
from dopt.core.protocol.own_tools import RECOVER, own_tool
from dopt.core.store.database import Store, StoreError
from dopt.core.tools.recover import recover
from dopt.core.tools.reply import Caller, ToolReply

if TYPE_CHECKING:
    from dopt.core.tools.toolbox import Toolbox


class ToolCalls:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._toolbox: Toolbox | None = None  # loaded at its first use: tier 0 never needs it

    def check(self, agent: Agent, tool: str, arguments: Any) -> Reply:
        if marker := agent.copied_marker(tool, arguments):
            agent.context.count("stopped_writes")
            agent.harm.copied_stub(tool)
            return {
                "deny": f"Stopped: this call holds {marker[:-1]}…, which is dopt's marker in place of text, not the "
                "text. Write the real content; recover gives back what the marker stands for."
            }
        name = agent.context.own_name(tool)
        if name is None or name == RECOVER.name:
            return {}
        try:
            command = self._tools().command(name, arguments)
        except DoptError as error:
            return {"deny": str(error)}
        if command is None:
            changes_files = name == "custom_tool" and _named(arguments).get("action") in ("save", "remove")
            return {"writes": str(self._config.tools_dir / "tool.json")} if changes_files else {}
        session = agent.context.session
        cwd = self._tools().cwd(session.id) or session.workspace or str(Path.cwd())
        return {"command": command, "cwd": cwd, "shell": self._config.shell_program or ""}

    def prepare(self, agent: Agent, event: events.OwnToolCall) -> Caller:
        """Refuse a call, or say on whose behalf it runs."""
        context, tool = agent.context, event.tool
        if event.late:
            raise DoptError("The call came after its deadline, so nothing was run.")
        if own_tool(tool) != RECOVER.name:
            context.refresh()
            if not context.choices.level:
                raise DoptError(f"{tool} is off at tier 0; use the host's own tools. The user can run `/dopt level 1`.")
            if denial := self.check(agent, tool, event.arguments).get("deny"):
                raise DoptError(denial)
            self._tools()  # made here, under the engine's lock
        return Caller(
            context.session.id,
            context.session.workspace or str(Path.cwd()),
            sandbox=tuple(event.sandbox),
            approved=event.approved,
            host_tools=agent.tools.host_tools,
            shell=context.state.can.shell,
        )

    def run(self, caller: Caller, event: events.OwnToolCall) -> ToolReply:
        """May take long, so the engine's lock is not held."""
        name = own_tool(event.tool) or event.tool.rpartition("__")[2]
        if name != RECOVER.name:
            return self._tools().call(caller, name, event.arguments)
        asked = _named(event.arguments)
        try:
            text = recover(self._store, caller.session, asked.get("id"), asked.get("lines"), asked.get("pattern"))
        except DoptError as error:
            return ToolReply(str(error), is_error=True)
        return ToolReply(text)

    def finish(self, agent: Agent, event: events.OwnToolCall, outcome: ToolReply) -> Reply:
        reply: Reply = {"text": outcome.text, "is_error": outcome.is_error}
        if event.shorten:
            with suppress(StoreError):  # the command has run: its output must reach the model
                reply |= agent.own_result(event, outcome)
        if own_tool(event.tool) == "custom_tool" and agent.context.state.can.add_tools and not outcome.is_error:
            asked = _named(event.arguments)
            if asked.get("action") in ("save", "remove"):
                reply |= agent.tools.add_custom(asked["name"])
        return reply

    def cancel(self, session: str) -> None:
        if self._toolbox:
            self._toolbox.cancel(session)

    def end(self, session: str) -> None:
        if self._toolbox:
            self._toolbox.end(session)

    def close(self) -> None:
        if self._toolbox:
            self._toolbox.close()

    def _tools(self) -> "Toolbox":
        if self._toolbox is None:
            from dopt.core.tools.toolbox import Toolbox

            self._toolbox = Toolbox(self._store, self._config)
        return self._toolbox


def _named(arguments: Any) -> dict[str, Any]:
    if not isinstance(arguments, dict):
        raise DoptError("`arguments` must be an object")
    return arguments
