import signal
import subprocess
import sys

import psutil
import requests


def test_the_ui_listens_on_loopback_prints_its_link_and_stops_whole():
    process = psutil.Popen([sys.executable, "-m", "railfuse", "ui", "port=0"], stdout=subprocess.PIPE, text=True)
    try:
        link = next(line for line in process.stdout if "The runs are at" in line).split()[-1]
        servers = process.children(recursive=True)
        assert link.endswith("/#/experiments/1/runs?workflowType=machine_learning&viewStateShareKey=railfuse")
        assert {c.laddr.ip for server in servers for c in server.net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }
        with requests.Session() as session:
            session.trust_env = False
            assert session.get(link, timeout=30).ok
    finally:
        process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 0
    assert all(server.status() == psutil.STATUS_ZOMBIE for server in psutil.wait_procs(servers, timeout=10)[1])
