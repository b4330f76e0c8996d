"""Opening a page in headless Chromium."""

import html
import json
import re
import shutil
import subprocess

import pytest

ERROR_LISTENER = (
    "<script>window.errors = []; addEventListener('error', (event) => errors.push(event.message));</script>"
)


def evaluate_script(page, script):
    """Loads the page, which must raise no error, and returns what the body of an async function returns."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    probe = f"""<script>
      const pause = () => new Promise((resume) => setTimeout(resume, 500));
      const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
      pause().then(async () => {{ {script} }}).catch((error) => errors.push(String(error))).then((value) => {{
        document.body.replaceChildren(JSON.stringify({{ value, errors }}));
      }});
    </script>"""
    head, _, tail = page.read_text().replace("<head>", "<head>" + ERROR_LISTENER, 1).rpartition("</body>")
    probed_page = page.with_name("probed.html")
    probed_page.write_text(head + probe + "</body>" + tail)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1400,1000"]
    offline_flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    page_flags = [
        f"--user-data-dir={page.parent / 'profile'}",
        "--virtual-time-budget=20000",
        "--dump-dom",
        probed_page.as_uri(),
    ]
    process = subprocess.run(
        ["chromium", *flags, *offline_flags, *page_flags], capture_output=True, text=True, timeout=600, check=True
    )
    output = json.loads(html.unescape(re.search(r"<body[^>]*>(.*)</body>", process.stdout, re.DOTALL)[1]))
    assert output["errors"] == []
    return output["value"]
