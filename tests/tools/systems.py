"""Company systems on loopback, whose sign-in is authlib's, Flask's or OpenSSL's own, and the manual's profiles."""

import secrets
import threading
import time
import tomllib
from contextlib import contextmanager

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer, ResourceProtector
from authlib.oauth2.rfc6749 import ClientMixin, TokenMixin, grants
from authlib.oauth2.rfc6750 import BearerTokenValidator
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.manual import blocks

ORDERS = [{"id": 1, "status": "open"}, {"id": 2, "status": "shipped"}]
PASSWORD = "s3cr3t p@ss:+/&%41"


def recipe_text(page, heading):
    return blocks(page, "toml", heading)[0]


def recipe(page, heading):
    return tomllib.loads(recipe_text(page, heading))


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def running(app, ssl_context=None):
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet, ssl_context=ssl_context)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"{'https' if ssl_context else 'http'}://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class System:
    """`seen` has each request's method and path, and `issued` every token or session that was handed out."""

    def __init__(self):
        self.app, self.seen, self.issued = flask.Flask("erp"), [], []
        self.app.before_request(lambda: self.seen.append(f"{flask.request.method} {flask.request.path}"))
        self.valid = {}

    def lapse(self):
        self.valid.clear()

    def orders(self):
        if flask.request.method == "POST":
            return {"id": 3, "status": "open"}, 201
        if "echo" in flask.request.args:
            return [{"id": number, "status": f"by {each}"} for number, each in enumerate(self.issued * 30)]
        return ORDERS


class _Client(ClientMixin):
    def __init__(self, method):
        self.method = method

    def get_client_id(self):
        return "agent"

    def get_allowed_scope(self, scope):
        return scope

    def check_client_secret(self, secret):
        return secret == PASSWORD

    def check_endpoint_auth_method(self, method, endpoint):
        return method == self.method

    def check_grant_type(self, grant_type):
        return grant_type == "client_credentials"


class _Token(TokenMixin):
    def __init__(self, token):
        self.scope, self.ends = token.get("scope"), time.time() + token["expires_in"]

    def get_scope(self):
        return self.scope

    def is_expired(self):
        return time.time() > self.ends

    def is_revoked(self):
        return False


class _Grant(grants.ClientCredentialsGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ["client_secret_basic", "client_secret_post"]


class OAuthSystem(System):
    def __init__(self):
        super().__init__()
        self.client, self.delay, self.accepts = _Client("client_secret_basic"), 0, True
        self.app.config["OAUTH2_TOKEN_EXPIRES_IN"] = {"client_credentials": 3600}
        server = AuthorizationServer(self.app, lambda name: self.client if name == "agent" else None, self._save)
        server.register_grant(_Grant)
        validator, protect = BearerTokenValidator(), ResourceProtector()
        validator.authenticate_token = self.valid.get
        protect.register_token_validator(validator)
        self.app.add_url_rule("/oauth/token", "token", server.create_token_response, methods=["POST"])
        self.app.add_url_rule("/orders", "orders", protect("orders")(self.orders), methods=["GET", "POST"])

    def _save(self, token, _request):
        time.sleep(self.delay)
        self.issued.append(token["access_token"])
        if self.accepts:
            self.valid[token["access_token"]] = _Token(token)


class SessionSystem(System):
    """Flask's signed session cookie, and under /v1 a token in the query."""

    def __init__(self):
        super().__init__()
        app, self.redirects = self.app, False
        app.secret_key = secrets.token_hex()
        app.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        app.add_url_rule("/orders", "orders", self._orders, methods=["GET", "POST"])
        app.add_url_rule("/old-orders", "moved", lambda: flask.redirect("/orders"))
        app.add_url_rule("/v1/session", "session", self._session, methods=["POST"])
        app.add_url_rule("/v1/orders", "v1", self._orders_by_token)

    def _login(self):
        if flask.request.form.get("password") != PASSWORD:
            return "<html><title>Sign in</title><form></form></html>"
        flask.session["id"] = name = secrets.token_hex()
        self.valid[name] = True
        return flask.redirect("/home")

    def _orders(self):
        if flask.session.get("id") not in self.valid:
            return flask.redirect("/login?next=/orders") if self.redirects else flask.abort(401)
        self.issued.append(flask.request.cookies["session"])
        return self.orders()

    def _session(self):
        if flask.request.json["password"] != PASSWORD:
            return {"code": "E01", "message": "비밀번호가 틀렸습니다"}
        self.issued.append(token := secrets.token_urlsafe() + "+/=")
        self.valid[token] = True
        return {"data": {"session_id": token}}

    def _orders_by_token(self):
        return self.orders() if flask.request.args["SESSION_ID"] in self.valid else {"code": "SESSION_EXPIRED"}
