"""Finds out which optional request fields a server accepts: `stream`, `stream_options` and `store`.

No protocol pins these, so they can be left out.
"""

import re
import threading
from collections.abc import Callable, Iterable

from driftwatch.reproduce.endpoints.client import CallFailed, CallResult
from driftwatch.reproduce.endpoints.http import api_errors

RequestOptions = frozenset[str]

STREAMING: RequestOptions = frozenset({"stream", "stream_options"})

_NAMES = {
    "stream_options": re.compile("stream_options|include_usage"),
    "stream": re.compile(r"(?<![a-z])stream(ing|ed)?(?![a-z_])|ResponseStream|streamGenerate|ConverseStream", re.I),
    "store": re.compile(r"\bstore\b"),
}
_CANNOT_STREAM = re.compile(r"(with|support) stream|stream(ing)?\W+(is )?(not |un)(supported|implemented)", re.I)
_REJECTIONS = ("item", "setting", "forbidden", "address", "model_retired")
_FAILURES_TO_SUSPEND = 2
_SECOND_CHANCES = 2
_GRACE_SECONDS = 0.25
"""How long a request that is rejected without a reason waits for another to show that the options are accepted."""
_MAX_WRONG_GUESSES = 8
"""After this many requests were rejected whatever their options, the options are no longer suspected."""


class Negotiation:
    """The options that one server is known to accept or reject. One is dropped once a request without it succeeds.

    Some servers crash on a streamed request instead of rejecting it. So until a streamed request has had a reply,
    failures turn streaming off for the retries. It is turned on again twice, in case they were an outage.
    """

    def __init__(self, wanted: Iterable[str], *, separate_url: bool) -> None:
        """`separate_url` is whether streamed requests go to another path, which a gateway may lack or forbid."""
        self._wanted, self._separate_url = frozenset(wanted), separate_url
        self._changed = threading.Condition()
        self._rejected: RequestOptions = frozenset()
        self._accepted: RequestOptions = frozenset()
        self._needs_stream = False
        self._stream_suspended = False
        self._failures = 0
        self._wrong_guesses = 0
        self._chances = _SECOND_CHANCES

    def send(self, post: Callable[[RequestOptions], CallResult], *, prefer_unstreamed: bool) -> CallResult:
        """Post with the options that the server is thought to accept, and at once with fewer if it rejects them.

        With `prefer_unstreamed`, a stream is asked for only after an unstreamed call has timed out.
        """
        suspects: RequestOptions = frozenset()
        while True:
            outcome = post(sent := self.options(prefer_unstreamed, suspects))
            if not isinstance(failure := outcome.result, CallFailed):
                self._note_reply(sent, suspects)
                return outcome
            self._note_failure(sent, failure, outcome.status)
            if not (suspect := self._suspect(sent, failure, outcome)):
                self._wrong_guesses += bool(suspects) and failure.fault in _REJECTIONS
                return outcome
            suspects |= {suspect}

    def options(self, prefer_unstreamed: bool, left_out: RequestOptions = frozenset()) -> RequestOptions:
        """Return the options for the next request."""
        left_out |= self._rejected
        # Without `stream_options` a stream may count no tokens, so that form is kept for replies that need it.
        avoided = prefer_unstreamed or self._stream_suspended or "stream_options" in left_out
        if "stream" in left_out or (avoided and not self._needs_stream):
            left_out |= STREAMING
        return self._wanted - left_out

    def _suspect(self, sent: RequestOptions, failure: CallFailed, outcome: CallResult) -> str | None:
        """Return the option that may be why the request was rejected."""
        if failure.slow or outcome.billed or outcome.status is None:
            return None
        text = outcome.raw or ""
        if outcome.status in (500, 501) and "stream" in sent and (outcome.status == 501 or _CANNOT_STREAM.search(text)):
            return "stream"
        if failure.fault not in _REJECTIONS:
            return None
        # An error may quote the prompt. A model may be unable to stream only some requests, such as those with tools.
        possible = sent - (self._accepted - {"stream"})
        if named := next((name for name, pattern in _NAMES.items() if name in possible and pattern.search(text)), None):
            return named
        if failure.fault == "item" and outcome.status in (400, 406, 415, 422) and not api_errors.is_too_long(text):
            return self._guess(sent)
        return self._guess(sent & {"stream"}) if self._separate_url and outcome.status in (403, 404, 405) else None

    def _guess(self, among: RequestOptions) -> str | None:
        """Return an option that no request has had accepted yet, for a rejection that names none."""
        if self._wrong_guesses >= _MAX_WRONG_GUESSES:
            return None
        with self._changed:
            self._changed.wait_for(lambda: among <= self._accepted, _GRACE_SECONDS)
            return next((name for name in _NAMES if name in among - self._accepted), None)

    def _note_reply(self, sent: RequestOptions, suspects: RequestOptions) -> None:
        with self._changed:
            self._accepted |= sent
            self._rejected |= suspects
            self._changed.notify_all()
            if "stream" in sent:
                self._stream_suspended = False
            elif self._stream_suspended and self._chances:
                self._stream_suspended, self._chances = False, self._chances - 1

    def _note_failure(self, sent: RequestOptions, failure: CallFailed, status: int | None) -> None:
        with self._changed:
            if "stream" not in sent:
                self._needs_stream |= failure.slow
            elif failure.fault == "transient" and status in (200, 500, 502) and not failure.slow:
                self._failures += 1
                self._stream_suspended = self._failures >= _FAILURES_TO_SUSPEND and "stream" not in self._accepted
                self._needs_stream &= not self._stream_suspended
