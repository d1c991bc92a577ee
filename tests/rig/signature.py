"""Signatures that tie reasoning to what came before it. Each holds all that checking it takes, so none is stored."""

import base64
import hashlib
from dataclasses import astuple, dataclass, field

from tests.rig.prompt import THINKING

SEPARATOR = " signed:"  # Responses has one opaque field, in which tests still want to find their text


@dataclass(frozen=True)
class Signature:
    model: str
    text: str  # a digest, as are the next two
    prefix: str  # all that came before, but for thinking
    previous: str  # the last signature that came before
    earlier: int  # how many came before

    def encode(self):
        return base64.b64encode(" ".join(map(str, astuple(self))).encode()).decode()

    @classmethod
    def decode(cls, encoded):
        """None for one that was not made here."""
        try:
            *digests, earlier = base64.b64decode(encoded).decode().split(" ")
            return cls(*digests, int(earlier))
        except (ValueError, TypeError):
            return None


def digest(text):
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:8]


def _signed_in(block):
    """(text, signature) of each piece of signed reasoning in a block."""
    value = block.value
    if block.kind == "thinking":
        return [(value.get("thinking", ""), value.get("signature"))]
    if SEPARATOR in (value.get("encrypted_content") or ""):
        return [value["encrypted_content"].rsplit(SEPARATOR, 1)]
    details = value.get("reasoning_details") or []
    return [(each.get("text", ""), each["signature"]) for each in details if each.get("signature")]


@dataclass
class SignatureCheck:
    """Where a request's reasoning fails its signatures, by kind of failure."""

    model: str
    prefix: str = ""
    valid: list[str] = field(default_factory=list)
    forged: list[str] = field(default_factory=list)
    reworded: list[str] = field(default_factory=list)
    after_an_edit: list[str] = field(default_factory=list)
    after_a_gap: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, prompt):
        check, running = cls(digest(prompt.model.name)), hashlib.sha256()
        for block in prompt.blocks:
            if block.kind not in THINKING:
                running.update(block.data)
                continue
            for text, encoded in _signed_in(block):
                check._add(block.where, text, encoded, running.hexdigest()[:16])
        check.prefix = running.hexdigest()[:16]
        return check

    @property
    def _previous(self):
        return digest(self.valid[-1]) if self.valid else "-"

    def _add(self, where, text, encoded, prefix):
        signature = Signature.decode(encoded)
        if signature is None:
            self.forged.append(where)
        elif signature.model != self.model:
            return  # another model's reasoning is dropped without a word
        elif text and signature.text != digest(text):
            self.reworded.append(where)
        elif signature.prefix != prefix:
            self.after_an_edit.append(where)
        elif self.valid and (signature.previous != self._previous or len(self.valid) > signature.earlier):
            self.after_a_gap.append(where)  # only the oldest may be left out
        else:
            self.valid.append(encoded)

    def sign(self, text):
        """For reasoning that answers this request."""
        return Signature(self.model, digest(text), self.prefix, self._previous, len(self.valid)).encode()
