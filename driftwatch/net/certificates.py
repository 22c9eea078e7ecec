"""The certificate authorities that connections trust."""

import os
import ssl
import threading
from functools import cache
from pathlib import Path

from driftwatch.base.errors import InputError

CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_LOADING = threading.Lock()


def custom_authorities() -> str | None:
    """Return the file or folder of certificates that the first of `CA_VARIABLES` to be set names."""
    if not (variable := next((name for name in CA_VARIABLES if os.environ.get(name)), None)):
        return None
    try:
        trusting(path := os.environ[variable])
    except OSError:
        raise InputError(f"{path} holds no certificates", where=variable, fix="Correct it, or unset it.") from None
    return path


def https_context() -> ssl.SSLContext:
    """Return the context that trusts the user's authorities, or else certifi's."""
    import certifi

    return trusting(custom_authorities() or certifi.where())


def trusting(authorities: str) -> ssl.SSLContext:
    """Return the context that trusts a file or folder. Loading costs more than a handshake, so it is done once."""
    with _LOADING:
        return _load(authorities)


@cache
def _load(authorities: str) -> ssl.SSLContext:
    if Path(authorities).is_dir():
        return ssl.create_default_context(capath=authorities)
    return ssl.create_default_context(cafile=authorities)
