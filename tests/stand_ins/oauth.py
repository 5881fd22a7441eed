"""An API behind an OAuth server, as RFC 6749, 7636, 8252 and 8628 have it."""

import base64
import hashlib
import secrets
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

from .web import Refusal, Response, Server, as_json

CLIENT_ID = "client-1"


class Provider(Server):
    """Until a test signs in, the refresh token `refresh-0` and the access token `other-app` may do everything."""

    client_secret = None
    rotates = False
    full_scope = ""

    def __init__(self):
        self.codes, self.refresh_tokens = {}, {"refresh-0": self.full_scope}
        self.access_tokens = {"other-app": self.full_scope}
        self.lifetime, self.withheld_scope, self.polls = 3600, None, 0
        self.mail, self.violations = [], []
        self.state = threading.RLock()
        super().__init__()

    def __exit__(self, *details):
        super().__exit__(*details)
        assert not self.violations

    def serve(self, request):
        with self.state:
            if request.path == "/authorize":
                return self.authorize(request.query)
            if request.path in ("/token", "/devicecode"):
                return self.token(request.path, dict(parse_qsl(request.body.decode())))
            scope = self.access_tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "))
            if scope is None:
                raise self.refusal(401, "InvalidAuthenticationToken")
            return self.api(request, set(scope.split()))

    def require(self, condition, rule):
        """For what the provider's documentation forbids."""
        if not condition:
            self.violations.append(rule)
            raise self.refusal(400, "invalid", rule)

    def authorize(self, query):
        back = urlsplit(query["redirect_uri"])
        self.require(query["client_id"] == CLIENT_ID and query["response_type"] == "code", "client")
        self.require(query["code_challenge_method"] == "S256" and len(query["state"]) >= 16, "PKCE and state")
        self.require(back.scheme == "http" and back.hostname in ("127.0.0.1", "localhost"), "loopback")
        code = secrets.token_hex()
        self.codes[code] = query
        return Response(
            302, headers={"location": f"{back.geturl()}?{urlencode({'code': code, 'state': query['state']})}"}
        )

    def token(self, path, form):
        def check(condition, error):
            if not condition:
                raise Refusal(as_json(400, {"error": error}))

        check(form.get("client_id") == CLIENT_ID and form.get("client_secret") == self.client_secret, "invalid_client")
        if path == "/devicecode":
            self.codes["device"] = form
            offer = {"device_code": "device", "user_code": "ABCD-1234", "verification_uri": f"{self.url}/device"}
            return as_json(200, offer | {"expires_in": 900, "interval": 0})
        if form["grant_type"] == "refresh_token":
            scope = self.refresh_tokens.get(form["refresh_token"])
            check(scope, "invalid_grant")
            if self.rotates:
                del self.refresh_tokens[form["refresh_token"]]
            return self.grant(scope, self.rotates)
        if form["grant_type"] == "authorization_code":
            asked = self.codes.pop(form["code"], None)
            proof = (
                base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
            )
            check(
                asked and (asked["code_challenge"], asked["redirect_uri"]) == (proof, form["redirect_uri"]),
                "invalid_grant",
            )
        else:
            self.polls += 1
            check(self.polls > 2, "authorization_pending")
            asked = self.codes.pop(form["device_code"])
        scope = " ".join(name for name in asked["scope"].split() if name != self.withheld_scope)
        return self.grant(scope, asked.get("access_type") == "offline" or "offline_access" in scope)

    def grant(self, scope, is_offline):
        answer = {"access_token": f"access-{secrets.token_hex()}", "token_type": "Bearer", "scope": scope}
        self.access_tokens[answer["access_token"]] = scope
        if is_offline:
            answer["refresh_token"] = f"refresh-{secrets.token_hex()}"
            self.refresh_tokens[answer["refresh_token"]] = scope
        return as_json(200, answer | {"expires_in": self.lifetime})


def page(items, token, size):
    """The first page is short and the second empty, as both providers warn. Returns it and the next token."""
    number, offset = map(int, (token or "0.0").split("."))
    end = offset + {0: 2, 1: 0}.get(number, size)
    return items[offset:end], f"{number + 1}.{end}" if end < len(items) else None
