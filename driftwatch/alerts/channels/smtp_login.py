"""Logs in to a mail server with an OAuth token or a password. smtplib's own login takes only ASCII."""

import hmac
import smtplib
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence

from driftwatch.base import secrets

_ACCEPTED, _CHALLENGE = 235, 334
_LONGEST_COMMAND = 510
"""RFC 4954: a first response that would make the AUTH command longer goes on a line of its own."""

SaslResponder = Callable[[bytes], bytes]
"""Returns the response to a challenge."""


def log_in_with_token(server: smtplib.SMTP, user: str, token: str) -> None:
    _offered(server, ["XOAUTH2"])
    first = _utf8(f"user={user}\x01auth=Bearer {token}\x01\x01")
    # Gmail explains a refusal in a challenge, and sends its code once that has an empty response.
    _authenticate(server, "XOAUTH2", first, [lambda challenge: b""])


def log_in_with_password(server: smtplib.SMTP, user: str, password: str) -> None:
    name, secret = _utf8(user), _utf8(password)
    mechanisms: dict[str, tuple[bytes | None, list[SaslResponder]]] = {
        "CRAM-MD5": (None, [lambda text: name + b" " + hmac.digest(secret, b64decode(text), "md5").hex().encode()]),
        "PLAIN": (b"\0" + name + b"\0" + secret, []),
        "LOGIN": (None, [lambda challenge: name, lambda challenge: secret]),
    }
    *others, last = _offered(server, list(mechanisms))
    for mechanism in others:  # A server may offer one that it cannot check for this user.
        try:
            return _authenticate(server, mechanism, *mechanisms[mechanism])
        except smtplib.SMTPAuthenticationError as error:
            if error.smtp_code < 500:
                raise
    return _authenticate(server, last, *mechanisms[last])


def _offered(server: smtplib.SMTP, known: list[str]) -> list[str]:
    server.ehlo_or_helo_if_needed()
    offered = server.esmtp_features.get("auth", "").upper().split()
    if usable := [mechanism for mechanism in known if mechanism in offered]:
        return usable
    fix = " Give 'token' in place of 'password'." if "XOAUTH2" in offered else ""
    raise smtplib.SMTPNotSupportedError(
        f"it offers no login by {' or '.join(known)} (it offers: {', '.join(offered) or 'none'}).{fix}".rstrip(".")
    )


def _authenticate(server: smtplib.SMTP, mechanism: str, first: bytes | None, later: Sequence[SaslResponder]) -> None:
    command = f"AUTH {mechanism}"
    if first and len(whole := f"{command} {_encoded(first)}") <= _LONGEST_COMMAND:
        command = whole
    elif first:
        later = [lambda challenge: first, *later]
    code, text = server.docmd(command)
    for response in later:
        if code == _CHALLENGE:
            code, text = server.docmd(_encoded(response(text)))
    if code != _ACCEPTED:
        raise smtplib.SMTPAuthenticationError(code, text)


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _encoded(response: bytes) -> str:
    """Return the response in base64, and mask it, since a server may repeat it in a refusal."""
    return secrets.remember(b64encode(response).decode())
