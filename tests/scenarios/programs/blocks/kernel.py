"""Runs the cells on stdin in a real IPython kernel, and prints what each showed.

A cell that prints "stuck" is interrupted a second later.
"""

import json
import os
import sys
import time

from jupyter_client import KernelManager

manager = KernelManager(transport="ipc", ip="kernel")
manager.start_kernel(env={**os.environ, **json.loads(sys.argv[1])})
client = manager.client()
client.start_channels()
client.wait_for_ready(60)
shown = {}
for name, cell in json.load(sys.stdin).items():
    outputs = shown[name] = {"text": "", "html": "", "stream": "", "result": None, "error": None}

    def note(message, outputs=outputs):
        kind, content = message["msg_type"], message["content"]
        if kind == "display_data":
            outputs["text"] += content["data"]["text/plain"]
            outputs["html"] += content["data"]["text/html"]
        elif kind == "execute_result":
            outputs["result"] = content["data"]["text/plain"]
        elif kind == "stream":
            outputs["stream"] += content["text"]
            if "stuck" in content["text"]:
                time.sleep(1)
                manager.interrupt_kernel()

    reply = client.execute_interactive(cell, output_hook=note, timeout=60, stop_on_error=False)
    outputs["error"] = reply["content"].get("ename")
manager.shutdown_kernel(now=True)
print(json.dumps(shown))
