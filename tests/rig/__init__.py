"""Real coding agents against a scripted model, with no way out to the network.

def test_it(rig):                        # the fixture, from tests/hosts/conftest.py
    rig.script(play(step(call("Bash", command="ls")), step(call("Read", file_path="a"), before=change_the_tier)))
    done = rig.run("claude", level=2)    # through `dopt run`; dopt=False for the host alone
    rig.model.steps[-1].results          # {call id: text}, as the model got them
"""

from tests.rig.model import Request, call, play, step
from tests.rig.rig import Rig

__all__ = ["Request", "Rig", "call", "play", "step"]
