"""The certificate authorities that the environment names, by one rule for every connection."""

import os
import ssl
from functools import cache
from pathlib import Path

from driftwatch.base.errors import InputError

CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


def custom_authorities() -> str | None:
    """The file or folder of certificates, if one is named."""
    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    if variable and not _holds_certificates(path := os.environ[variable]):
        raise InputError(f"{path} holds no certificates", where=variable, fix="Correct it, or unset it.")
    return os.environ[variable] if variable else None


@cache
def _holds_certificates(path: str) -> bool:
    try:
        return Path(path).is_dir() or bool(ssl.create_default_context(cafile=path))
    except OSError:
        return False
