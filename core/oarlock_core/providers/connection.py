"""A model, with the dialect and the transport that reach it."""

from dataclasses import replace

from ..protocol.app import Model, Provider
from ..protocol.entries import Effort, Usage
from ..store import Blobs
from . import ollama
from .dialects import Dialect, guess_quirks
from .learned import LearnedFacts
from .messages import Completion, ModelRequest, OnDelta, OnUsage, ProviderError
from .models import EFFORTS, is_recognised, split
from .prices import cost_of
from .transports import Transport
from .wires import WIRES

ADAPTABLE_STATUSES = (400, 404, 422)


class Connection:
    """What a turn holds in order to call one model: `encode` a request, then `stream` it.

    A refusal that shows how the server wants requests written changes the dialect, and has the
    remedy `resend`: encode the request again. The lesson is stored once a request has succeeded.
    """

    def __init__(
        self,
        provider: Provider,
        model: Model,
        transport: Transport,
        facts: LearnedFacts,
        blobs: Blobs,
    ) -> None:
        self.provider, self.model, self.transport = provider, model, transport
        self._facts, self._blobs = facts, blobs
        self._name = split(model.id)[1]
        quirks = guess_quirks(provider, self._name) | facts.quirks(model.id)
        self.dialect = self._proven = Dialect(provider.wire, quirks)
        self._adapted_for: ProviderError | None = None
        self._effort_sent: Effort | None = None
        self._must_ask_window = ollama.is_ollama(provider)
        self._silent_window: int | None = None

    def effort_for(self, wanted: Effort | None) -> Effort | None:
        """The level that is sent: the nearest that the model has, and none if it has none.

        A model of which nothing is known gets the wanted one, until it refuses.
        """
        known = self.model in self.provider.models or is_recognised(self._name)
        levels = [
            e for e in (self.model.efforts if known else EFFORTS) if self.dialect.takes_effort(e)
        ]
        if wanted is None or not levels:
            return None
        lower = [level for level in levels if EFFORTS.index(level) <= EFFORTS.index(wanted)]
        return lower[-1] if lower else levels[0]

    def encode(self, request: ModelRequest) -> list[bytes]:
        """The request's body in pieces, most of which recur in the next request."""
        dialect, encoded = self.dialect, request.encoded
        if encoded.dialect != dialect:
            encoded.dialect, encoded.tools, encoded.messages = dialect, None, []
        self._effort_sent = self.effort_for(request.effort)
        if self._effort_sent != request.effort:
            request = replace(request, effort=self._effort_sent)
        return WIRES[dialect.wire].encode(request, dialect, self._blobs)

    async def stream(
        self, body: bytes, on_delta: OnDelta, on_usage: OnUsage = lambda usage: None
    ) -> Completion:
        """Raises `ProviderError`."""
        wire = WIRES[self.dialect.wire]
        decoder = wire.decoder(self.provider.name, on_delta, on_usage)
        try:
            await self._guard_window(body)
            request_id = await self.transport.stream(wire.path, body, self.model.id, decoder.feed)
            completion = decoder.finish()
        except ProviderError as error:
            error.address = self.provider.base_url
            self._learn_from(error, body)
            raise
        completion.request_id = request_id
        if self.dialect != self._proven:
            self._facts.learn_quirks(self.model.id, self.dialect.quirks - self._proven.quirks)
            self._proven, self._adapted_for = self.dialect, None
        return completion

    async def _guard_window(self, body: bytes) -> None:
        if self._must_ask_window:
            self._silent_window = await ollama.ask_window(self.provider, self._name, self.transport)
            self._must_ask_window = False
            if self._silent_window:
                self._facts.learn_window(self.model.id, self._silent_window)
        if self._silent_window:
            ollama.require_fit(body, self._silent_window)

    def _learn_from(self, error: ProviderError, body: bytes) -> None:
        if self._adapted_for and error.problem.code == "provider_not_an_api":
            # A gateway may pass on advice to use an API that it does not serve itself.
            error.problem = self._adapted_for.problem
        elif error.status in ADAPTABLE_STATUSES and error.remedy not in ("wait", "compact"):
            lesson = self.dialect.lesson_of(error.text, body, self._effort_sent)
            if lesson:
                self.dialect = replace(self.dialect, quirks=self.dialect.quirks | {lesson})
                self._adapted_for, error.remedy = error, "resend"

    def cost_of(self, usage: Usage | None) -> float | None:
        return cost_of(usage, self.provider, self._name) if usage else None
