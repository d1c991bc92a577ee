"""Runs the model's calls to our tools, and checks the host's calls before they run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dopt.core.config import Config
from dopt.core.engine.agent import Agent
from dopt.core.engine.events import Event, Json
from dopt.core.errors import DoptError
from dopt.core.hosts.calls import own_tool
from dopt.core.store.database import Store, StoreError
from dopt.core.tools.definitions import shell_name
from dopt.core.tools.recover import recover
from dopt.core.tools.reply import Caller, Reply

if TYPE_CHECKING:
    from dopt.core.tools.toolbox import Toolbox


class Calling:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._toolbox: Toolbox | None = None

    def check(self, agent: Agent, event: Event) -> Json:
        tool = event.name("tool")
        if note := agent.stray_marker(tool, event.arguments):
            agent.context.count("stopped_writes")
            return {
                "deny": f"Stopped: this call holds {note[:-1]}…, which is dopt's note in place of text, not the text. "
                "Write the real content; recover gives back what the note stands for."
            }
        name = agent.context.own_name(tool)
        if name in (None, "recover"):
            return {}
        try:
            command = self._tools().command(name or "", event.arguments)
        except DoptError as error:
            return {"deny": str(error)}
        if command is None:
            saving = name == "custom_tool" and event.part("arguments").fields.get("action") in ("save", "remove")
            return {"writes": str(self._config.tools_dir / "tool.json")} if saving else {}
        session = agent.context.session
        cwd = self._tools().cwd(session.id) or session.workspace or str(Path.cwd())
        return {"command": command, "cwd": cwd, "shell": shell_name(self._config)}

    def prepare(self, agent: Agent, event: Event) -> Caller:
        """Refuse a call, or say on whose behalf it runs."""
        context, tool = agent.context, event.name("tool")
        if event.late:
            raise DoptError("The call came after its deadline, so nothing was run.")
        if own_tool(tool) != "recover":
            context.refresh()
            if not context.choices.level:
                raise DoptError(f"{tool} is off at tier 0; use the host's own tools. The user can run `/dopt level 1`.")
            if denial := self.check(agent, event).get("deny"):
                raise DoptError(denial)
            self._tools()
        caller = Caller(
            context.session.id,
            context.session.workspace or str(Path.cwd()),
            sandbox=tuple(event.texts("sandbox")),
            host_tools=agent.offer.host_tools,
            shell=context.state.can.shell,
        )
        return replace(caller, approved=event.text("approved")) if "approved" in event.fields else caller

    def run(self, caller: Caller, tool: str, event: Event) -> Reply:
        """May take long, so the engine's lock is not held."""
        if own_tool(tool) != "recover":
            return self._tools().call(caller, own_tool(tool) or tool.rpartition("__")[2], event.arguments)
        asked = event.part("arguments").fields
        try:
            return Reply(
                recover(self._store, caller.session, asked.get("id"), asked.get("lines"), asked.get("pattern"))
            )
        except DoptError as error:
            return Reply(str(error), is_error=True)

    def finish(self, agent: Agent, tool: str, event: Event, reply: Reply) -> Json:
        answer: Json = {"text": reply.text, "is_error": reply.is_error}
        if event.get("shorten", True):
            with suppress(StoreError):  # the command has run: its output must reach the model
                answer |= agent.own_result(event, tool, reply.text, reply.ran, reply.is_error)
        state = agent.context.state
        if own_tool(tool) == "custom_tool" and state.can.add_tools and not reply.is_error:
            asked = event.part("arguments")
            if asked.fields.get("action") == "save" and asked.name("name") not in state.saved_tools:
                state.saved_tools.append(asked.name("name"))
            answer |= agent.offer.tools()
        return answer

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
