"""The daily job, played under a clock that the test sets."""


def play(watch, days):
    """Runs `check --due` on these days. Returns the webhook's news by day, for the days that had any."""
    heard = {}
    for day in days:
        watch.look("check", "--due", day=day)
        if watch.news:
            heard[day] = watch.news
    return heard


def settled(watch, **terms):
    """A clause with only a pinned suite, whose baseline has its five days. The next look is due on day 11."""
    del watch.buyer.clause["private"], watch.buyer.clause["headline"]
    watch.buyer.clause["contract"] |= terms
    watch.save()
    watch("pin", day=0)
    assert play(watch, range(1, 5)) == {}
    return watch


def letter(watch, *options):
    return " ".join(watch("notice", "acme", "--draft", *options).out.split())


def page(watch, *options):
    """The text of the report."""
    watch("report", "-o", "report.md", *options)
    return " ".join((watch.root / "report.md").read_text().replace("\\", "").split())
