"""AWS Signature Version 4, for a JSON POST. botocore would do it too, at 33 MB; the tests compare the two."""

import hmac
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import quote, urlsplit

from driftwatch.base.files import sha256

_ALGORITHM = "AWS4-HMAC-SHA256"


@dataclass(frozen=True)
class Signer:
    service: str
    region: str
    key_id: str = field(repr=False)
    secret: str = field(repr=False)
    session_token: str | None = field(default=None, repr=False)

    def headers(self, url: str, body: bytes, now: datetime) -> dict[str, str]:
        """Return the headers to add to a request whose type is application/json. `now` is in UTC."""
        parts, timestamp = urlsplit(url), now.strftime("%Y%m%dT%H%M%SZ")
        added = {"host": parts.netloc, "x-amz-date": timestamp}
        if self.session_token:
            added["x-amz-security-token"] = self.session_token
        signed = {"content-type": "application/json", **added}
        names = ";".join(signed)
        lines = "".join(f"{name}:{value}\n" for name, value in signed.items())
        # The path is already encoded for the wire, and is encoded once more here.
        canonical = "\n".join(("POST", quote(parts.path), "", lines, names, sha256(body)))
        scope = (timestamp[:8], self.region, self.service, "aws4_request")
        key = f"AWS4{self.secret}".encode()
        for part in (*scope, "\n".join((_ALGORITHM, timestamp, "/".join(scope), sha256(canonical.encode())))):
            key = hmac.digest(key, part.encode(), "sha256")
        credential = "/".join((self.key_id, *scope))
        return added | {
            "Authorization": f"{_ALGORITHM} Credential={credential}, SignedHeaders={names}, Signature={key.hex()}"
        }
