"""A turn that another agent drives."""

from .host import SessionHost
from .state import SessionState


def is_external(model: str) -> bool:
    return model.startswith("agent/")


async def run_external_turn(host: SessionHost, state: SessionState) -> None:
    raise NotImplementedError
