import json
import os
import socket
import subprocess
import sys
import time
import urllib.request


def test_output_survives_a_windows_code_page():
    command = [sys.executable, "-m", "ragcn", "train", "--help"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0, result.stderr
    assert rb"\u03b4" in result.stdout


def test_lab_serves_from_a_folder_with_spaces_and_asks_nothing_about_news(tmp_path):
    folder = tmp_path / "my own work"
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--port-retries=0", "--IdentityProvider.token=t"]
    flags += ["--LabApp.extension_manager=readonly", "--LanguageServerManager.autodetect=False"]
    private = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    def get(path):
        with direct.open(f"http://127.0.0.1:{port}/{path}?token=t") as reply:
            return json.load(reply)

    command = [sys.executable, "-m", "ragcn", "lab", *flags]
    with subprocess.Popen(command, cwd=folder, env=os.environ | private, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("/lab/tree/notebooks/01_quickstart.ipynb" in line for line in server.stderr)
            while server.poll() is None and not listening():  # Jupyter prints its link just before it listens
                time.sleep(0.05)
            assert "01_quickstart.ipynb" in [each["name"] for each in get("api/contents/notebooks")["content"]]
            news = get("lab/api/settings/@jupyterlab/apputils-extension:notification")
            assert news["schema"]["properties"]["fetchNews"]["default"] == "false"
        finally:
            server.terminate()
