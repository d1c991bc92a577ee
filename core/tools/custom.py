"""Custom tools as files: `<name>.json` is the tool, and `<name>.md` describes it to people."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.base.home import write_private

MAX_FILE_BYTES = 200_000
INDEX_CHARS = 600

_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\Z)[a-z][a-z0-9_-]{0,47}", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class CustomTool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema of an object
    command: str
    shell: str | None = None  # the one that it was written for; None: whichever is in use

    @property
    def signature(self) -> str:
        return f"{self.name}({','.join(self.parameters['properties'])})"

    @property
    def page(self) -> str:
        schema = json.dumps(self.parameters, ensure_ascii=False)
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", self.command + schema)), default=0))
        command = f"{fence}{self.shell or ''}\n{self.command}\n{fence}"
        return f"# {self.name}\n\n{self.description}\n\n{command}\n\n{fence}json\n{schema}\n{fence}\n"


def tool_from(name: str, fields: Any) -> CustomTool:
    """A tool from the fields of its file. The file's name is the tool's name."""
    check_name(name)
    if not isinstance(fields, dict):
        raise DoptError("it must be one JSON object with description, parameters and command")
    fields = {key.lower(): value for key, value in fields.items() if value is not None}
    command, description = fields.get("command"), fields.get("description", "")
    if not isinstance(command, str) or not command.strip():
        raise DoptError("command must be a string that is not empty")
    if not isinstance(description, str):
        raise DoptError("description must be a string")
    if fields.get("shell") not in (None, "bash", "pwsh"):
        raise DoptError("shell must be bash or pwsh")
    return CustomTool(name, description, _schema(fields.get("parameters", {})), command, fields.get("shell"))


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise DoptError(
            f"{name[:60]!r} is no name for a tool: use up to 48 ASCII letters, digits, _ or -, starting with a letter"
        )


class CustomTools:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> list[CustomTool]:
        return [tool for tool in self._load_all() if isinstance(tool, CustomTool)]

    def problems(self) -> list[str]:
        return [str(loaded) for loaded in self._load_all() if isinstance(loaded, DoptError)]

    def index(self) -> str:
        """One line for the prompt. It is kept short because it is billed on every step."""
        tools, size = self.all(), 0
        listed: list[str] = []
        for tool in tools:
            size += len(tool.signature) + 2
            if size > INDEX_CHARS:
                listed.append(f"{len(tools) - len(listed)} more (list)")
                break
            listed.append(tool.signature)
        return f"Saved for custom_tool run: {', '.join(listed)}" if tools else ""

    def has(self, name: str) -> bool:
        return bool(_NAME.fullmatch(name)) and self._path(name).is_file()

    def get(self, name: str) -> CustomTool:
        self._check_exists(name)
        return _load(self._path(name))

    def save(self, tool: CustomTool) -> None:
        path = self._path(tool.name)
        if same_name := next(
            (file for file in self._files() if file != path and file.name.lower() == path.name.lower()), 0
        ):
            raise DoptError(f"{same_name} differs from {tool.name} only by case: use that name or another")
        data = json.dumps(vars(tool), ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n"
        if len(data) > MAX_FILE_BYTES:
            raise DoptError(f"a tool may be {MAX_FILE_BYTES:,} bytes at most: put the script in a file and call that")
        try:
            write_private(path.with_suffix(".md"), tool.page.encode(errors="replace"))
            write_private(path, data)
        except OSError as error:
            raise DoptError(f"cannot write {path}: {error.strerror}") from error

    def remove(self, name: str) -> None:
        self._check_exists(name)
        try:
            self._path(name).unlink()
            self._path(name).with_suffix(".md").unlink(missing_ok=True)
        except OSError as error:
            raise DoptError(f"cannot remove {self._path(name)}: {error.strerror}") from error

    def _check_exists(self, name: str) -> None:
        if not self.has(name):
            names = ", ".join(file.stem for file in self._files()[:50])
            raise DoptError(
                f"There is no custom tool {name[:60]!r}. " + (f"Saved: {names}." if names else "None is saved.")
            )

    def _path(self, name: str) -> Path:
        check_name(name)
        return self._folder / f"{name}.json"

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[!.]*.json"))

    def _load_all(self) -> list[CustomTool | DoptError]:
        loaded: list[CustomTool | DoptError] = []
        for path in self._files():
            try:
                loaded.append(_load(path))
            except DoptError as error:
                loaded.append(error)
        return loaded


def _load(path: Path) -> CustomTool:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise DoptError(f"not a file of at most {MAX_FILE_BYTES:,} bytes")
        return tool_from(path.stem, json.loads(path.read_bytes()))
    except OSError as error:
        raise DoptError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise DoptError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise DoptError(f"{path}: not valid JSON: {error}") from None
    except DoptError as error:
        raise DoptError(f"{path}: {error}") from None


def _schema(parameters: Any) -> dict[str, Any]:
    """Models often give only the properties, as {"path": {"type": "string"}} or {"path": "string"}."""
    if not isinstance(parameters, dict):
        raise DoptError("parameters must be a JSON schema of an object")
    if parameters.get("type") != "object" and "properties" not in parameters:
        kinds = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in parameters.items()}
        parameters = {"properties": kinds}
    properties = parameters.get("properties", {})
    if not isinstance(properties, dict) or not all(isinstance(kind, dict) for kind in properties.values()):
        raise DoptError('parameters must be like {"type":"object","properties":{"path":{"type":"string"}}}')
    if bad := [name for name in properties if not re.fullmatch(r"[^\W\d][\w-]{0,63}", name)]:
        raise DoptError(f"{bad[0][:70]!r} is no name for a parameter: use letters, digits, _ or -")
    return {**parameters, "type": "object", "properties": properties}
