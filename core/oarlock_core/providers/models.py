"""What is assumed of a model until its provider says."""

import re

from ..protocol.app import Model
from ..protocol.errors import OarlockError

ANTHROPIC = "anthropic"
NEWEST = ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5")
CLAUDE = re.compile(r"claude-([a-z]+)-(\d+)(?:-(\d{1,2})\b)?")
OPENAI_REASONER = re.compile(r"o\d|gpt-[5-9](?!.*chat)")


def check_id(name: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,40}", name):
        raise OarlockError("bad_params", detail="an id is one short word")


def qualified(provider_id: str, name: str) -> str:
    return name if provider_id == ANTHROPIC and "/" not in name else f"{provider_id}/{name}"


def split(model_id: str) -> tuple[str, str]:
    """The provider's id, and the model's name there."""
    provider_id, slash, name = model_id.partition("/")
    return (provider_id, name) if slash else (ANTHROPIC, model_id)


def guess_model(model_id: str) -> Model:
    name = split(model_id)[1]
    if OPENAI_REASONER.match(name):
        return Model(model_id, name, thinking=True, efforts=["low", "medium", "high"])
    if not (claude := CLAUDE.match(name)):
        return Model(model_id, name)
    line, major, minor = claude.groups()
    adaptive = (int(major), int(minor or 0)) >= (4, 6)
    return Model(
        id=model_id,
        name=f"Claude {line.title()} {major}" + (f".{minor}" if minor else ""),
        context_window=1_000_000 if name in NEWEST else 200_000,
        max_output=64_000 if adaptive else 32_000,
        thinking=adaptive,
        efforts=["low", "medium", "high", "max"] if adaptive else [],
        images=True,
    )
