"""Assembles the dashboard."""

from dopt.tui.base_app import BaseApp
from dopt.tui.screens.dashboard import Dashboard


class DoptApp(BaseApp):
    dashboard: Dashboard

    def get_default_screen(self) -> Dashboard:
        self.dashboard = Dashboard()
        return self.dashboard
