"""The index of result text that is in the model's context now."""

from dopt.core.hosts.calls import Call


class Seen:
    def __init__(self) -> None:
        self.texts: dict[int, str] = {}

    def add(self, number: int, call: Call, shown: str) -> None:
        self.texts[number] = shown

    def drop(self, number: int) -> None:
        self.texts.pop(number, None)
