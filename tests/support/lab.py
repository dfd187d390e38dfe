"""A private JupyterLab in headless Chromium, for the browser tests and the viewer's benchmark.

with chromium() as browser, jupyterlab(browser, folder) as lab:
    notebook = lab.open(["import viz", "..."])  # cells, or the path of a notebook to copy
    notebook.run_all()
    assert notebook.value("1 + 1") == 2 and not notebook.errors
"""

import ast
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

PATIENCE = 180  # seconds; every wait is on a condition, so this only bounds a failure
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SERVER = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--ServerApp.terminals_enabled=False",
    "--LanguageServerManager.autodetect=False",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
_SETTINGS = {
    "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
    "notebook-extension/tracker": '{"windowingMode": "none"}',  # cells out of sight stay in the page
}
_PANEL = "window.jupyterapp?.shell.currentWidget"
_EVALUATE = f"""async ([code, expression]) => {{
  const request = {{ code, silent: true, user_expressions: {{ value: expression }} }};
  return (await {_PANEL}.sessionContext.session.kernel.requestExecute(request).done).content;
}}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, which can reach nothing but 127.0.0.1."""
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE, timeout=1000 * PATIENCE)


def watched_page(browser: Browser, **options: Any) -> tuple[Page, list[str]]:
    """A new page, and a list that gathers its uncaught exceptions and console errors."""
    page, errors = browser.new_page(**options), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda it: errors.append(f"{it.text} {it.location['url']}") if it.type == "error" else None)
    return page, errors


@dataclass
class Notebook:
    page: Page
    errors: list[str]
    path: Path

    def command(self, name: str, **arguments: Any) -> None:
        self.page.evaluate("async (call) => { await jupyterapp.commands.execute(...call); }", [name, arguments])

    def cell(self, index: int) -> Locator:
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def run_all(self) -> None:
        self.command("notebook:run-all-cells")
        self._check_outputs()

    def run(self, index: int) -> None:
        self.page.evaluate(f"(index) => {{ ({_PANEL}).content.activeCellIndex = index; }}", index)
        self.command("notebook:run-cell")
        self._check_outputs()

    def value(self, expression: str = "None", after: str = "") -> Any:
        """Run the statements `after` in the kernel, then evaluate an expression whose repr is a literal."""
        reply = self.page.evaluate(_EVALUATE, [after, f"repr({expression})"])
        result = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        if result["status"] != "ok":
            raise RuntimeError(f"{result['ename']}: {result['evalue']}")
        return ast.literal_eval(ast.literal_eval(result["data"]["text/plain"]))

    def wait_for(self, expression: str) -> None:
        """Until the expression is true in the kernel."""
        deadline = time.monotonic() + PATIENCE
        while not self.value(f"bool({expression})"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still false in the kernel: {expression}")
            time.sleep(0.05)

    def theme(self, name: str) -> None:
        """ "Light" or "Dark"."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(f'body[data-jp-theme-name="JupyterLab {name}"]', state="attached")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def restart(self) -> None:
        self.page.evaluate(f"async () => {{ await {_PANEL}.sessionContext.restartKernel(); }}")

    def reload(self) -> None:
        """Save the notebook, and open it again in the same page."""
        self.page.evaluate(f"() => {_PANEL}.context.save()")
        self.page.reload()
        self.wait_until_open()

    def wait_until_open(self) -> None:
        self.page.wait_for_function(f"{_PANEL}?.sessionContext?.session?.kernel?.status === 'idle'", polling=200)
        self.page.evaluate("async () => { await jupyterapp.restored; jupyterapp.shell.collapseLeft(); }")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def close(self) -> None:
        self.page.evaluate(f"() => {_PANEL}.sessionContext.shutdown()")
        self.page.close()

    def _check_outputs(self) -> None:
        cells = self.page.evaluate(f"() => {_PANEL}.model.toJSON().cells")
        for output in (output for cell in cells for output in cell.get("outputs", ())):
            if output["output_type"] == "error":
                raise RuntimeError("\n".join(output["traceback"]))


@dataclass
class Lab:
    browser: Browser
    folder: Path  # the kernels' working directory
    address: str
    token: str

    def open(self, source: Path | Sequence[str], width: int = 1200, height: int = 1000, init: str = "") -> Notebook:
        """A new notebook with an idle kernel. `init` is JavaScript that runs before the page's own."""
        name = secrets.token_hex(4)
        if isinstance(source, Path):
            shutil.copy(source, self.folder / f"{name}.ipynb")
        else:
            made = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, source)))
            made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(made, self.folder / f"{name}.ipynb")
        page, errors = watched_page(self.browser, viewport={"width": width, "height": height})
        page.add_init_script(init or ";")
        page.goto(f"{self.address}/lab/workspaces/{name}/tree/{name}.ipynb?token={self.token}")
        notebook = Notebook(page, errors, self.folder / f"{name}.ipynb")
        notebook.wait_until_open()
        return notebook


@contextmanager
def jupyterlab(browser: Browser, folder: Path) -> Iterator[Lab]:
    """A server on the loopback address, with a token, and with all its settings and state under `folder`."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR")
    folders = {name: folder / ".jupyter" / name.lower() for name in (*names, "JUPYTERLAB_SETTINGS_DIR")}
    for plugin, settings in _SETTINGS.items():
        path = folders["JUPYTERLAB_SETTINGS_DIR"] / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(settings, encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    environment = os.environ | {name: str(path) for name, path in folders.items()} | {"JUPYTER_TOKEN": token}
    environment.pop("MPLBACKEND", None)
    log = folder / "jupyterlab.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "jupyterlab", *_SERVER, f"--port={port}"]
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE
        while "is running at" not in log.read_text():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield Lab(browser, folder, f"http://127.0.0.1:{port}", token)
    finally:
        server.terminate()  # it shuts its kernels down first
        server.wait(PATIENCE)
