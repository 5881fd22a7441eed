"""Real Radicale or Xandikos, with the empty calendars `First` and `Second`."""

import base64
import subprocess
import sys
import time
from xml.etree import ElementTree

from ephemeral_port_reserve import reserve

from .web import Request, send

USER, PASSWORD = "me", "open sesame"
MAKE_CALENDAR = """<c:mkcalendar xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><d:set><d:prop>
<d:displayname>{}</d:displayname><calendar-color xmlns="http://apple.com/ns/ical/">#FF8800FF</calendar-color>
</d:prop></d:set></c:mkcalendar>"""


class CalDavServer:
    def __init__(self, kind, folder):
        folder.mkdir(parents=True, exist_ok=True)
        # A port that is merely free can go to another test before the server has started.
        port = reserve()
        if kind == "radicale":
            (folder / "users").write_text(f"{USER}:{PASSWORD}\n")
            self.home = f"/{USER}/"
            options = ["--config", "", "--server-hosts", f"127.0.0.1:{port}", "--auth-type", "htpasswd"]
            options += ["--auth-htpasswd-filename", folder / "users", "--auth-htpasswd-encryption", "plain"]
            options += ["--auth-delay", "0", "--storage-filesystem-folder", folder / "data"]
        else:
            self.home = "/user/calendars/"
            options = ["serve", "--directory", folder / "data", "--autocreate", "-l", "127.0.0.1", "-p", str(port)]
        self.url = f"http://127.0.0.1:{port}"
        with open(folder / "log", "w") as log:
            command = [sys.executable, "-m", kind, *options]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while True:
            try:
                self.send("PROPFIND", self.home, depth="0")
                break
            except ConnectionError:
                assert self.process.poll() is None, (folder / "log").read_text()
                time.sleep(0.02)
        self.reset()

    def reset(self):
        """Starting takes longer than most tests, so they share a server."""
        listed = ElementTree.fromstring(self.send("PROPFIND", self.home, depth="1").body)
        for path in {each.text for each in listed.iterfind("{DAV:}response/{DAV:}href")} - {self.home}:
            assert self.send("DELETE", path).status in (200, 204)
        for name in ("First", "Second"):
            made = self.send("MKCALENDAR", f"{self.home}{name.lower()}/", MAKE_CALENDAR.format(name), "text/xml")
            assert made.status == 201, made

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def send(self, method, path, body="", content_type="text/calendar", **headers):
        headers |= {"authorization": basic(USER, PASSWORD), "content-type": content_type}
        return send(self.url, Request(method, path, headers, body.encode()))

    def put(self, name, document):
        stored = self.send("PUT", f"{self.home}first/{name}", document)
        assert stored.status in (201, 204), stored

    def text(self):
        """All that Radicale has in the first calendar, unfolded."""
        return self.send("GET", f"{self.home}first/").body.decode().replace("\r\n ", "")


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
