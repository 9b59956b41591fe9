"""The page's one way in: a single function that takes a JSON string."""

import json
import logging
import secrets
from collections.abc import Callable, Mapping
from typing import Any

from .outbox import PageMessage

Service = Callable[..., object]

logger = logging.getLogger(__name__)


class HostError(Exception):
    """A failure that the user should read about; `hostErrors.<code>` in i18n/ words it."""

    def __init__(self, code: str, **params: str) -> None:
        super().__init__(code, params)
        self.problem = {"code": code, "params": params}


class Relay:
    def __init__(
        self, token: str, services: Mapping[str, Service], post: Callable[[PageMessage], None]
    ) -> None:
        self._token = token
        self._services = services
        self._post = post

    def receive(self, text: str) -> None:
        """May block: pywebview gives each call a thread."""
        try:
            call = json.loads(text)
            trusted = secrets.compare_digest(call["token"], self._token)
        except (ValueError, TypeError, KeyError):
            trusted = False
        if not trusted:
            logger.warning("Ignored a call that did not come from Oarlock's page")
            return
        self._serve(call)

    def _serve(self, call: dict[str, Any]) -> None:
        reply: dict[str, object] = {"kind": "reply", "id": call.get("id")}
        try:
            reply["result"] = self._services[call["service"]](**call["params"])
        except HostError as error:
            reply["problem"] = error.problem
        except Exception as error:
            logger.exception("A host service failed")
            reply["problem"] = HostError("host_failed", detail=repr(error)).problem
        self._post(reply)


def sealed_api(receive: Callable[[str], None]) -> object:
    """An object on which pywebview can find `rpc` and nothing else.

    It builds listed functions with `eval`, which the content policy forbids, and it resolves
    any name that the page sends with `getattr`, dotted and private ones included.
    """

    class Sealed:
        def __dir__(self) -> list[str]:
            return []

        def __getattribute__(self, name: str) -> object:
            if name == "rpc":
                return Call()
            raise AttributeError(name)

    class Call:
        def __call__(self, text: str) -> None:
            receive(text)

        def __getattribute__(self, name: str) -> object:
            raise AttributeError(name)

    return Sealed()
