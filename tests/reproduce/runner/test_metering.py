import numpy as np

from driftwatch.reproduce.messages import Reply, Usage
from driftwatch.reproduce.records import GRADING, SELECTION, UNKNOWN_ITEM, Execution, Key
from driftwatch.reproduce.runner.stored_replies import StoredReplies, resume
from driftwatch.reproduce.tally import Tally
from driftwatch.spec.protocol import Attempts

COUNTED = Reply("yes", usage=Usage(10, 5))


def call(item, reply=COUNTED, *, turn=0, sample=0, step=None):
    return Execution(Key(0, item, sample), turn, "asked", 0.0, 2.0, "{}", reply=reply, step=step)


def test_an_item_takes_what_the_models_own_replies_took_also_before_a_resume():
    tally = Tally(Attempts(), ["a", "b", "c"], range(1))
    resume([call("a", None), call("a")], tally, StoredReplies())
    others = [call("a", step=GRADING), call("a", sample=SELECTION), call(UNKNOWN_ITEM)]
    tally.metering(lambda records: None)([call("a", turn=1), *others, call("b", Reply("yes"))])
    trial = tally.trials[0]
    np.testing.assert_equal(
        [trial.input_tokens, trial.output_tokens, trial.seconds], [[20, np.nan, 0], [10, np.nan, 0], [4, 2, 0]]
    )
