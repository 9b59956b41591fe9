"""`oarlock task`."""

from ..protocol.prompts import Mode


def add(folder: str, title: str, description: str, checks: list[str]) -> int:
    raise NotImplementedError


def show(folder: str) -> int:
    raise NotImplementedError


def run(folder: str, ids: list[str], model: str | None, mode: Mode | None) -> int:
    raise NotImplementedError


def merge(folder: str, task_id: str, squash: bool) -> int:
    raise NotImplementedError
