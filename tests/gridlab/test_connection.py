import os
import pickle
import shutil
import socket
import ssl
import subprocess

import numpy as np
import pytest

import gridlab
from gridlab.sockets import Socket
from tests.gridlab.relay import Relay


@pytest.fixture
def nobody():
    """An address of our own where nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def test_an_error_carries_the_servers_detail(client, api):
    problem = api.post("/jobs", json={"layout": "trap-4x3", "alpah": 0.1}).json()
    with pytest.raises(gridlab.Refused) as caught:
        client.train("trap-4x3", alpah=0.1)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert error.detail == str(error) == problem["detail"]
        assert (error.code, error.status, error.fields) == ("unknown_field", 422, ("alpah",))


def test_nan_is_refused_and_not_taken_for_the_default(client):
    with pytest.raises(gridlab.Refused, match="gamma"):
        client.train("trap-4x3", gamma=np.nan)


def test_with_no_server_it_says_how_to_start_one(nobody):
    with pytest.raises(gridlab.Unreachable, match="`gridlab serve`"):
        gridlab.Client(nobody).layouts()


@pytest.mark.parametrize("form", ["http://localhost:{}/", "127.0.0.1:{}", " localhost:{}/v1/\n"])
def test_the_address_is_taken_as_typed_and_no_proxy_gets_it(server, nobody, monkeypatch, form):
    monkeypatch.setenv("GRIDLAB_URL", form.format(server.settings["port"]))
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, nobody)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with gridlab.Client() as client, client.start_session("trap-4x3") as session:
        assert session.reset()[0] == 8


@pytest.fixture
def use_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def use(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return use


def test_another_host_is_reached_through_the_proxy(lab, use_proxy):
    """The lab is its own proxy here, so nothing looks up the name `lab.invalid`."""
    use_proxy(HTTP_PROXY=lab.url, ALL_PROXY="socks://127.0.0.1:1", NO_PROXY="[::1],::1/128")
    with gridlab.Client("lab.invalid", lab.settings["teacher_token"]) as client:
        assert client.me().teacher


def test_a_proxy_that_cannot_be_used_is_named_unless_the_host_is_exempt(use_proxy):
    use_proxy(ALL_PROXY="socks://127.0.0.1:1")
    with pytest.raises(gridlab.Error, match=r"add lab\.invalid to NO_PROXY"):
        gridlab.Client("lab.invalid")
    use_proxy(NO_PROXY="[::1],lab.invalid")
    gridlab.Client("lab.invalid").close()


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_a_malformed_address_is_named(url):
    with pytest.raises(gridlab.Error, match="not a server's address"):
        gridlab.Client(url)


@pytest.mark.parametrize("id", ["", "..", "trap-4x3/mdp", "trap-4x3?x", "trap-4x3#"])
def test_an_id_cannot_reach_another_route(client, id):
    with pytest.raises(gridlab.Error, match=r"not the id|no layout"):
        client.layout(id)


def test_joining_a_lab_gives_a_token_for_requests_and_sockets(lab, monkeypatch):
    with gridlab.Client(lab.url) as client:
        with pytest.raises(gridlab.Refused, match="gridlab join"):
            client.layouts()
        token = client.join("ROOM-101", "Client desk")
        assert client.me().name == "Client desk"
    monkeypatch.setenv("GRIDLAB_TOKEN", token)
    with gridlab.Client(lab.url) as client, client.start_session("trap-4x3") as session:
        assert session.reset()[0] == 8


def test_a_refusal_leaves_the_socket_open_and_the_episode_as_it_was(client):
    with client.start_session("trap-4x3") as session:
        with pytest.raises(gridlab.Refused) as caught:
            session.step(0)
        assert caught.value.code == "reset_required"
        session.reset()
        for wrong in (4, 1.5, True, "north"):
            with pytest.raises(gridlab.Refused, match="action"):
                session.step(wrong)
        assert [session.step(each)[0] for each in ("up", np.int8(0), np.array(3))] == [4, 0, 1]


def test_a_refused_handshake_carries_its_detail(client):
    session = client.start_session("trap-4x3")
    session.delete()
    with pytest.raises(gridlab.Refused, match="there is no session"):
        session.reset()


def test_a_proxy_that_drops_websockets_is_named(server):
    with Relay(server) as relay, gridlab.Client(relay.url) as far:
        relay.drop_upgrades = True
        with pytest.raises(gridlab.Unreachable, match="does not pass WebSockets"):
            far.start_session("trap-4x3").reset()


def test_a_step_whose_answer_is_lost_is_not_retried_and_only_a_reset_reconnects(server, client):
    with Relay(server) as relay, gridlab.Client(relay.url) as far:
        session = far.start_session("trap-4x3")
        session.reset()
        relay.swallow_answers, connections = True, relay.connections
        with pytest.raises(gridlab.Unreachable, match="lost"):
            session.step("up")
        relay.swallow_answers = False
        with pytest.raises(gridlab.Unreachable, match="reset"):
            session.step("up")
        assert relay.connections == connections
        assert client.session(session.id).path.tolist() == [8, 4]
        assert session.reset()[0] == 8
        assert session.step("right")[0] == 9


def test_a_post_whose_answer_is_lost_is_not_retried(server, client):
    with Relay(server) as relay, gridlab.Client(relay.url) as far:
        relay.swallow_answers = True
        with pytest.raises(gridlab.Unreachable, match="nothing was retried"):
            far.add_layout(["SG"], name="Posted once")
    assert [each.name for each in client.layouts()].count("Posted once") == 1


def test_after_ctrl_c_a_stale_answer_is_not_taken_for_the_next(client, monkeypatch):
    def interrupted(_socket):
        raise KeyboardInterrupt

    with client.start_session("trap-4x3") as session:
        session.reset()
        with monkeypatch.context() as patch:
            patch.setattr(Socket, "_receive", interrupted)
            with pytest.raises(KeyboardInterrupt):
                session.step("up")
        with pytest.raises(gridlab.Unreachable, match="reset"):
            session.step("right")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_sockets_work_over_tls_and_certificates_are_checked(server, tmp_path, monkeypatch):
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with Relay(server, tls) as relay:
        with pytest.raises(gridlab.Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            gridlab.Client(relay.url).me()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
        with gridlab.Client(relay.url) as far, far.start_vector_session("trap-4x3", 4096) as many:
            many.reset()
            assert (many.step(np.zeros(4096, int))[0] == 4).all()
