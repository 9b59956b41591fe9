"""What goes into a frozen build, worked out from the installed packages' metadata."""

import importlib.metadata as metadata
import re
import sys
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]

# PyInstaller's hooks choose from these. Of any other package every module goes in, since many
# import their own modules by computed names.
HOOKED = ("pyside6*", "shiboken6", "qtpy", "pywebview", "pillow", "pyobjc*", "pywin32", "pythonnet")
UNWANTED_MODULES = ("*.__main__", "*.*tests*", "apsw.*", "cffi.*", "pycparser*", "*.mypy")
EXCLUDED = (
    *("tkinter", "readline", "curses", "qtpy"),
    # Their hooks would collect all of QML. The web engine needs only their libraries.
    *("PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtQuickWidgets", "PySide6.QtPositioning"),
)

# Thousands of plain modules, which would double the build's time if they were analysed.
UNANALYSED = ("anthropic", "openai")

# botocore describes every AWS service. Bedrock needs its own, and those that sign a user in.
AWS_SERVICES = ("bedrock-runtime", "signin", "sso", "sso-oidc", "sts")

NAMESPACE = "-"  # How PyInstaller marks a package that has no __init__.py.
MODULE_SUFFIXES = (".py", ".so", ".pyd")
SOURCE_SUFFIXES = (".pyc", ".pyi", ".pyx", ".pxd", ".c", ".h", ".md", ".typed", "")

QT_PLUGINS = (
    *("platforms/libqxcb*", "platforms/libqwayland*", "xcbglintegrations/*", "wayland-*"),
    *("platforminputcontexts/libcompose*", "platforminputcontexts/libibus*", "platformthemes/*"),
    *("iconengines/*", "imageformats/libqsvg*"),
)
QT_LOCALES = ("en-US.pak", "zh-CN.pak", "zh-TW.pak", "qtbase_zh_CN.qm", "qtbase_zh_TW.qm")
UNUSED_QT = ("*Qt6Pdf*", "*VirtualKeyboard*", "*EglF[Ss]*", "*devtools_resources*", "*.chk")

# The rest come from the user's system: older copies would break its graphics drivers and fonts.
SYSTEM_LIBRARIES = [
    *("libssl*", "libcrypto*", "libffi*", "libbz2*", "liblzma*", "libmpdec*", "libsqlite3*"),
    "libexpat*",  # A distribution's Python does not start without it.
    *("libxcb-cursor*", "libxcb-icccm*", "libxcb-image*", "libxcb-keysyms*"),
    *("libxcb-render-util*", "libxcb-util*"),
]


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def dependencies() -> dict[str, metadata.Distribution]:
    """Everything that installing Oarlock installs on this system."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    waiting = [(text, "") for text in project["dependencies"]]
    found, seen = {}, set(waiting)
    while waiting:
        text, extra = waiting.pop()
        wanted = Requirement(text)
        if wanted.marker is None or wanted.marker.evaluate({"extra": extra}):
            package = found[canonicalize_name(wanted.name)] = metadata.distribution(wanted.name)
            needs = {(need, e) for need in package.requires or () for e in ("", *wanted.extras)}
            waiting += needs - seen
            seen |= needs
    return dict(sorted(found.items()))


def modules_of(package: metadata.Distribution) -> dict[str, str]:
    """Each module's file, by its name."""
    modules = {}
    for file in _importable_files(package):
        if file.suffix in MODULE_SUFFIXES:
            name = ".".join([*file.parts[:-1], file.name.partition(".")[0]])
            modules[name.removesuffix(".__init__")] = str(file.locate())
            for depth in range(1, len(file.parts)):
                modules.setdefault(".".join(file.parts[:depth]), NAMESPACE)
    return modules


def data_of(package: metadata.Distribution) -> list[tuple[str, str]]:
    return [
        (str(file.locate()), str(file.parent))
        for file in _importable_files(package)
        if file.suffix not in (*MODULE_SUFFIXES, *SOURCE_SUFFIXES)
    ]


def _importable_files(package: metadata.Distribution) -> list[metadata.PackagePath]:
    return [file for file in package.files or () if all(map(str.isidentifier, file.parts[:-1]))]


def standard_imports(files: Iterable[str]) -> set[str]:
    statement = re.compile(r"^\s*(?:from|import) (\w[\w.]*)(?: import |$| as )", re.MULTILINE)
    sources = (Path(file).read_text("utf-8") for file in files if file != NAMESPACE)
    names = {name for source in sources for name in statement.findall(source)}
    return {name for name in names if name.partition(".")[0] in sys.stdlib_module_names}


def foreign_modules(wanted: Iterable[str]) -> list[str]:
    """Development tools, which would come along wherever a library can make use of one."""
    return [
        module
        for module, packages in metadata.packages_distributions().items()
        if not {"oarlock", *wanted} & set(map(canonicalize_name, packages))
    ]


def is_needed(entry: tuple[str, str, str]) -> bool:
    """Judges a line of PyInstaller's tables."""
    path, _, kind = entry
    if service := re.match(r"boto(?:3|core)[/\\]data[/\\]([\w-]+)[/\\]", path):
        return service[1] in AWS_SERVICES
    if "/Qt/plugins/" in path:
        return matches(path.partition("/Qt/plugins/")[2], QT_PLUGINS)
    if matches(path, ("*.qm", "*locales/*.pak")):
        return path.endswith(QT_LOCALES)
    # Qt finds its files from where its library lies, so it must not be loaded through a link.
    return not matches(path, UNUSED_QT) and not (kind == "SYMLINK" and path.startswith("libQt6"))


def is_borrowed(library: str) -> bool:
    """Whether it comes from the building system, rather than from Python or a package."""
    return "site-packages" not in library and "python" not in Path(library).name.lower()
