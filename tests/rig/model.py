"""A scripted model that speaks Anthropic Messages, Chat Completions and Responses, and is as strict as the real ones.

It runs in the test's own process, so a step can be a function of the request, or act before it is answered. The place
in a play is read from the call ids in the request, so retries and resumed sessions work.
"""

import re
import threading
from http.server import ThreadingHTTPServer

from tests.rig import rules
from tests.rig.cache import CacheUse, Clock, PromptCache
from tests.rig.handler import Handler
from tests.rig.rules.violation import Violation, too_long
from tests.rig.signature import SignatureCheck
from tests.rig.wire import Reply

SCRIPTED = "scripted"  # the rule of a refusal by `refuse`


def call(name, /, **args):
    """For Responses, a plain dict may also have `namespace`, or `input` in place of `args`."""
    return {"name": name, "args": args}


def step(*calls, **more):
    """One answer. With no calls, the turn ends.

    `text`, `thinking`; `headers` of the response; `before(request)`, run first; `pause_s`, which passes on the cache's
    clock before this step's request; `input_tokens`, `output_tokens` and `cache_write_1h` (true) override the usage.
    """
    return {"calls": list(calls), **more}


def play(*steps, match="", final="done"):
    """The first play whose `match` is in a user's message is used. Call ids are `call_p{play}s{step}n{call}`."""
    return {"match": match, "steps": list(steps), "final": final}


class Model(ThreadingHTTPServer):
    """Serves on a socket that is already listening, or else on a free loopback port."""

    def __init__(self, listener=None):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=listener is None)
        if listener is not None:
            self.socket.close()
            self.socket = listener
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.clock = Clock()
        self.errors, self._unexpected = [], []
        self.pages = {}  # fixed JSON answers, by path
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *plays, cache=False, expect_refusals=False, refuse=None, window_tokens=None):
        """Start afresh, but for the clock.

        With `cache`, usage is that of the model's own cache; without, 64 tokens are always read from it.
        `refuse(request)` may give a message to refuse with. Any other refusal fails the test, unless `expect_refusals`.
        `window_tokens` is a number, or one for each model id.
        """
        self.plays, self.cache = list(plays), PromptCache(self.clock) if cache else None
        self.expect_refusals, self.refuse, self.window_tokens = expect_refusals, refuse, window_tokens
        self.requests, self.refusals, self.warnings = [], [], []

    @property
    def steps(self):
        """The requests that a play answered."""
        return [request for request in self.requests if request.play is not None]

    def check(self):
        """Raises what went wrong since the last check: a script's own failure, or refusals that were not expected."""
        if self.errors:
            error, self.errors = self.errors[0], []
            raise error
        refusals, self._unexpected = self._unexpected, []
        lines = [f"{each.request.prompt.model.name}, rule {each.rule}: {each.message}" for each in refusals]
        assert not lines, "the provider would have refused:\n" + "\n".join(lines)

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # hosts drop connections; a script's own failures are in `errors`

    def answer(self, request, plain):
        """A Reply, or the Violation to refuse with. `plain` is the body's bytes, unpacked."""
        self.requests.append(request)
        prompt, signatures = request.prompt, SignatureCheck.of(request.prompt)
        if refusal := self._refusal(request, signatures):
            return refusal
        chosen = self._choose(request, plain)
        if "before" in chosen:
            chosen["before"](request)
        self.clock.advance(chosen.get("pause_s", 0))
        cached = self.cache.use(prompt) if self.cache else CacheUse(read=64)
        thinking = chosen.get("thinking") or ("Let me see." if _always_thinks(prompt) else "")
        request.reply = Reply(
            prompt.model,
            text=chosen.get("text", ""),
            thinking=thinking,
            signature=signatures.sign(thinking),
            calls=chosen.get("calls", []),
            input_tokens=chosen.get("input_tokens", max(prompt.tokens, cached.read)),
            output_tokens=chosen.get("output_tokens", 20),
            cache_read=cached.read,
            cache_write=cached.written,
            cache_write_1h=cached.written if chosen.get("cache_write_1h") else cached.written_1h,
            headers=chosen.get("headers", {}),
        )
        return request.reply

    def _refusal(self, request, signatures):
        found = list(rules.violations(request.prompt, signatures))
        window = self.window_tokens
        window = window.get(request.prompt.model.name) if isinstance(window, dict) else window
        if window and request.prompt.tokens > window:
            found.append(too_long(request.prompt, window))
        if self.refuse and (message := self.refuse(request)):
            found.append(Violation(SCRIPTED, message))
        for each in found:
            each.request = request
        refusal = next((each for each in found if each.refused), None)
        if refusal is None:
            self.warnings += found
            return None
        self.refusals.append(refusal)
        if not self.expect_refusals and refusal.rule != SCRIPTED:
            self._unexpected.append(refusal)
        return refusal

    def _choose(self, request, plain):
        said = request.said
        has_tools = request.prompt.tools or b'"additional_tools"' in plain
        number = next((n for n, each in enumerate(self.plays) if each.get("match", "") in said), None)
        if not has_tools or number is None:
            return {"text": "A side answer."}
        script = self.plays[number]
        place = 1 + max(map(int, re.findall(rb"call_p%ds(\d+)n\d+" % number, plain)), default=-1)
        if request.asks_for_summary:  # it keeps what the play needs to go on
            done = f"call_p{number}s{place - 1}n0" if place else "none"
            return {"text": f"<summary>THE-SUMMARY of {script.get('match', '')}. The last call: {done}.</summary>"}
        request.play = number
        chosen = script["steps"][place] if place < len(script["steps"]) else {"text": script.get("final", "done")}
        chosen = chosen(request) if callable(chosen) else chosen
        calls = [{**each, "id": f"call_p{number}s{place}n{n}"} for n, each in enumerate(chosen.get("calls", []))]
        return {**chosen, "calls": calls}


def _always_thinks(prompt):
    """Whether the real model would think here even though the step has no thinking of its own."""
    if prompt.model.family in ("deepseek", "kimi"):
        return not prompt.thinking_is_off
    return prompt.thinking_is_manual and not prompt.replies_in_turn()
