"""A small buyer's store on either database, and checks that die or meet a full disk."""

import multiprocessing
import os
import resource
import signal
from contextlib import contextmanager

from sqlalchemy import Engine, event, text

from driftwatch.spec.workspace import Workspace
from driftwatch.store.store import Store
from tests.support.buyer import card
from tests.support.cli import driftwatch

# Each check gets a process of its own, without paying for the imports again.
PROCESSES = multiprocessing.get_context("forkserver")
_LAZY = ["cli.check", "cards.extract.pipeline", "alerts.channels.email", "reproduce.endpoints.apis.openai_chat"]
_ALSO = ["bs4", "jinja2", "psycopg", "pytest", "sqlalchemy.dialects.postgresql.psycopg", "tests.support.mail"]
PROCESSES.set_forkserver_preload([__name__, *(f"driftwatch.{name}" for name in _LAZY), *_ALSO])


def shrink(buyer, items=20):
    """The same scores, 85 and 90, from fewer items."""
    buyer.right = {"code": items * 17 // 20, "tickets": items * 18 // 20}
    for suite in buyer.right:
        buyer.write_suite(suite, items)
    return buyer


@contextmanager
def opened(buyer):
    buyer.save()
    with Store.open(Workspace.open(buyer.root)) as store:
        yield store


def sql(buyer, statement, **values):
    """As someone with the database in their hands would run it, past the foreign keys."""
    with opened(buyer) as store, store.engine.connect() as connection:
        sqlite = store.engine.dialect.name == "sqlite"
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF" if sqlite else "SET session_replication_role = replica")
        result = connection.execute(text(statement), values)
        rows = [tuple(row) for row in result] if result.returns_rows else None
        connection.commit()
    return rows


def problems(buyer, *arguments):
    result = buyer("verify", *arguments, "--json")
    found = result.json_as("verify")
    assert (result.code, found["ok"]) == ((1, False) if found["problems"] else (3 if found["differences"] else 0, True))
    return "\n".join(found["problems"])


def start_check(root, *arguments, die_at=None, room=None):
    """`die_at` is ("before" or "after", the number of a commit). No file can grow past `room` bytes."""
    process = PROCESSES.Process(target=_check, args=(root, arguments, die_at, room))
    process.start()
    return process


def ended(process):
    process.join(120)
    if process.is_alive():
        process.kill()
        raise TimeoutError("the check hangs")
    return process.exitcode


def _check(root, arguments, die_at, room):
    if room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    if die_at:
        _die_at(*die_at)
    os._exit(driftwatch(root, "check", *arguments).code)


def _die_at(when, number):
    commits = iter(range(1, 10**6))

    @event.listens_for(Engine, "commit")
    def count(connection):
        if next(commits) == number:
            if when == "after":
                connection.connection.commit()
            os.kill(os.getpid(), signal.SIGKILL)


class Episode:
    """A pinned clause whose card has just changed, played again and again from one backup."""

    def __init__(self, buyer):
        self.buyer = buyer
        assert buyer("store", "backup", "pinned.db").code == 0
        buyer.pages["/card"] = card("84.5")

    def rewind(self):
        """With the register, which would otherwise carry the last episode's finding over."""
        for kept in (self.buyer.root / ".driftwatch").glob("re*-*"):
            kept.unlink()
        sql(self.buyer, "DELETE FROM result")
        assert self.buyer("store", "restore", "pinned.db", "--force").code == 0

    def mend(self):
        """Run the check again after a mishap. Returns what must hold of both calls together, as `WHOLE` does."""
        buyer = self.buyer
        between = driftwatch(buyer.root, "verify", "--json").json["problems"]
        code = driftwatch(buyer.root, "check").code
        posts = {(post.headers["webhook-id"], post.body) for post in buyer.hook.requests if b"headline_c" in post.body}
        emails = {message["Message-ID"] for message in buyer.mailbox.messages if "cited" in message["Subject"]}
        return {
            "exit": code,
            "findings": [name for (name,) in sql(buyer, "SELECT id FROM finding WHERE id != 'acme/watch_stopped'")],
            "alerts": (len(posts), len(emails)),
            "damage": between + driftwatch(buyer.root, "verify", "--json").json["problems"],
        }


WHOLE = {"exit": 1, "findings": ["acme/headline_changed"], "alerts": (1, 1), "damage": []}
