"""Gives pywebview the few Qt names that it would import through QtPy.

QtPy touches every class in Qt, which defeats PySide's lazy loading and costs a launch a good
part of its time. It also loads Qt Data Visualization, which is not under the LGPL.
"""

import sys
from types import ModuleType

from PySide6 import (
    QtCore,
    QtGui,
    QtNetwork,
    QtWebChannel,
    QtWebEngineCore,
    QtWebEngineWidgets,
    QtWidgets,
)

# Each is looked up in turn: QtPy keeps names in the modules where Qt 5 had them.
SOURCES = {
    "QtCore": [QtCore],
    "QtGui": [QtGui],
    "QtNetwork": [QtNetwork],
    "QtWebChannel": [QtWebChannel],
    "QtWebEngineCore": [QtWebEngineCore],
    "QtWebEngineWidgets": [QtWebEngineWidgets, QtWebEngineCore],
    "QtWidgets": [QtWidgets, QtGui],
}


class Alias(ModuleType):
    def __getattr__(self, name: str) -> object:
        for source in SOURCES[self.__name__]:
            if hasattr(source, name):
                return getattr(source, name)
        raise AttributeError(name)


def stand_in_for_qtpy() -> None:
    package = sys.modules["qtpy"] = ModuleType("qtpy")
    vars(package).update(PYQT6=False, PYSIDE6=True, QtCore=QtCore)
    sys.modules.update({f"qtpy.{name}": Alias(name) for name in SOURCES})
