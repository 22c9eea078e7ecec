"""An endpoint's credentials, renewed when the server refuses those that a command printed."""

import re
import threading
from collections.abc import Callable, Mapping

from driftwatch.reproduce.endpoints.client import CallFailed, CallResult
from driftwatch.spec.secret import Secret, commands_in, expire

Credentials = Mapping[str, str]
"""By their keys under the endpoint, such as `api_key` and `headers.X-Team`."""

_ACCESS_TOKEN = re.compile(r"ya29\..+|eyJ[\w-]*\.[\w-]+\.[\w-]*")
_MOST_IN_VAIN = 2
"""So many renewals may follow one another without a request that is accepted."""
_MOST_FOR_ONE_CALL = 5
_GRACE_SECONDS = 1
"""How long a refusal of renewed credentials waits for another request to show that they did work."""


def is_access_token(key: str) -> bool:
    """Whether it is an OAuth token of Google's or a JWT, as Entra's are. Those go in `Authorization` alone."""
    return bool(_ACCESS_TOKEN.fullmatch(key))


class CredentialManager:
    """Safe to use from many threads. No command runs until `credentials` is called."""

    def __init__(self, written: dict[str, Secret], read: Callable[[Secret, str], str]) -> None:
        self._read = read
        self._fixed = {key: read(secret, key) for key, secret in written.items() if not commands_in(secret)}
        self._commands = {key: secret for key, secret in written.items() if key not in self._fixed}
        self._lock = threading.Lock()
        self._accepted = threading.Event()
        self._in_vain = 0

    def credentials(self) -> Credentials:
        """Raises InputError where a command fails. That is our fault, so it must not be recorded as a failed call."""
        if not self._commands:
            return self._fixed
        with self._lock:
            return self._current()

    def send(self, post: Callable[[Credentials], CallResult]) -> CallResult:
        """Post, and post again with new credentials where these are refused. A refused request ran no model."""
        renewals = 0
        while True:
            answer = post(used := self.credentials())
            # AWS answers 403 to expired credentials.
            is_refused = isinstance(answer.result, CallFailed) and answer.result.fault in ("auth", "forbidden")
            if not self._commands or not is_refused or answer.billed:
                self._accepted.set()
                return answer
            with self._lock:
                if self._current() == used:
                    renewals += 1
                    if renewals > _MOST_FOR_ONE_CALL or not self._renew() or self._current() == used:
                        return answer

    def _current(self) -> Credentials:
        return self._fixed | {key: self._read(secret, key) for key, secret in self._commands.items()}

    def _renew(self) -> bool:
        if self._accepted.wait(_GRACE_SECONDS if 0 < self._in_vain < _MOST_IN_VAIN else 0):
            self._in_vain = 0
        if self._in_vain >= _MOST_IN_VAIN:
            return False
        self._in_vain += 1
        self._accepted.clear()
        return expire(self._commands)
