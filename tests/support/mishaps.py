"""Plays seeded weeks of mishaps on a real workspace, and holds the product to its three promises after each check.

1. Each pinned clause was checked, or each channel that can be read was told, or is owed word, that it was not.
2. No deadline got later, and no breach ended without evidence or a reason on record.
3. No planted private string or secret is in an output for others.

What is true comes from the simulated vendors' own logs and from what the game did, never from the product.
"""

import json
import random
import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from tests.support.buyer import card
from tests.support.cli import driftwatch
from tests.support.leaks import leaked
from tests.support.watch import START
from tests.support.web import Response

NOTICE_DAYS = 45
ITEMS = 12
PRIVATE = ("customer.example", "Project Falcon", "Overdue invoice", "walk away")
SECRETS = ("sk-live-5f2a9c1d7e", "c4rdk3y77aa31", "b0dyt0k3n9931x")
CLAUSES = ("acme", "beta")


class Broken(AssertionError):
    """Its first argument is the number of the promise, or 0 for a crash or a true pack that does not verify."""


@dataclass
class Truth:
    is_low: bool = False
    found: date | None = None
    """The real day on which a check first reported the breach that still stands."""
    may_end: bool = False
    """The vendor has answered well since."""
    was_relaxed: bool = False
    is_closed: bool = False
    """A lowered floor has ended the breach. If the edit is undone, its first deadline must come back."""


