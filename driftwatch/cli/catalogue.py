"""The commands, grouped by job. `--help` reads this alone, so it imports none of them."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    """The module of `driftwatch.cli` that defines it, as `<name>_command`."""
    summary: str


SECTIONS: dict[str, dict[str, Entry]] = {
    "Set up": {
        "demo": Entry("demo", "Watch a simulated vendor drift, in a few seconds."),
        "init": Entry("init", "Write a workspace, or draft a clause from a card."),
        "doctor": Entry("doctor", "Try the files, keys, sources, sandbox and channels."),
        "pin": Entry("pin", "Record each clause's baseline in the lock."),
        "schedule": Entry("schedule", "Print the weekly job for cron, systemd or GitHub Actions."),
    },
    "Every week": {
        "check": Entry("check", "Read the cards, rerun the protocols, judge and alert."),
        "status": Entry("status", "Show the last verdicts, without any request."),
        "ack": Entry("ack", "Acknowledge a finding."),
        "alerts": Entry("alerts", "Test the channels; list and retry alerts."),
    },
    "Take it to the vendor": {
        "report": Entry("report", "Write the report for a reviewer."),
        "explain": Entry("explain", "Split a card's gain into the model and the protocol."),
        "notice": Entry("notice", "Record a notice, or draft the letter."),
        "clause": Entry("clause", "Find a clause's gaps, or word it for a contract."),
        "pack": Entry("pack", "Write evidence that the vendor can check."),
        "verify": Entry("verify", "Check an evidence pack, or audit the store."),
    },
    "Cards": {
        "extract": Entry("cards", "List the claims on a card."),
        "diff": Entry("cards", "List what changed between two versions of a card."),
        "history": Entry("history", "List every version of a clause's claim."),
    },
    "Runs": {
        "run": Entry("runs", "Measure a protocol on an endpoint."),
        "show": Entry("runs", "Show a run, item by item."),
        "regrade": Entry("runs", "Score a run's stored replies under another scorer."),
        "review": Entry("review", "Have people label a blinded sample of a run."),
        "protocols": Entry("protocols", "List, show and compare protocols."),
        "suite": Entry("suite", "Generate a long-context test; find duplicate items."),
        "datasets": Entry("datasets", "Bring test sets to a machine without network."),
    },
    "Choose a model": {
        "compare": Entry("compare", "Compare two runs or endpoints; write the decision memo."),
        "map": Entry("map", "Draw which runs solve which items."),
        "sensitivity": Entry("sensitivity", "See how far a score depends on the wording."),
        "study": Entry("study", "Run endpoints by scaffolds by protocols, from a fixed plan."),
    },
    "Data": {
        "store": Entry("store", "Back up, restore and prune the evidence."),
        "import": Entry("exchange", "Read another harness's log as a run."),
        "export": Entry("exchange", "Write runs as Every Eval Ever records, CSV or JUnit XML."),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
