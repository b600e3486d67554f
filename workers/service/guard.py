"""Access control. Another site's page can neither read nor change anything, and a token guards all but health."""

import base64
import hmac
import re
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workers.config.settings import Settings
from workers.service.problems import problem

_LOOPBACK = r"(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?"
LOOPBACK_ORIGIN = f"https?://{_LOOPBACK}"
OPEN_PATHS = ("/health", "/health/live")
UPLOADS_PATH = "/api/operations/upload/"
POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors "
_USUAL_HEADERS = {
    b"content-security-policy": f"script-src 'self'; {POLICY}'none'".encode(),
    b"cross-origin-resource-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class Guard:
    """ASGI middleware that checks each request's host, origin, token and size, and adds security headers."""

    def __init__(self, app: ASGIApp, settings: Settings, is_local: bool) -> None:
        self._token = settings.token and settings.token.get_secret_value().encode()
        self._origins = settings.allow_origin
        self._hosts = [origin.partition("://")[2] for origin in settings.allow_origin]
        self._is_local = is_local
        self._limits = {name: getattr(settings, name) for name in ("max_body_bytes", "max_upload_bytes")}
        self._limited_apps = {name: RequestBodyLimitMiddleware(app, limit) for name, limit in self._limits.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_USUAL_HEADERS | dict(message["headers"])).items())
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._limited_apps[_limit_for(scope.get("path", ""))])(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # A site can point its own name at 127.0.0.1. On other addresses the token keeps it out, under any name.
        if self._is_local and not (re.fullmatch(_LOOPBACK, host) or host in self._hosts):
            return problem(request, 403, "this Host is not served; name it with --allow-origin")
        is_trusted = origin is None or origin in self._origins or re.fullmatch(LOOPBACK_ORIGIN, origin)
        if not (is_trusted or origin in (f"http://{host}", f"https://{host}")):
            return problem(request, 403, "pages of this Origin may not call the service; name it with --allow-origin")
        if self._token and path not in OPEN_PATHS and not hmac.compare_digest(_token_in(headers), self._token):
            challenge = {"WWW-Authenticate": 'Basic realm="kgbrief: any name, and the token as password"'}
            return problem(request, 401, "send the token as `Authorization: Bearer TOKEN`", challenge)
        setting = _limit_for(request.scope["path"])
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > self._limits[setting]:
            return problem(request, 413, f"a body may have at most {self._limits[setting]:,} bytes, as {setting} says")
        return None


def _limit_for(path: str) -> str:
    """Return the setting that limits a request's body. Uploads go to disk as they arrive, and so may be larger."""
    return "max_upload_bytes" if path.startswith(UPLOADS_PATH) else "max_body_bytes"


def _token_in(headers: Headers) -> bytes:
    """Browsers, and clients that take only a URL, send it as the password of Basic authentication."""
    scheme, _, credentials = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.strip() if scheme.lower() == b"bearer" else b""
