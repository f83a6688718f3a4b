"""`railfuse ui`"""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from railfuse.errors import UserError, require

HOST = "127.0.0.1"


def run(arguments: list[str]) -> int:
    given = re.fullmatch(r"(?:port=(\d{1,5}))?", " ".join(arguments))
    if not given or int(given[1] or 0) > 65535:
        raise UserError("the only option is a port, as in `railfuse ui port=5001`")

    import psutil

    from railfuse.runs import mlflow_store

    uri = mlflow_store.tracking_uri()
    try:
        with mlflow_store.connect() as (client, experiment):
            page = mlflow_store.comparison_page(client, experiment)
    except Exception as error:
        raise UserError(f"cannot open the MLflow store ({str(error)[:160]}); check MLFLOW_TRACKING_URI") from error
    if uri.startswith("http"):
        print(f"The runs are at {uri.rstrip('/')}{page}")
        return 0

    port = _free_port(int(given[1])) if given[1] else _free_port(5000) or _free_port(0)
    require(port, f"port {given[1]} is taken; choose another with port=")
    options = [
        "--backend-store-uri",
        uri,
        "--host",
        HOST,
        "--port",
        str(port),
        "--workers",
        "1",
        "--no-serve-artifacts",
    ]
    options += ["--default-artifact-root", (Path.cwd() / "outputs" / "mlartifacts").as_uri()]
    lean = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_LOGGING_LEVEL": "ERROR", "PYTHONWARNINGS": "ignore"}
    options += ["--uvicorn-opts", "--log-level warning"]
    server = subprocess.Popen([sys.executable, "-m", "mlflow", "server", *options], env=os.environ | lean)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while server.poll() is None and not _answers(port):
            time.sleep(0.2)
        require(server.poll() is None, "the MLflow UI did not start; its own message is above")
        print(f"The runs are at http://{HOST}:{port}{page}\nCtrl-C stops the UI.", flush=True)
        return server.wait()
    except KeyboardInterrupt:
        return 0
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                process.terminate()


def _free_port(port: int) -> int:
    """The port if it is free, any free one for 0, else 0."""
    with suppress(OSError), socket.create_server((HOST, port)) as probe:
        return probe.getsockname()[1]
    return 0


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
