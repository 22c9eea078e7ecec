"""Builds the email for an alert: text, HTML, thread headers and PDF. The same envelope gives the same bytes."""

from email import policy
from email.message import EmailMessage
from email.utils import format_datetime

from driftwatch.alerts.channels.envelope import Envelope
from driftwatch.alerts.channels.plain_text import TEST_TEXT
from driftwatch.base.files import sha256
from driftwatch.base.templates import render
from driftwatch.base.text import day

_DOMAIN = "driftwatch.invalid"
_CLAUSES_IN_FULL = 20
"""The HTML gives further clauses in short, because mail programs clip a long page."""


def build(envelope: Envelope, sender: str, recipients: list[str]) -> EmailMessage:
    message = envelope.message
    mail = EmailMessage(policy=policy.SMTP.clone(cte_type="7bit"))
    mail["Subject"] = message.subject
    mail["From"] = sender
    mail["To"] = ", ".join(recipients)
    mail["Date"] = format_datetime(message.at)
    mail["Message-ID"] = f"<{envelope.id}@{_DOMAIN}>"
    mail["Auto-Submitted"] = "auto-generated"
    # The root is never sent. It holds a thread together for a reader who lacks the message before this one.
    thread = [f"<thread_{sha256(message.thread.encode())[:32]}@{_DOMAIN}>"]
    if envelope.follows:
        thread.append(f"<{envelope.follows}@{_DOMAIN}>")
        mail["In-Reply-To"] = thread[-1]
    mail["References"] = " ".join(thread)
    values = {
        "message": message,
        "checked": day(message.at),
        "pdf": envelope.pdf,
        "test_text": TEST_TEXT,
        "in_full": _CLAUSES_IN_FULL if message.kind == "findings" else 0,
    }
    mail.set_content(render(__package__, "email.txt", values), cte="quoted-printable")
    mail.add_alternative(render(__package__, "email.html", values), subtype="html", cte="quoted-printable")
    mail.set_boundary(f"={envelope.id}=")
    if envelope.pdf:
        name = f"driftwatch-{message.at:%Y-%m-%d}.pdf"
        mail.add_attachment(envelope.pdf, maintype="application", subtype="pdf", filename=name)
        mail.set_boundary(f"=outer_{envelope.id}=")
    if message.subject.isascii():
        # Folding would start a long subject with a space, which mail filters then fail to match.
        mail.policy = mail.policy.clone(max_line_length=998)
    return mail
