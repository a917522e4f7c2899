"""A page of the report in headless Chromium, inside a frame as wide as a screen."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--virtual-time-budget=8000",
]
FRAME = """<body style="margin:0">
<iframe src="{page}" style="border:0;width:{width}px;height:800px"></iframe>
<pre></pre><script>
document.querySelector("iframe").onload = event => {{
  const page = event.target.contentDocument, all = what => [...page.querySelectorAll(what)];
  const seen = what => all(what).filter(one => one.checkVisibility());
  document.querySelector("pre").textContent = JSON.stringify((() => {{ {script} }})());
}};
</script>"""


def in_browser(page, width, script, scratch):
    """What `script` returns. It has the `page`, and `all` or the `seen` elements by selector."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    frame = scratch / "frame.html"
    frame.write_text(FRAME.format(page=page.as_uri(), width=width, script=script))
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [chromium, *FLAGS, *as_root, f"--user-data-dir={scratch / 'profile'}", "--dump-dom"]
    shown = subprocess.run([*command, frame.as_uri()], capture_output=True, text=True, check=True)
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", shown.stdout, re.DOTALL)[1]))
