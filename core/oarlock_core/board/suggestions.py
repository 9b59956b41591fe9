"""What a new task would need, read from the project's own files."""

import contextlib
import os
import re
import shlex
import tomllib
from pathlib import Path

from ..context import find_test_command
from ..protocol.tasks import CheckResult, Suggestions
from ..system import read_regular

# One command for each ecosystem, from the first of its lock files that is there.
INSTALLERS = (
    {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install --frozen-lockfile",
        "bun.lock": "bun install --frozen-lockfile",
        "bun.lockb": "bun install --frozen-lockfile",
        "package-lock.json": "npm ci",
        "npm-shrinkwrap.json": "npm ci",
    },
    {
        "uv.lock": "uv sync --frozen",
        "poetry.lock": "poetry install",
        "pdm.lock": "pdm sync",
        "Pipfile.lock": "pipenv sync --dev",
    },
    {"Cargo.lock": "cargo fetch --locked"},
    {"go.sum": "go mod download"},
    {"Gemfile.lock": "bundle install"},
    {"composer.lock": "composer install"},
    {"mix.lock": "mix deps.get"},
)
REQUIREMENTS = ("requirements.lock", "requirements.txt", "requirements-dev.txt")
LOCK_FILES = (*(name for ecosystem in INSTALLERS for name in ecosystem), *REQUIREMENTS)
TEST_GROUPS = ("test", "tests", "testing", "dev")
ENVIRONMENTS = (".venv", "venv", "env")
DEPENDENCY_FOLDERS = frozenset(("node_modules", *ENVIRONMENTS, "vendor", "deps"))
NOT_FOUND = re.compile(r"([^\s:]+): (command not found|not found|No such file or directory)")
NO_MODULE = re.compile(r"^(?:/.*|\S*)python[\d.]*: No module named ([\w-]+)\r?$", re.MULTILINE)
# Any other module that a check runs may be one that the agent was to write.
PYTHON_TOOLS = """bandit basedpyright behave black build codespell coverage django flake8 hatch
isort mkdocs mypy nose nose2 nox pdm pip pipenv poetry pre_commit pycodestyle pydocstyle pyflakes
pylint pyright pytest ruff sphinx tox twine ty uv yapf"""


def suggest(checkout: Path) -> Suggestions:
    check = find_test_command(checkout) or ""
    found = [
        next((command for name, command in each.items() if (checkout / name).is_file()), "")
        for each in INSTALLERS
    ]
    if not found[1]:
        found[1], check = _with_pip(checkout, check)
    return Suggestions(" && ".join(filter(None, found)), check)


def _with_pip(checkout: Path, check: str) -> tuple[str, str]:
    """The set-up of a virtual environment, and the check as it runs in that."""
    own = next((v for v in ENVIRONMENTS if os.path.lexists(checkout / v / "bin/python")), None)
    wanted = [f"-r {name}" for name in REQUIREMENTS if (checkout / name).is_file()]
    if own and not wanted and any((checkout / n).is_file() for n in ("pyproject.toml", "setup.py")):
        wanted = _project_with_tests(checkout)
    if not (own or wanted):
        return "", check
    venv = own or ".venv"
    wanted += ["pytest"] if check.endswith("-m pytest") else []
    install = f" && {venv}/bin/pip install -q {' '.join(wanted)}" if wanted else ""
    # Before Python 3.13, an environment does not keep itself out of git.
    setup = f"python3 -m venv {venv} && echo '*' > {venv}/.gitignore{install}"
    return setup, re.sub(r"^python3 ", f"{venv}/bin/python ", check)


def _project_with_tests(checkout: Path) -> list[str]:
    """For pip: the project, with the extra or the dependency group that its tests need."""
    with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
        file = tomllib.loads(read_regular(checkout / "pyproject.toml").decode("utf-8-sig"))
        extras = file.get("project", {}).get("optional-dependencies", {})
        for name in TEST_GROUPS:
            if name in extras:
                return [f"-e '.[{name}]'"]
            # Only a recent pip installs a group by its name.
            if group := file.get("dependency-groups", {}).get(name):
                return ["-e .", *(shlex.quote(each) for each in group if isinstance(each, str))]
    return ["-e ."]


def lacks_program(result: CheckResult) -> bool:
    """Whether it failed for want of something installed, and not of a file of the project's."""
    if result.exit_code == 0:
        return False
    if result.exit_code != 127:
        return any(name in PYTHON_TOOLS.split() for name in NO_MODULE.findall(result.output))
    if not (found := NOT_FOUND.findall(result.output)):
        return True
    name, why = found[-1]
    is_file = "/" in name or why.startswith("No such")
    path = Path(name)
    return not is_file or path.is_absolute() or not DEPENDENCY_FOLDERS.isdisjoint(path.parts)
