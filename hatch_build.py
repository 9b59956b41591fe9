"""Puts the translations and the built page inside the packages, for any kind of install."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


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
