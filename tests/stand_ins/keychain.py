"""Real GNOME Keyring, on a session bus of its own. As a program, it serves the home folder that it is given."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

PROGRAMS = [shutil.which(name) for name in ("dbus-daemon", "gnome-keyring-daemon", "dbus-send")]
RULES = '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>'


def ask(env, *message):
    command = [PROGRAMS[2], "--print-reply", "--dest=org.freedesktop.secrets", *message]
    return subprocess.run(command, env=env, capture_output=True, check=False).returncode == 0


def lock(env):
    collection = "array:objpath:/org/freedesktop/secrets/aliases/default"
    assert ask(env, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service.Lock", collection)


@contextmanager
def unlocked(home, env):
    """Puts the bus's address into `env`."""
    (home / "bus.conf").write_text(f"<busconfig><listen>unix:tmpdir=/tmp</listen>{RULES}</busconfig>")
    piped = {"env": env, "cwd": home, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAMS[0], "--config-file=bus.conf", "--print-address"], **piped) as bus:
        env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        with subprocess.Popen([PROGRAMS[1], "--foreground", "--unlock", "--components=secrets"], **piped) as daemon:
            try:
                daemon.stdin.write("unlock")
                daemon.stdin.close()
                while not ask(env, "/", "org.freedesktop.DBus.Peer.Ping"):
                    assert daemon.poll() is None
                yield
            finally:
                daemon.kill()
                bus.kill()


if __name__ == "__main__":
    own = {"HOME": sys.argv[1]}
    with unlocked(Path(sys.argv[1]), own):
        print(own["DBUS_SESSION_BUS_ADDRESS"], flush=True)
        sys.stdin.read()
