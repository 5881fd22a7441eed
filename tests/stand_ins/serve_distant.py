"""Relays to a server over a slow link, for the benchmark.

Usage: URL SECONDS BITS_PER_SECOND. It prints its own URL, and for each line of input the bytes sent since the last.
"""

import sys
import time
from types import SimpleNamespace

from stand_ins.relay import Relay

url, delay, speed = sys.argv[1], float(sys.argv[2]), float(sys.argv[3])
sizes = []


def slowly(request, serve):
    response = serve(request)
    sizes.append(len(request.body) + len(response.body))
    time.sleep(delay + 8 * sizes[-1] / speed)
    return response


with Relay(SimpleNamespace(url=url)) as relay:
    relay.on("", slowly, times=-1)
    print(relay.url, flush=True)
    for _ in sys.stdin:
        print(sum(sizes), flush=True)
        sizes.clear()
