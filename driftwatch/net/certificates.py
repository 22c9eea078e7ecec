"""The certificate authorities that the environment names, by one rule for every connection."""

import os
import ssl
import threading
from functools import cache
from pathlib import Path

from driftwatch.base.errors import InputError

CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_LOADING = threading.Lock()


def custom_authorities() -> str | None:
    """The file or folder of certificates, if one is named."""
    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    if variable and not _holds_certificates(path := os.environ[variable]):
        raise InputError(f"{path} holds no certificates", where=variable, fix="Correct it, or unset it.")
    return os.environ[variable] if variable else None


def trusting(authorities: str) -> ssl.SSLContext:
    """Loading a file of authorities costs more than a handshake, so threads that start together share one load."""
    with _LOADING:
        return _load(authorities)


@cache
def _load(authorities: str) -> ssl.SSLContext:
    if Path(authorities).is_dir():
        return ssl.create_default_context(capath=authorities)
    return ssl.create_default_context(cafile=authorities)


def _holds_certificates(path: str) -> bool:
    try:
        return bool(trusting(path))
    except OSError:
        return False
