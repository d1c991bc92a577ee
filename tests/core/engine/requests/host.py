"""A host whose requests the engine edits, with an adapter like core/hosts/link/requests.mjs and a strict model."""

import hashlib
import json
import re
from itertools import count

from dopt.core.base.markers import MARKER
from dopt.core.protocol.tiers import SUPERSEDED, protocol
from tests.harness import build_log, numbered, source

CAN = {"rewrite_notes": True, "inject_at_start": False, "hide_at_once": False, "add_tools": True}
LEVELS = (0, 1, 2, 3)
_NUMBERS = count()


def same_start(items, earlier):
    def facts(item):
        return item["kind"], item.get("call_id"), item.get("text"), item.get("arguments")

    pairs = enumerate(zip(items, earlier, strict=False))
    return next((at for at, (one, other) in pairs if facts(one) != facts(other)), min(len(items), len(earlier)))


def edited(items, edits):
    """What the model gets: (kind, text, the host's item)."""
    blocks = []
    for at, item in enumerate(items):
        edit = edits.get(str(at), {})
        if item["kind"] == "call":
            blocks.append(("call", json.dumps(edit.get("arguments", item["arguments"]), sort_keys=True), item))
        elif not edit.get("drop"):
            blocks.append((item["kind"], edit.get("text", item["text"]), item))
        blocks += [(each["kind"], each["text"], item) for each in edit.get("append", ())]
    return blocks


def signature(blocks):
    """Reasoning is bound to all that came before it, other than reasoning."""
    return hashlib.sha256(repr([block[:2] for block in blocks if block[0] != "reasoning"]).encode()).hexdigest()


def is_signed(blocks):
    thoughts = [(at, text) for at, (kind, text, _) in enumerate(blocks) if kind == "reasoning"]
    return all(text.startswith(signature(blocks[:at])) for at, text in thoughts)


