"""Text that is kept fresh without a new layout of the screen."""

from collections.abc import Callable
from typing import Any

from textual.content import Content
from textual.widgets import Static


class LiveLabel(Static):
    """A `Static` that is drawn again only when its text changes. The text may depend on its width."""

    def __init__(self, *, title: str = "", **widget: Any) -> None:
        super().__init__(markup=False, **widget)
        self.border_title = title or None
        self._source: Content | Callable[[int], Content] = Content()
        self.shown = Content()

    def show(self, source: Content | Callable[[int], Content]) -> None:
        self._source = source
        content = source if isinstance(source, Content) else source(self.size.width)
        if not content.is_same(self.shown):
            self.shown = content
            self.update(content, layout=self.styles.auto_dimensions)

    def on_resize(self) -> None:
        self.show(self._source)