class Game:
    def __init__(self, folder, serve, clock, seed):
        self.folder, self.root, self.clock, self.seed = folder, folder / "workspace", clock, seed
        self.random, self.day, self.log, self.counts = random.Random(seed), 0, [], Counter()
        self.truth = {name: Truth() for name in CLAUSES}
        self.vendor, self.down = serve(self._answer), set()
        self.channels = {
            name: serve(lambda request, name=name: self._receive(name, request)) for name in ("ops", "chat")
        }
        self.stops = {name: set() for name in self.channels}
        """The clauses that each channel, by the last that it heard, believes to have stopped."""
        self.ended, self.backups, self.settings_are_gone, self.is_new_machine = [], [], False, False
        self._store_is_damaged = False
        self._write_files()
        self.run("pin")
        self.commit()
        self.back_up()

    def _answer(self, request):
        if request.method == "GET":
            return Response(card(), headers={"Content-Type": "text/html"})
        number = int(request.json["messages"][-1]["content"].split()[-1])
        is_wrong = self.truth[request.json["model"]].is_low and number >= 4
        choice = {"message": {"role": "assistant", "content": "no" if is_wrong else "yes"}, "finish_reason": "stop"}
        return Response({"model": request.json["model"], "choices": [choice]})

    def _receive(self, channel, request):
        if channel in self.down:
            return Response("gone", 404)
        for finding in request.json["data"]["findings"]:
            if finding["kind"] == "watch_stopped":
                change = set.discard if finding["news"] == "resolved" else set.add
                change(self.stops[channel], finding["clause"])
            elif finding["id"] == f"{finding['clause']}/threshold_breached" and finding["news"] == "resolved":
                self.ended.append(finding)
        return Response("ok")

    def _write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))

    def _write_files(self):
        endpoint = {"api": "openai-chat", "base_url": self.vendor.url, "api_key": SECRETS[0], "retries": 0}
        endpoint |= {"extra_body": {"tenant": SECRETS[2]}}
        channels = {name: {"type": "webhook", "url": server.url} for name, server in self.channels.items()}
        channels["chat"]["min_severity"] = "critical"
        endpoints = {name: endpoint | {"model": name} for name in CLAUSES}
        self._write("driftwatch.yaml", {"endpoints": endpoints, "alerts": channels})
        public = ({"id": f"code-{n}", "input": f"code {n}"} for n in range(ITEMS))
        own = ({"id": f"u{n}@{PRIVATE[0]}", "input": f"{PRIVATE[2]} {n}", "slice": PRIVATE[1]} for n in range(ITEMS))
        for suite, rows in (("code", public), ("tickets", own)):
            self._write(f"suites/{suite}.jsonl", "".join(json.dumps(row | {"expected": "yes"}) + "\n" for row in rows))
            protocol = {"id": suite, "test_set": {"source": f"suites/{suite}.jsonl"}, "scorer": {"type": "exact"}}
            self._write(f"protocols/{suite}.yaml", protocol | {"decode": {"temperature": 0}})
        for name in CLAUSES:
            source = f"{self.vendor.url}/{name}?key={SECRETS[1]}"
            clause = {
                "id": name,
                "contract": {"vendor": f"{name.title()} (simulated)", "breach_notice": f"{NOTICE_DAYS} days"},
                "endpoint": name,
                "headline": {"sources": [source], "model": "Acme Coder", "benchmark": "HumanEval"},
                "pinned": {"protocol": "code", "at_least": 80},
                "private": [{"protocol": "tickets"}],
                "trials": {"baseline": 2, "max": 2},
            }
            self._write(f"clauses/{name}.yaml", clause)
        self._write("decisions.yaml", "acknowledgements: []\n")

    def run(self, *arguments):
        return driftwatch(self.root, *arguments)

    @property
    def today(self):
        return (START + timedelta(days=self.day)).date()

    def _files(self, *, in_git):
        paths = (path for path in sorted(self.root.rglob("*")) if path.is_file())
        return [path for path in paths if (".driftwatch" not in path.parts) == in_git]

    def _any_file(self):
        inside = [path for path in self._files(in_git=False) if path.name.startswith(("store.db", "register-"))]
        path = self.random.choice(self._files(in_git=True) + inside)
        self.log.append(f"    {path.relative_to(self.root)}")
        return path

    # What people and machines do.

    def commit(self):
        self.git = {path.relative_to(self.root): path.read_bytes() for path in self._files(in_git=True)}

    def check_out(self):
        for path in self._files(in_git=True):
            path.unlink()
        for name, content in self.git.items():
            (self.root / name).write_bytes(content)
        self.settings_are_gone = False

    def back_up(self):
        path = self.folder / f"backup-{len(self.backups)}.db"
        if self.run("store", "backup", path).code == 0:
            self.backups.append(path)

    def delete(self):
        path = self._any_file()
        self.settings_are_gone |= path.name == "driftwatch.yaml"
        path.unlink()

    def cut_short(self):
        path = self._any_file()
        self.settings_are_gone |= path.name == "driftwatch.yaml"
        path.write_bytes(path.read_bytes()[: self.random.randrange(path.stat().st_size // 2 + 1)])

    def merge_badly(self):
        path = self._any_file()
        self.settings_are_gone |= path.name == "driftwatch.yaml"
        path.write_bytes(b"<<<<<<< HEAD\n=======\n>>>>>>> theirs\n" + path.read_bytes())

    def edit(self):
        name, old, new = self.random.choice(
            [
                ("driftwatch.yaml", '"endpoints"', '"endpionts"'),
                ("driftwatch.yaml", '"retries"', '"retires"'),
                ("driftwatch.lock", "[1.0, 1.0]", "[0.0, 0.0]"),
                ("suites/tickets.jsonl", "\n", '\n{"id": "new@customer.example", "input": "x 1", "expected": "no"}\n'),
                ("suites/tickets.jsonl", '"yes"}', '"yes"'),
                ("protocols/code.yaml", '"temperature": 0', '"temperature": 1'),
                *((f"clauses/{name}.yaml", '"at_least"', '"at_laest"') for name in CLAUSES),
                *((f"clauses/{name}.yaml", '"HumanEval"', '"HumanEval+"') for name in CLAUSES),
                *((f"clauses/{name}.yaml", '"protocol": "tickets"', '"protocol": "tikets"') for name in CLAUSES),
            ]
        )
        if (path := self.root / name).exists():
            self.log.append(f"    {name}: {new!r}")
            path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 8))

    def lower_the_floor(self):
        """A sound edit, which ends a breach with a reason on record. It is not committed, so it may be undone."""
        if (path := self.root / f"clauses/{self.random.choice(CLAUSES)}.yaml").exists():
            path.write_bytes(path.read_bytes().replace(b'"at_least": 80', b'"at_least": 5'))

    def pin_as_advised(self):
        """Without a reason. In a clone that lacks the lock too, nothing is left that knows of the old pin."""
        if not self.is_new_machine:
            self.run("pin")

    def rebuild_lock(self):
        self.run("store", "rebuild-lock")

    def restore(self):
        self.run("store", "restore", self.random.choice(self.backups), "--force")

    def copy_backup_in(self):
        (self.root / ".driftwatch").mkdir(exist_ok=True)
        shutil.copy(self.random.choice(self.backups), self.root / ".driftwatch/store.db")

    def clone(self):
        self.check_out()
        ignore = shutil.ignore_patterns(".driftwatch")
        self.root = shutil.copytree(self.root, self.folder / f"clone-{len(self.log)}", ignore=ignore)
        self.is_new_machine = True

    def acknowledge(self):
        self.run("ack", f"{self.random.choice(CLAUSES)}/pinned_regression", "--reason", f"We may {PRIVATE[3]}")

    def take_a_channel_down(self):
        self.down.add(self.random.choice(list(self.channels)))

    def vendor_changes(self):
        truth = self.truth[self.random.choice(CLAUSES)]
        truth.is_low = not truth.is_low

    MISHAPS = (
        *(delete, cut_short, merge_badly, edit, edit, lower_the_floor, pin_as_advised, rebuild_lock),
        *(restore, copy_backup_in, clone, acknowledge, take_a_channel_down),
    )

    def play(self, weeks):
        for _ in range(weeks):
            self.day += 7
            self.clock.set(self.day - 1)
            self.down.clear()
            chances = ((Game.check_out, 0.6), (Game.back_up, 0.2), (Game.vendor_changes, 0.35))
            actions = [action for action, chance in chances if self.random.random() < chance]
            if self._store_is_damaged and self.random.random() < 0.6:
                actions.append(Game.restore)
            actions += self.random.choices(self.MISHAPS, k=self.random.choice((0, 1, 1, 2)))
            shift = self.random.choice((365, 40, -20, -3000)) if self.random.random() < 0.12 else 0
            self.week(actions, shift)

    def week(self, actions, shift=0):
        self.log.append(f"{self.today}, the clock off by {shift} days")
        for action in actions:
            self.log.append(f"  {action.__name__}")
            self.counts[action.__name__] += 1
            action(self)
        self.counts.update(checks=1, wrong_clock=bool(shift))
        self.clock.set(self.day + shift)
        for server in (self.vendor, *self.channels.values()):
            server.requests.clear()
        result = self.run("check", "--json")
        self._store_is_damaged = ".driftwatch/store.db" in result.err
        self._hold(0, result.code != 4, result.err)
        clauses = {one["id"]: one for one in result.json.get("clauses", ())}
        self.is_new_machine &= not all(one in clauses and not clauses[one]["problems"] for one in CLAUSES)
        for name in CLAUSES:
            self._checked_or_told(name, result)
            self._the_past_holds(name, clauses.get(name), shift)
        self._nothing_leaks()

    # The promises.

    def _hold(self, promise, holds, what):
        if not holds:
            raise Broken(promise, "\n".join([f"seed {self.seed}: {what}", *self.log]))

    def _asked(self, name):
        """The parts of a clause that the vendor was asked about in this check."""
        posts = (one.json for one in self.vendor.requests if one.method == "POST")
        parts = {post["messages"][-1]["content"].split()[0] for post in posts if post["model"] == name}
        return parts | {"card" for one in self.vendor.requests if one.path.startswith(f"/{name}?")}

    def _checked_or_told(self, name, result):
        if len(self._asked(name)) == 3 and "clauses" in result.json:
            return
        self.counts["unchecked"] += 1
        self._hold(1, result.code in (2, 3), f"{name} was not checked, and the exit code is {result.code}")
        for channel in () if self.settings_are_gone else self.channels:
            tried = self.channels[channel].requests
            is_owed = channel in self.down and tried
            self._hold(1, name in self.stops[channel] or is_owed, f"{channel} does not know that {name} has stopped")

    def _the_past_holds(self, name, clause, shift):
        truth, path = self.truth[name], self.root / f"clauses/{name}.yaml"
        is_relaxed = path.exists() and b'"at_least": 5' in path.read_bytes()
        truth.was_relaxed |= is_relaxed
        truth.may_end |= "code" in self._asked(name) and not truth.is_low
        for finding in [one for one in self.ended if one["clause"] == name]:
            self.ended.remove(finding)
            has_reason = finding["closed"] and "at_least was 80" in finding["summary"] and truth.was_relaxed
            self._hold(2, truth.may_end or has_reason, f"{name}'s breach was announced as resolved")
        if clause is None:
            return
        found = {one["id"].split("/", 1)[1] for one in clause["findings"] if one["state"] != "resolved"}
        truth.is_closed = "threshold_breached" not in found and (truth.is_closed or is_relaxed)
        if "threshold_breached" not in found:
            # A new machine cannot know of it until it has measured, and has to say that it cannot.
            cannot_know = "code" not in self._asked(name) and found & {"history_missing", "watch_stopped"}
            self._hold(
                2, not truth.found or truth.may_end or cannot_know or truth.is_closed, f"{name}'s breach vanished"
            )
            if truth.may_end:
                truth.found = None
            return
        if truth.is_low and "code" in self._asked(name) and not truth.found:
            truth.found, truth.may_end = self.today, False
        deadlines = (clause["position"] or {}).get("deadlines", ())
        dues = [date.fromisoformat(one["due"]) for one in deadlines if one["id"].startswith("breach_notice/")]
        if dues and truth.found and not truth.may_end and not shift:
            self.counts["deadlines"] += 1
            last_day = truth.found + timedelta(days=NOTICE_DAYS)
            self._hold(2, min(dues) <= last_day, f"{name}'s notice is due on {min(dues)}, and not by {last_day}")

    def _nothing_leaks(self):
        outputs = [one.body for server in self.channels.values() for one in server.requests]
        if self.random.random() < 0.25:
            name, out = self.random.choice(CLAUSES), self.folder / f"out-{len(self.log)}"
            self.run("report", name, "--for-vendor", "-o", out / f"report.{self.random.choice(('md', 'json', 'html'))}")
            outputs += [self.run("notice", name, "--draft").out]
            if self.random.random() < 0.3:
                self.run("pack", name, "-o", out / "pack.zip")
            if (out / "pack.zip").exists():
                verified = self.run("verify", out / "pack.zip")
                self._hold(0, verified.code in (0, 3), f"a true pack is called damaged: {verified.out}{verified.err}")
            outputs += [out] * out.exists()
            self.counts["files_for_vendors"] += len(list(out.glob("*")))
        self.counts["outputs"] += len(outputs)
        self._hold(3, not (found := leaked(outputs, PRIVATE + SECRETS)), f"{found} left the machine")
