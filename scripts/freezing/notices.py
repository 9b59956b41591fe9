"""The licence notices of everything in a frozen build."""

import importlib.metadata as metadata
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from hatch_build import LICENCE_FILE, Notice, joined, page_notices

from .contents import ROOT

COMMON_LICENCES = Path("/usr/share/common-licenses")
QT = """This build holds Qt {0} and PySide6 {0}, unmodified, copyright The Qt Company Ltd. and
others, under the GNU Lesser General Public License, version 3. They are shared libraries, which
can be replaced in the one-folder build, or by building Oarlock from its source against others.

Source: https://download.qt.io/official_releases/qt/
        https://download.qt.io/official_releases/QtForPython/
Third-party code in Qt: https://doc.qt.io/qt-6/licenses-used-in-qt.html
Chromium, in Qt WebEngine: https://doc.qt.io/qt-6/qtwebengine-licensing.html"""


def licence_name(package: metadata.Distribution) -> str:
    fields = package.metadata
    classifiers = [c for c in fields.get_all("Classifier", []) if c.startswith("License ::")]
    classified = ", ".join(classifier.rpartition(":: ")[2] for classifier in classifiers)
    declared = fields.get_all("License-Expression") or fields.get_all("License") or [""]
    return declared[0] if declared[0] and "\n" not in declared[0] else classified


def _package_notice(package: metadata.Distribution) -> Notice:
    files = [file for file in package.files or () if file.suffix not in (".py", ".pyc")]
    texts = [file.read_binary() for file in files if LICENCE_FILE.search(file.as_posix())]
    fields = package.metadata
    credits = [f"{name}: {fields[name]}" for name in ("Author", "Author-email") if name in fields]
    body = b"\n".join(texts).decode(errors="replace") or "\n".join(credits)
    return f"{package.name} {package.version} ({licence_name(package)})", body


def _system_notices(programs: Iterable[str]) -> Iterator[Notice]:
    """Debian keeps each package's notice in a known place. Elsewhere they must be added by hand."""
    for program in programs:
        name = Path(program).name
        owners = ""
        if shutil.which("dpkg"):
            search = ["dpkg", "--search", program, program.removeprefix("/usr"), f"/usr{program}"]
            owners = subprocess.run(search, capture_output=True, text=True).stdout
        notice = Path("/usr/share/doc", owners.partition(":")[0], "copyright")
        if notice.is_file():
            yield name, notice.read_text("utf-8")
        else:
            print(f"No licence notice found for {name}: add one to distribute.", file=sys.stderr)


def all_notices(packages: dict[str, metadata.Distribution], system_files: Iterable[str]) -> str:
    pythons = (
        Path(sysconfig.get_path("stdlib"), "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE.txt"),
    )
    notices = [
        ("Oarlock", (ROOT / "LICENSE").read_text("utf-8")),
        *(("Python", file.read_text("utf-8")) for file in pythons if file.is_file()),
        *map(_package_notice, [*packages.values(), metadata.distribution("pyinstaller")]),
        *page_notices(ROOT / "ui"),
        *_system_notices(system_files),
    ]
    referred = set(re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", joined(notices)))
    if qt := packages.get("pyside6"):
        notices.append(("Qt", QT.format(qt.version)))
        referred |= {"LGPL-3", "GPL-3"}
    for name in sorted(referred):
        if (COMMON_LICENCES / name).is_file():
            notices.append((name, (COMMON_LICENCES / name).read_text("utf-8")))
        else:
            print(f"The text of {name} was not found: add it to distribute.", file=sys.stderr)
    return joined(notices)
