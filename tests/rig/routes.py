"""How a user would point each host at a given model."""

import json

from tests.rig.hosts import KEY
from tests.rig.model_id import ModelId

CLAUDE, GPT, DEEPSEEK, KIMI = "claude-opus-5-6", "gpt-5.6-sol", "deepseek-v4-pro", "kimi-k3"
CLAUDE_BY_OPENROUTER = "anthropic/claude-opus-5.6"
HAIKU = "claude-haiku-4-5"  # thinks only when told to, and only at the start of a turn
# Claude Code speaks only Messages and Codex only Responses, so neither reaches the other's maker without a gateway.
PAIRS = [
    *(("claude", model) for model in (CLAUDE, HAIKU, DEEPSEEK, KIMI)),
    *(("codex", model) for model in (GPT, "gpt-5.5", DEEPSEEK, KIMI)),
    *(("dsh", model) for model in (CLAUDE, GPT, DEEPSEEK, KIMI)),
    *(("opencode", model) for model in (CLAUDE, CLAUDE_BY_OPENROUTER, GPT, DEEPSEEK, KIMI)),
    *(("pi", model) for model in (CLAUDE, CLAUDE_BY_OPENROUTER, GPT, DEEPSEEK, KIMI)),
]
_WINDOW_TOKENS, _OUTPUT_TOKENS = 1_000_000, 32_000


def select(host, model, home, url):
    """The host's arguments. A route that has to be declared is written under `home`."""
    if host == "dsh":
        return _dsh(ModelId.parse(model), home, url)
    if host == "opencode":
        return _opencode(ModelId.parse(model), home, url)
    if host == "pi":
        return _pi(ModelId.parse(model), home, url)
    return ["--model", model]


def _pi_api(model, url):
    """The API and its address, as pi's library names them. DSH uses that library too."""
    apis = {"claude": "anthropic-messages", "gpt": "openai-responses"}
    api = "openai-completions" if model.through_openrouter else apis.get(model.family, "openai-completions")
    return api, url if api == "anthropic-messages" else f"{url}/v1"


def _pi(model, home, url):
    api, address = _pi_api(model, url)
    entry = {"id": model.name, "reasoning": True, "contextWindow": _WINDOW_TOKENS, "maxTokens": _OUTPUT_TOKENS}
    if api == "anthropic-messages" and model.version >= (4, 6):
        entry["compat"] = {"forceAdaptiveThinking": True}
    name = "openrouter" if model.through_openrouter else "declared"
    path = home / ".pi" / "agent" / "models.json"
    config = json.loads(path.read_text())
    config["providers"].setdefault(name, {"baseUrl": address, "api": api, "apiKey": KEY, "models": [entry]})
    path.write_text(json.dumps(config))
    return ["--provider", name, "--model", model.name, "--thinking", "high"]


def _dsh(model, home, url):
    if model.family == "deepseek":
        rows = [{"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": model.name}}]
    else:
        api, address = _pi_api(model, url)
        route = {
            "api": api,
            "baseURL": address,
            "apiKeyEnv": "DEEPSEEK_API_KEY",
            "reasoning": "high",
            "models": [{"id": model.name, "contextWindow": _WINDOW_TOKENS, "reasoningEfforts": {"high": "high"}}],
        }
        if api == "anthropic-messages" and model.version >= (4, 6):
            route["compat"] = {"forceAdaptiveThinking": True}  # else it asks for a budget, as older models want
        rows = [
            {"id": "llm-pi-ai", "config": {"providers": {"declared": route}}},
            {"id": "agent-default-model", "config": {"provider": "declared", "model": model.name}},
        ]
    path = home / "route.yml"
    path.write_text(json.dumps(rows))
    return ["--patch", str(path)]


def _opencode(model, home, url):
    entry = {"reasoning": True, "limit": {"context": _WINDOW_TOKENS, "output": _OUTPUT_TOKENS}}
    if model.through_openrouter:
        name, package = "openrouter", "@openrouter/ai-sdk-provider"
    elif model.family == "claude":
        name, package = "anthropic", "@ai-sdk/anthropic"
    elif model.family == "gpt":
        name, package = "openai", "@ai-sdk/openai"
    else:
        name, package = {"kimi": "moonshotai"}.get(model.family, model.family or "mock"), "@ai-sdk/openai-compatible"
        entry["interleaved"] = {"field": "reasoning_content"}
    path = home / ".config" / "opencode" / "opencode.json"
    config = json.loads(path.read_text())
    provider = {"npm": package, "models": {}, "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    config["provider"].setdefault(name, provider)["models"].setdefault(model.name, entry)
    path.write_text(json.dumps(config))
    return ["--model", f"{name}/{model.name}"]
