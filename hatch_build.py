"""Puts the translations and the built page inside the packages, for any kind of install."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LICENCE_FILE = re.compile(r"(^|/)(licen[cs]e|copying|notice|copyright)", re.IGNORECASE)

Notice = tuple[str, str]


def page_notices(ui: Path) -> Iterator[Notice]:
    """Of every npm package that the page may hold. Tailwind is a tool, but adds its own styles."""
    for path, package in json.loads((ui / "package-lock.json").read_bytes())["packages"].items():
        name = path.rpartition("node_modules/")[2]
        if name and (name == "tailwindcss" or not package.get("dev")) and (ui / path).is_dir():
            files = [file for file in (ui / path).iterdir() if LICENCE_FILE.search(file.name)]
            title = f"{name} {package['version']} ({package.get('license', 'see below')})"
            yield title, "\n".join(file.read_text("utf-8") for file in sorted(files))


def joined(notices: Iterable[Notice]) -> str:
    return "\n".join(f"==== {title}\n\n{text.strip()}\n" for title, text in notices)


class BuildPage(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        shutil.copytree(root / "i18n", root / "core/oarlock_core/locales", dirs_exist_ok=True)
        page = root / "bridge/oarlock_bridge/page/index.html"
        # An sdist holds the page already, and scripts/setup builds a checkout's own.
        if page.exists() and (version == "editable" or (root / "PKG-INFO").exists()):
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Oarlock's page needs Node.js 20.19 or newer, with npm.")
        if not (root / "ui/node_modules").exists():
            subprocess.run([npm, "ci", "--ignore-scripts"], cwd=root / "ui", check=True)
        subprocess.run([npm, "run", "build"], cwd=root / "ui", check=True)
        page.with_name("NOTICES.txt").write_text(joined(page_notices(root / "ui")), "utf-8")
