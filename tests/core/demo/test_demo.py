import threading
from contextlib import closing

from dopt.core.billing.bill import bill_of
from dopt.core.config.model import Config
from dopt.core.config.modes import MODES
from dopt.core.demo import player
from dopt.core.engine.engine import Engine
from dopt.core.signals.harm import harm_rates
from dopt.core.store import totals
from dopt.core.store.database import Store
from dopt.core.tools.ledger import claims
from dopt.core.verbs.scope import Scope
from dopt.core.verbs.stats import stats
from dopt.core.views import history, overview, session_list
from dopt.core.views.account import account
from dopt.core.views.agents import agent_rows


def played(workspace, config):
    """At tier 0, where no step depends on dopt."""
    with closing(Store(None)) as store, closing(Engine(store, config)) as engine:
        agent = player.start(engine, workspace, "s", "claude")
        engine.handle({"event": "command", "session": "s", "text": "level 0"})
        list(player.session(agent, 4))
        sums = totals.read(store, totals.ALL_TIME)
        return bill_of(sums), harm_rates(sums).usd


def test_the_saving_that_it_shows_is_what_the_same_session_without_dopt_gives(tmp_path):
    """The script reads files again whether or not they have aged, so what dopt charges itself for that is put back."""
    bill, harm_usd = played(tmp_path / "on", Config())
    without, _ = played(tmp_path / "off", Config(modes=dict.fromkeys(MODES, False)))
    estimated_usd = bill.usd + bill.net_usd + harm_usd
    assert bill.net_percent > 0 and abs(bill.usd / estimated_usd - bill.usd / without.usd) < 0.03


def test_it_opens_on_a_session_that_has_something_for_every_tab(tmp_path, store):
    class AtTheFirstPause(threading.Event):
        def wait(self, seconds):
            return bool(seconds)

    with closing(Engine(store, Config())) as engine:
        player.play(engine, tmp_path, 1, AtTheFirstPause())
        first = "demo-shop-api-1"
        figures = stats(Scope(store, Config(), str(tmp_path / "shop-api"))).data["session"]
        assert figures["ageings"] >= 2 and not figures["stage_faults"] and len(figures["modes"]) >= 7
        assert {claim.state for claim in claims(store, first)} >= {"holds", "falsified"}
        assert first in [shell.session.id for shell in session_list.shells(store)]
        agents = agent_rows(store, Config())
        assert [(row.project, row.branch) for row in agents] == [(who.project, who.branch) for who in player.AGENTS]
        assert {row.activity for row in agents} == {"working", "waiting"}
        assert "idle" in {miss.cause for miss in overview.context(store, first).misses}
        assert [alert.kind for alert in account(store, Config(), agents, first).alerts] == ["limit"]
        spent = history.history(store, Config(), with_logs=False).groups
        assert len(spent["day"]) >= 5 and len(spent["project"]) == 5 and len(spent["model"]) == 3
