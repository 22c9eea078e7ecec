"""Finds out which of the request options that no protocol pins a server takes: `stream`, `stream_options`, `store`."""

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
_FAILURES_FOR_DOUBT = 2
_SECOND_CHANCES = 2
_GRACE_SECONDS = 0.25
"""How long a request that is rejected without a reason waits for another to show that the options are accepted."""
_MOST_GUESSES = 8
"""So many requests may be rejected without a reason in every form before the options are taken to be blameless."""


class Negotiation:
    """What one client has learnt of its server. An option is given up once a request without it has had a reply.

    Some servers crash on a streamed request instead of rejecting it. So until one has had a reply, failures turn
    streaming off for the retries. It is turned on again twice, in case they were an outage.
    """

    def __init__(self, wanted: Iterable[str], *, own_url: bool) -> None:
        """`own_url` is whether streamed requests go to another path, which a gateway may lack or forbid."""
        self._wanted, self._own_url = frozenset(wanted), own_url
        self._changed = threading.Condition()
        self._rejected: RequestOptions = frozenset()
        self._accepted: RequestOptions = frozenset()
        self._needs_stream = False
        self._doubted = False
        self._failures = 0
        self._vain_guesses = 0
        self._chances = _SECOND_CHANCES

    def first_offer(self, *, rather_whole: bool) -> RequestOptions:
        return self._options(frozenset(), rather_whole)

    def send(self, post: Callable[[RequestOptions], CallResult], *, rather_whole: bool) -> CallResult:
        """Posts with the options that the server is thought to take, and at once with fewer if it rejects them.

        With `rather_whole`, it streams only once an unstreamed call has timed out.
        """
        suspects: RequestOptions = frozenset()
        while True:
            answer = post(sent := self._options(suspects, rather_whole))
            if not isinstance(failure := answer.result, CallFailed):
                self._note_reply(sent, suspects)
                return answer
            self._note_failure(sent, failure, answer.status)
            if not (suspect := self._suspect(sent, failure, answer)):
                self._vain_guesses += bool(suspects) and failure.fault in _REJECTIONS
                return answer
            suspects |= {suspect}

    def _options(self, left_out: RequestOptions, rather_whole: bool) -> RequestOptions:
        left_out |= self._rejected
        # Without `stream_options` a stream may count no tokens, so that form is kept for replies that need it.
        avoided = (rather_whole or self._doubted or "stream_options" in left_out) and not self._needs_stream
        return self._wanted - left_out - (STREAMING if avoided or "stream" in left_out else frozenset())

    def _suspect(self, sent: RequestOptions, failure: CallFailed, answer: CallResult) -> str | None:
        """The option that may be why the request was rejected."""
        if failure.slow or answer.billed or answer.status is None:
            return None
        words = answer.raw or ""
        if answer.status in (500, 501) and "stream" in sent and (answer.status == 501 or _CANNOT_STREAM.search(words)):
            return "stream"
        if failure.fault not in _REJECTIONS:
            return None
        # An error may quote the prompt. A model may be unable to stream only some requests, such as those with tools.
        possible = sent - (self._accepted - {"stream"})
        if named := next((name for name, said in _NAMES.items() if name in possible and said.search(words)), None):
            return named
        if failure.fault == "item" and answer.status in (400, 406, 415, 422) and not api_errors.is_too_long(words):
            return self._guess(sent)
        return self._guess(sent & {"stream"}) if self._own_url and answer.status in (403, 404, 405) else None

    def _guess(self, among: RequestOptions) -> str | None:
        if self._vain_guesses >= _MOST_GUESSES:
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
                self._doubted = False
            elif self._doubted and self._chances:
                self._doubted, self._chances = False, self._chances - 1

    def _note_failure(self, sent: RequestOptions, failure: CallFailed, status: int | None) -> None:
        with self._changed:
            if "stream" not in sent:
                self._needs_stream |= failure.slow
            elif failure.fault == "transient" and status in (200, 500, 502) and not failure.slow:
                self._failures += 1
                self._doubted = self._failures >= _FAILURES_FOR_DOUBT and "stream" not in self._accepted
                self._needs_stream &= not self._doubted
