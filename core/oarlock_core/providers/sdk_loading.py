"""Imports an SDK's client without the thousands of request and response classes around it.

Oarlock encodes and decodes for itself, yet those classes are most of its start-up time and a
third of its memory. The SDKs' packages only re-export them, one class to a module, so each is
imported when it is first asked for.
"""

import importlib
import importlib.util
import re
import sys
from types import ModuleType

WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def defer(*packages: str) -> None:
    """Parents come before their children. A name that is not found runs the package after all."""
    for name in packages:
        if name not in sys.modules:
            parent, _, child = name.rpartition(".")
            sys.modules[name] = _deferred(name)
            if parent:
                setattr(sys.modules[parent], child, sys.modules[name])


def _deferred(name: str) -> ModuleType:
    spec = importlib.util.find_spec(name)
    assert spec
    package = importlib.util.module_from_spec(spec)

    def look_up(attribute: str) -> object:
        own_module = f"{name}.{WORD_BREAK.sub('_', attribute).lower()}"
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if importlib.util.find_spec(own_module):
            module = importlib.import_module(own_module)
            if attribute.islower() or hasattr(module, attribute):
                return module if attribute.islower() else getattr(module, attribute)
        assert spec.loader
        vars(package).pop("__getattr__", None)
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = look_up
    return package
