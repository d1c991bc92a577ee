"""Text that is kept fresh without a new layout of the screen."""

from collections.abc import Callable
from typing import Any

from textual.content import Content
from textual.widget import Widget


class LiveLabel(Widget):
    """A label that is drawn again only when its text changes. The text may depend on its width."""

    def __init__(self, *, title: str = "", **widget: Any) -> None:
        super().__init__(**widget)
        self.border_title = title or None
        self._source: Content | Callable[[int], Content] = Content()
        self.shown, self._width = Content(), 0

    def show(self, source: Content | Callable[[int], Content]) -> None:
        self._source = source
        self._width = self.size.width
        if not (isinstance(source, Content) or self._width or self.styles.auto_dimensions):
            return  # `render` comes once it has a size
        content = source if isinstance(source, Content) else source(self._width)
        if not content.is_same(self.shown):
            self.shown = content
            self.refresh(layout=self.styles.auto_dimensions)

    def render(self) -> Content:
        if not (isinstance(self._source, Content) or self.styles.auto_dimensions) and self._width != self.size.width:
            self._width, self.shown = self.size.width, self._source(self.size.width)
        return self.shown

    def on_resize(self) -> None:
        if self._width != self.size.width:
            self.show(self._source)
