"""A lab behind real Caddy and nginx, with the configurations that the guide prints."""

import json
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import pytest

import gridlab
from tests.app.calls import ENDLESS, ok, refused, start_job
from tests.server import ROOT, Server, eventually, free_port
from tests.test_docs import blocks

GUIDE = ROOT / "docs" / "running-a-lab.md"
CERTIFY = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout gridlab.key -out gridlab.pem "
    "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
)


def caddy(folder, port, upstream):
    [site] = [block for block in blocks(GUIDE, "text") if "reverse_proxy" in block]
    site = site.replace("gridlab.example.org {", f":{port} {{\ntls gridlab.pem gridlab.key")
    options = "{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n}\n"
    (folder / "Caddyfile").write_text(options + site.replace("127.0.0.1:8000", upstream))
    return ["caddy", "run"]


def nginx(folder, port, upstream, without="(nothing)"):
    [site] = blocks(GUIDE, "nginx")
    site = site.replace("443", f"127.0.0.1:{port}").replace("127.0.0.1:8000;", f"{upstream};")
    lines = [line for line in site.replace("/etc/ssl/", "").splitlines() if without not in line]
    for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"):
        lines.append(f"{kind}_temp_path {kind};")
    options = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text("\n".join([options, "http { access_log off;", *lines, "}"]))
    return ["nginx", "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]


@contextmanager
def behind(proxy, folder, **changes):
    """Yield an HTTP client of a lab, which it reaches through the proxy."""
    if not (shutil.which(proxy.__name__) and shutil.which("openssl")):
        pytest.skip(f"{proxy.__name__} or openssl is not installed")
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    with Server(folder, lab=True, join_code="code", address=url, processes=1) as server:
        command = proxy(folder, port, server.url.removeprefix("http://"), **changes)
        homes = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
        trust = ssl.create_default_context(cafile=folder / "gridlab.pem")
        with (
            subprocess.Popen(command, cwd=folder, env=os.environ | homes) as process,
            httpx.Client(base_url=f"{url}/v1", verify=trust, timeout=120, trust_env=False) as api,
        ):

            def is_listening():
                assert process.poll() is None
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            try:
                eventually(is_listening)
                api.origin, api.certificate = url, folder / "gridlab.pem"
                yield api
            finally:
                process.kill()


@pytest.fixture(scope="module", params=[caddy, nginx])
def api(request, tmp_path_factory):
    with behind(request.param, tmp_path_factory.mktemp("proxy")) as client:
        yield client


def join(api, name):
    """Join as the page does. The client keeps the cookie."""
    body = {"code": "code", "name": name}
    return api.post("/join", json=body, headers={"Origin": api.origin}).raise_for_status()


def test_the_page_signs_in_with_a_secure_cookie_that_other_sites_cannot_use(api):
    api.cookies.clear()
    assert "<html" in api.get(api.origin).text
    refused(api.get("/me"), 401)
    flags = join(api, "Desk 1").headers["set-cookie"].lower().split("; ")
    assert {"secure", "httponly", "samesite=strict"} <= set(flags)
    me = ok(api.get("/me", headers={"Origin": api.origin}))
    assert (me["name"], me["address"]) == ("Desk 1", api.origin)
    refused(api.get("/me", headers={"Origin": "https://other.example"}), 403, "foreign_site")


def test_a_session_steps_over_a_secure_socket(api, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(api.certificate))
    token = join(api, "Desk 2").json()["token"]
    with gridlab.Client(api.origin, token) as client, client.start_session("trap-4x3") as session:
        assert [session.reset()[0], session.step("up")[0]] == [8, 4]


def test_events_arrive_while_the_job_runs(api):
    join(api, "Desk 3")
    job = start_job(api, **ENDLESS)
    with api.stream("GET", f"{job}/events") as response:
        events = (json.loads(line[6:]) for line in response.iter_lines() if line)
        assert next(events)["status"] in ("queued", "running")
        ok(api.post(f"{job}/cancel"))
        assert list(events)[-1]["status"] == "cancelled"


def test_a_body_larger_than_nginxs_default_limit_passes(api):
    join(api, "Desk 4")
    ok(api.post("/layouts", content=b" " * 2_000_000 + b'{"grid": "SG"}'))


def assert_guesses_are_limited(api):
    def guess(number):
        claim = {"X-Forwarded-For": f"192.0.2.{number}"}
        return api.post("/join", json={"code": "wrong", "name": "Desk 5"}, headers=claim)

    assert [guess(number).status_code for number in range(12)] == [403] * 10 + [429] * 2
    join(api, "Desk 5")


def test_a_clients_own_forwarded_address_does_not_lift_the_limit_on_guesses(api):
    assert_guesses_are_limited(api)


def test_the_limit_on_guesses_holds_even_if_the_proxy_passes_that_address_on(tmp_path):
    with behind(nginx, tmp_path, without="X-Forwarded-For") as api:
        assert_guesses_are_limited(api)
