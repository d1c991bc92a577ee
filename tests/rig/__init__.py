"""Real coding agents against a scripted model, with no way out to the network.

def test_it(rig):                        # the fixture, from tests/hosts/conftest.py
    rig.script(play(step(call("Bash", command="ls")), step(call("Read", file_path="a"), before=change_the_tier)))
    done = rig.run("claude", level=2)    # through `dopt run`; dopt=False for the host alone
    rig.model.steps[-1].results          # {call id: text}, as the model got them

The model refuses what the real one of its id would (see `rules`), and a refusal fails the test. `model=` picks the id,
and `PAIRS` lists those that each host is known to work with. `Model.script` and `step` give the other options.
"""

from tests.rig.model import call, play, step
from tests.rig.request import Request
from tests.rig.rig import Rig
from tests.rig.routes import PAIRS

__all__ = ["PAIRS", "Request", "Rig", "call", "play", "step"]
