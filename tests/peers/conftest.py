import json

import pytest

from peers.helpers import stop_clock, use_caldav
from peers.providers import MICROSOFT, source
from stand_ins import keychain as keyring
from stand_ins import sogo as sogo_server
from stand_ins.caldav_servers import CalDavServer
from stand_ins.cyrus import Cyrus, is_installed
from stand_ins.google import Google
from stand_ins.graph import Graph
from stand_ins.relay import Relay


@pytest.fixture(scope="session")
def shared_radicale(tmp_path_factory):
    with CalDavServer("radicale", tmp_path_factory.mktemp("radicale")) as server:
        yield server


@pytest.fixture
def radicale(shared_radicale):
    shared_radicale.reset()
    return shared_radicale


@pytest.fixture
def relay(home, radicale):
    with Relay(radicale) as relay:
        use_caldav(home, relay.url)
        yield relay


@pytest.fixture
def cyrus(home):
    if not is_installed():
        pytest.skip("Debian's cyrus-caldav is not installed")
    stop_clock(home)
    with Cyrus() as server:
        use_caldav(home, server.url, "allow_mail = true")
        yield server


@pytest.fixture(scope="session")
def shared_sogo():
    if not sogo_server.is_installed():
        pytest.skip("Debian's sogo, postgresql, memcached, apache2-bin or libfaketime is not installed")
    with sogo_server.Sogo() as server:
        yield server


@pytest.fixture
def sogo(home, shared_sogo):
    shared_sogo.reset()
    stop_clock(home)
    use_caldav(home, shared_sogo.url, "allow_mail = true")
    return shared_sogo


@pytest.fixture(params=["google", MICROSOFT])
def provider(request, home):
    with (Google if request.param == "google" else Graph)() as server:
        server.kind = request.param
        tokens = {"refresh_token": "refresh-0", "client_secret": server.client_secret}
        (home.path / "tokens").write_text(json.dumps(tokens))
        home.configure(f"allow_mail = true\n{source(server, 'work', 'tokens')}")
        yield server


@pytest.fixture
def keychain(home):
    if not all(keyring.PROGRAMS):
        pytest.skip("dbus and gnome-keyring are not installed")
    with keyring.unlocked(home.path, home.env):
        yield
