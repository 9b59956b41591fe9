"""Finds the hosts that the user's own package tools download from. None is named here."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import trio

from ..system import Process, environ, find_program, search_path, use_environ
from .filters import read_text, stand_in
from .hosts import NetworkHost
from .installed import expand
from .policy import PathPolicy
from .session import SessionSandbox
from .zones import Access, is_within

TIME_LIMIT_S = 30
# Maven names it for the repositories that it blocks. A connection there reaches this machine.
NOWHERE = NetworkHost("0.0.0.0", 80)
URL = re.compile(r"https?://[^\s\"'<>,|)\]$]+")
ADDRESS_VARIABLE = re.compile(
    r"(PIP|UV|POETRY|PDM|NPM|YARN|PNPM|BUN|COREPACK|CARGO|CONDA|MAMBA|BUNDLE|NUGET)_.*"
    r"(INDEX|REGISTRY|MIRROR|CHANNEL|FIND_LINKS|REPOSITORIES).*|GOPROXY",
    re.IGNORECASE,
)
# Each prints addresses, or tries to fetch a package, which the proxy refuses and so names.
QUESTIONS = {
    "python3": r"""COLUMNS=999 python3 -m pip install --help | grep -e '--index-url <' |
        grep -o '(default [^)]*' | tee index
        python3 -c 'from pip._internal.models.index import PyPI as p
if p.netloc in open("index").read(): print("https://" + p.file_storage_domain)'""",
    "uv": "echo a | UV_HTTP_RETRIES=0 uv pip compile --no-cache - >/dev/null",
    "npm": "npm config get registry",
    "yarn": "COREPACK_ENABLE_NETWORK=0 yarn config get registry",
    "go": "go env GOPROXY; go env GOSUMDB | sed -n '/\\./s|^[^ +]*|https://&|p'",
    "cargo": "cargo search a >/dev/null; cargo info a >/dev/null",
    # Java's optimising compiler would double the work of so short a run.
    "mvn": 'MAVEN_OPTS="$MAVEN_OPTS -XX:TieredStopAtLevel=1" mvn -q -B a.a:a:1:a >/dev/null',
    "gem": "gem sources",
    "conda": "conda info | sed -n '/channel URLs/,/package cache/p'",
    "micromamba": "micromamba info | sed -n '/channels :/,/base environment/p'",
}


def configured_registries(policy: PathPolicy) -> list[NetworkHost]:
    """Those that the user's variables and settings name. Blocks, but starts nothing."""
    texts = [value for name, value in environ().items() if ADDRESS_VARIABLE.fullmatch(name)]
    texts += (stand_in(path, True) for path in policy.view.settings_files())
    return _hosts_in(texts)


def _hosts_in(texts: Iterable[str]) -> list[NetworkHost]:
    found = set()
    for url in (url for text in texts for url in URL.findall(text)):
        with contextlib.suppress(ValueError):
            found.add(NetworkHost.of_url(url))
    return sorted(host for host in found if not host.is_wildcard and host != NOWHERE)


def _used_by_cargo() -> Iterator[str]:
    """An index names the server that holds its packages."""
    for file in Path(expand("$CARGO_HOME/registry/index", environ()) or "").glob("*/config.json"):
        yield from re.findall(r'"dl"\s*:\s*"([^"{]+)', read_text(file))


def trusted_path(project: Path, data: Path) -> str:
    """The PATH without the folders that an agent may have written to."""

    def is_trusted(folder: str) -> bool:
        real = os.path.realpath(folder)
        made = "node_modules" in real or os.path.exists(os.path.join(real, "../pyvenv.cfg"))
        return os.path.isabs(folder) and not (
            made or is_within(real, str(project)) or is_within(real, str(data))
        )

    return os.pathsep.join(filter(is_trusted, search_path().split(os.pathsep)))


async def ask_tools(policy: PathPolicy, path: str) -> tuple[set[NetworkHost], bool]:
    """The hosts, and whether every tool answered in time. They run in an empty project of their
    own, with no network. Call it in a task of its own."""
    use_environ({**environ(), "PATH": path, "TERM": "dumb"})
    script = "".join(
        f"command -v {tool} >/dev/null && ({question}) 2>/dev/null &\n"
        for tool, question in QUESTIONS.items()
    )
    said, sandbox, access = bytearray(), SessionSandbox(policy), Access()
    policy.create_folders()
    zones = await trio.to_thread.run_sync(policy.zones_for, access)
    try:
        async with trio.open_nursery() as nursery:
            setup = await sandbox.set_up(script, access, zones, [], set(), nursery)
            argv = [*setup.argv, find_program("bash") or "sh", "-c", f"{script}wait"]
            with trio.move_on_after(TIME_LIMIT_S) as limit:
                await Process(argv, policy.project, setup.variables, said.extend, True).wait()
            nursery.cancel_scope.cancel()
    finally:
        sandbox.close()
    tried = (refusal.host for refusal in (setup.proxy.refusals if setup.proxy else ()))
    named = (
        host if host.is_loopback or host.port not in (80, 443) else NetworkHost(host.name)
        for host in tried
        if host != NOWHERE
    )
    hosts = {*named, *_hosts_in([said.decode(errors="replace"), *_used_by_cargo()])}
    return hosts, not limit.cancelled_caught
