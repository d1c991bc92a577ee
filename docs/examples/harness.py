"""A minimal agent harness on `dopt bridge`. Run it with `dopt` on PATH, and put your own model in `model`'s place."""

import json
import re
import subprocess
import sys
import uuid

BUILD = "for n in range(700): print('error: no such symbol' if n == 350 else f'built unit_{n * 7919 % 1009}.o')"


def model(history, tools):
    """A stand-in: it runs a build, asks for two lines that dopt left out, and ends."""
    results = [item["text"] for item in history if item["role"] == "tool"]
    if not results:
        return "Building.", [{"id": "call-1", "name": "build", "arguments": {}}]
    note = re.search(r"recover (r\d+)", results[-1])
    if note and "recover" in tools:
        return "", [{"id": "call-2", "name": "recover", "arguments": {"id": note[1], "lines": "200-201"}}]
    return "The build lacks a symbol.", []


def run_tool(call):
    return subprocess.run([sys.executable, "-c", BUILD], capture_output=True, text=True).stdout


def main():
    bridge = subprocess.Popen(["dopt", "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    session, history, tools = str(uuid.uuid4()), [], {}

    def tell(event, **fields):
        """Send an event and apply what is common to all replies. If dopt is gone, nothing changes."""
        try:
            bridge.stdin.write(json.dumps({"event": event, "session": session, **fields}).encode() + b"\n")
            reply = json.loads(bridge.stdout.readline())
        except (OSError, ValueError):
            return {}
        if "inject" in reply:
            history.append({"role": "system", "text": reply["inject"]})
        if "tools" in reply:
            tools.clear()
            tools.update({tool["name"]: tool for tool in reply["tools"]})
        return reply

    # No shell: this harness has no permission rules to put it under.
    tell("start", host="example", model="stand-in", can={"shell": False, "stub_calls": False})
    history.append({"role": "user", "text": "Why does the build fail?"})
    tell("user", text=history[-1]["text"])
    while True:
        digests = tell("step").get("rewrite", {}).get("results", {})
        for item in history:
            item["text"] = digests.get(item.get("call_id"), item["text"])
        text, calls = model(history, tools)
        history.append({"role": "assistant", "text": text, "calls": calls})
        tell("assistant", text=text, calls=calls)
        if not calls:
            break
        for call in calls:
            asked = {"call_id": call["id"], "tool": call["name"], "arguments": call["arguments"]}
            if call["name"] in tools:
                shown = tell("call", **asked).get("text", "This tool is not available.")
            elif not (shown := tell("check", **asked).get("deny")):
                output = run_tool(call)
                shown = tell("result", **asked, text=output, is_error=False).get("text", output)
            history.append({"role": "tool", "call_id": call["id"], "text": shown})
    tell("end")
    bridge.stdin.close()
    bridge.wait()
    for item in history:
        print(f"{item['role']}: {item['text']}")


if __name__ == "__main__":
    main()
