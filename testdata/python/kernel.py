"""Execute the cells of a file, which "# %%" lines part, in a real Jupyter kernel.

It prints what they print. A cell that prints INTERRUPT is interrupted, as by the stop button.
"""

import sys

from jupyter_client.manager import KernelManager


def show(message):
    content = message["content"]
    text = content.get("text", "") + (f"error: {content['ename']}\n" if "ename" in content else "")
    print(text, end="", flush=True)
    if "INTERRUPT" in text:
        manager.interrupt_kernel()


manager = KernelManager(ip="127.0.0.1")
manager.start_kernel()
client = manager.client()
try:
    client.start_channels()
    client.wait_for_ready(timeout=300)
    with open(sys.argv[1]) as file:
        for cell in file.read().split("# %%\n"):
            client.execute_interactive(cell, output_hook=show, stop_on_error=False, timeout=300)
finally:
    client.stop_channels()
    manager.shutdown_kernel()