class Host:
    def __init__(self, make_engine, session="s", *, repeats_ids=False, **start):
        self._make_engine, self.engine, self.session = make_engine, make_engine(), session
        self._start, self._repeats_ids = (
            {"host": "claude", "model": "claude-opus-5-6", "can": CAN, **start},
            repeats_ids,
        )
        self.items, self.summary = [], ""
        self.sent, self.refusals, self.errors = [], 0, []  # `sent`: the blocks of each accepted request
        self.before_event = lambda: None
        self.reload()

    def reload(self):
        """A new adapter, as after a resume."""
        self._last = {"id": "", "items": [], "edits": {}, "is_stored": False}
        self.ask("start", **self._start)
        self._start.pop("level", None)

    def kill_engine(self):
        self.engine.store.close()
        self.engine = self._make_engine()

    def fork(self):
        self.ask("end")
        self.session = f"fork-{next(_NUMBERS)}"
        self.reload()

    def ask(self, event, **fields):
        self.before_event()
        reply = self.engine.handle({"event": event, "session": self.session, **fields})
        self.errors += [reply["error"]] if "error" in reply else []
        return reply

    def command(self, text):
        return self.ask("command", text=text)["text"]

    def recover(self, name):
        return self.ask("call", tool="recover", arguments={"id": name}, shorten=False)["text"]

    def request(self, *, side=False):
        """Gives the blocks that the model accepted."""
        items, last, name = [*self.items], self._last, f"request-{next(_NUMBERS)}"
        sent = same_start(items, last["items"])
        fields = {"id": name, "follows": last["id"], "sent": sent, "side": side, "summary": self.summary}
        base = sent if last["is_stored"] else 0
        reply = self.ask("request", base=base, items=items[base:], **fields)
        if reply.get("resend"):
            reply = self.ask("request", base=(base := 0), items=items, **fields)
        if "edits" not in reply and not side:
            self.ask("resent", id=name)
        kept = {at: edit for at, edit in last["edits"].items() if int(at) < (base if "edits" in reply else sent)}
        edits = kept | reply.get("edits", {})
        if side:
            return edited(items, edits)
        self._last = {
            "id": name,
            "items": items,
            "edits": edits,
            "is_stored": "edits" in reply and "error" not in reply,
        }
        self.ask("sent")
        if not is_signed(edited(items, edits)):
            self._fall_back()
        self.sent.append(edited(items, self._last["edits"]))
        return self.sent[-1]

    def _fall_back(self):
        self.refusals, last = self.refusals + 1, self._last
        for form in self.ask("refused", id=last["id"]).get("fallbacks", ()):
            if is_signed(edited(last["items"], form["edits"])):
                last.update(edits=form["edits"], is_stored=False)
                self.ask("resent", id=last["id"], form=form["name"], was_refused=True)
                return
        raise AssertionError("the model refused every form")

    def say(self, text):
        """Gives the position to rewind to."""
        self.items.append({"kind": "input", "text": text, "said": text})
        return len(self.items) - 1

    def step(self, *uses, text=""):
        """A request and its answer. Each use is (tool, arguments, result); with none the turn ends."""
        blocks = self.request()
        self.items.append({"kind": "reasoning", "text": f"{signature(blocks)} {next(_NUMBERS)}"})
        self.items += [{"kind": "answer", "text": text or "Done."}] if text or not uses else []
        calls = [
            {"id": f"call-{n if self._repeats_ids else next(_NUMBERS)}", "name": tool, "arguments": arguments}
            for n, (tool, arguments, _) in enumerate(uses)
        ]
        self.ask("assistant", text=text, calls=calls)
        facts = [{"call_id": call["id"], "tool": call["name"], "arguments": call["arguments"]} for call in calls]
        self.items += [{"kind": "call", **each} for each in facts]
        self.items += [{"kind": "result", "text": use[2], **each} for each, use in zip(facts, uses, strict=True)]

    def turn(self, prompt, *uses):
        start = self.say(prompt)
        for use in uses:
            self.step(use)
        self.step()
        return start

    def rewind(self, position):
        del self.items[position:]

    def summarise(self, start=0, end=None):
        """The host's own summary takes the place of some items. It loses the reasoning that follows them."""
        self.summary = f"summary-{next(_NUMBERS)}"
        after = [] if end is None else [item for item in self.items[end:] if item["kind"] != "reasoning"]
        self.items[start:] = [{"kind": "input", "text": self.summary}, *after]

    @property
    def ageings(self):
        return json.loads(self.command("stats --json"))["session"]["ageings"]

    @property
    def text(self):
        return "\n".join(text for _, text, _ in self.sent[-1])

    @property
    def results(self):
        return [text for kind, text, _ in self.sent[-1] if kind == "result"]

    @property
    def tier(self):
        """As the model understands it from the last request."""
        copies = [text for kind, text, _ in self.sent[-1] if kind == "protocol" and text != SUPERSEDED]
        for level in LEVELS if copies else ():
            if copies[-1] in (protocol(level, "", again=again) for again in (False, True)):
                return level
        return None if copies else 0

    def extends(self):
        earlier, later = ([block[:2] for block in blocks] for blocks in self.sent[-2:])
        return later[: len(earlier)] == earlier

    def check_markers(self):
        """Each marker recovers what it stands in, and each line that a pointer replaces is still in the request."""
        seen = ""
        for kind, text, item in self.sent[-1]:
            markers = " ".join(MARKER.findall(text))
            for name in set(re.findall(r"recover (r\d+)\b(?!\.in)", markers)) if kind == "result" else ():
                assert self.recover(name) == item["text"]
            for name in set(re.findall(r"recover (r\d+\.in)", markers)) if kind == "call" else ():
                assert all(value in self.recover(name) for value in item["arguments"].values())
            seen += f"\n{text}"
            if kind == "result" and item["tool"] == "Read" and "[dopt: aged" not in text:
                lines = [line.partition("\t")[2] for line in item["text"].split("\n")]
                assert [line for line in lines if line not in seen] == []


def read(seed, functions=12, added=""):
    return "Read", {"file_path": f"/repo/module_{seed}.py"}, numbered(source(seed, functions) + added)


def build(seed=0):
    return "Bash", {"command": f"make part{seed}"}, build_log(seed, 320)


def write(seed):
    path = f"/repo/made_{seed}.py"
    return "Write", {"file_path": path, "content": source(seed + 1000, 8)}, "File created successfully"
