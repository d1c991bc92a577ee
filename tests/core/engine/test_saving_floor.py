"""The saving on a seeded workload, priced by a cache model that shares no code with dopt. Losing it fails here."""

import pytest

from dopt.core.config.modes import MODES
from tests.billed import CLAUDE, GPT, PRICES, BilledHarness, work

SEEDS, TURNS = (1, 2), 8
OFF = dict.fromkeys(MODES, False)


@pytest.mark.parametrize(
    ("host", "floor"),
    [
        pytest.param({"model": CLAUDE, "ttl": "1h"}, 38, id="one hour"),
        pytest.param({"model": CLAUDE, "ttl": "1h", "can": {"short_tail": False}}, 31, id="the user's own hour"),
        pytest.param({"model": CLAUDE, "ttl": "1h", "obeys": False}, 28, id="marks ignored"),
        pytest.param({"model": CLAUDE, "ttl": "5m"}, 33, id="five minutes"),
        pytest.param({"model": GPT}, 31, id="breakpoints"),
    ],
)
def test_the_saving_holds_with_few_batches_and_is_counted_truly(make_engine, host, floor):
    paid = without = batches = requests = 0
    for seed in SEEDS:
        alone = work(BilledHarness(make_engine(prices=PRICES, modes=OFF), f"alone-{seed}", **host), seed, TURNS)
        agent = work(BilledHarness(make_engine(prices=PRICES), f"with-{seed}", **host), seed, TURNS)
        net = 100 * (1 - agent.cost() / alone.cost())
        assert agent.figures()["bill"]["net_percent"] == pytest.approx(net, abs=2)
        paid, without = paid + agent.cost(), without + alone.cost()
        batches, requests = batches + len(agent.rewrites), requests + len(agent.requests)
    assert 100 * (1 - paid / without) >= floor
    assert batches <= 0.08 * requests
