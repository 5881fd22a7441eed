import pytest

from peers.helpers import use_caldav
from stand_ins.caldav_servers import CalDavServer
from stand_ins.relay import Relay


@pytest.fixture
def radicale(tmp_path_factory):
    with CalDavServer("radicale", tmp_path_factory.mktemp("radicale")) as server:
        yield server


@pytest.fixture
def relay(home, radicale):
    with Relay(radicale) as relay:
        use_caldav(home, relay.url)
        yield relay
