"""Holds an endpoint's credentials, and renews those from a command when the server refuses them."""

import re
import threading
from collections.abc import Callable, Mapping

from driftwatch.reproduce.endpoints.client import CallFailed, CallResult
from driftwatch.spec.secret import Secret, commands_in, expire

Credentials = Mapping[str, str]
"""Secrets by their keys under the endpoint, such as `api_key` and `headers.X-Team`."""

_ACCESS_TOKEN = re.compile(r"ya29\..+|eyJ[\w-]*\.[\w-]+\.[\w-]*")
_MAX_FAILED_RENEWALS = 2
"""The most renewals in a row with no accepted request between them."""
_MAX_RENEWALS_PER_CALL = 5
_GRACE_SECONDS = 1
"""How long a refusal of renewed credentials waits for another request to show that they did work."""


def is_access_token(key: str) -> bool:
    """Whether a key is a Google OAuth token or a JWT, such as Entra's. Those are sent in `Authorization` alone."""
    return bool(_ACCESS_TOKEN.fullmatch(key))


class CredentialManager:
    """The credentials of one endpoint. It is thread-safe, and runs no command until `credentials` is called."""

    def __init__(self, written: dict[str, Secret], read: Callable[[Secret, str], str]) -> None:
        self._read = read
        self._fixed = {key: read(secret, key) for key, secret in written.items() if not commands_in(secret)}
        self._commands = {key: secret for key, secret in written.items() if key not in self._fixed}
        self._lock = threading.Lock()
        self._accepted = threading.Event()
        self._failed_renewals = 0

    def credentials(self) -> Credentials:
        """Return the current credentials. A command that fails raises InputError, and is never a failed call."""
        if not self._commands:
            return self._fixed
        with self._lock:
            return self._current()

    def send(self, post: Callable[[Credentials], CallResult]) -> CallResult:
        """Post, and post again with new credentials if the old ones are refused. A refused request ran no model."""
        renewals = 0
        while True:
            outcome = post(used := self.credentials())
            # AWS answers 403 to expired credentials.
            is_refused = isinstance(outcome.result, CallFailed) and outcome.result.fault in ("auth", "forbidden")
            if not self._commands or not is_refused or outcome.billed:
                self._accepted.set()
                return outcome
            with self._lock:
                if self._current() == used:
                    renewals += 1
                    if renewals > _MAX_RENEWALS_PER_CALL or not self._renew() or self._current() == used:
                        return outcome

    def _current(self) -> Credentials:
        return self._fixed | {key: self._read(secret, key) for key, secret in self._commands.items()}

    def _renew(self) -> bool:
        """Have the commands run again, and return True, unless too many renewals in a row have not helped."""
        if self._accepted.wait(_GRACE_SECONDS if 0 < self._failed_renewals < _MAX_FAILED_RENEWALS else 0):
            self._failed_renewals = 0
        if self._failed_renewals >= _MAX_FAILED_RENEWALS:
            return False
        self._failed_renewals += 1
        self._accepted.clear()
        return expire(self._commands)
