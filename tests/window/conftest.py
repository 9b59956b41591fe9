import pytest
from playwright.sync_api import sync_playwright
from tests.support.window import Window, virtual_display


@pytest.fixture(scope="session")
def display():
    with virtual_display() as name:
        yield name


@pytest.fixture
def open_window(env, display):
    """Opens `oarlock ARGUMENTS`. A variable of None is unset. An error in the page fails."""
    windows = []

    def launch(*arguments, **variables):
        wanted = env | {"DISPLAY": display} | variables
        environment = {name: value for name, value in wanted.items() if value is not None}
        windows.append(Window(playwright, environment, *arguments))
        return windows[-1]

    # Per test, because Playwright's event loop cannot share a thread with trio's.
    with sync_playwright() as playwright:
        yield launch
        for window in windows:
            window.close()
    assert [error for window in windows for error in window.errors] == []
