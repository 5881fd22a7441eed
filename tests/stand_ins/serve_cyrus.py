"""Runs Cyrus behind a relay, for a test in another language. Each line of input is a JSON request, and gets a line back."""

import json
import sys
import time

from stand_ins.caldav_servers import PASSWORD, USER
from stand_ins.cyrus import Cyrus
from stand_ins.relay import Relay
from stand_ins.web import lose_reply


def slowly(seconds):
    def act(request, serve):
        time.sleep(seconds)
        return serve(request)

    return act


with Cyrus() as cyrus, Relay(cyrus) as relay:
    of_the_relay = {
        "count": relay.count,
        "slow_down": lambda pattern, seconds: relay.on(pattern, slowly(seconds), times=1000),
        "lose_reply": lambda pattern: relay.on(pattern, lose_reply),
    }
    print(json.dumps({"url": relay.url, "direct_url": cyrus.url, "user": USER, "password": PASSWORD}), flush=True)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps((of_the_relay.get(method) or getattr(cyrus, method))(*arguments)), flush=True)
