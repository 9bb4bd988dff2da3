from tests.reports.browsers import page, started_browser

__all__ = ["page", "started_browser"]
