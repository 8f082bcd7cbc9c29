"""Which of a store's failures may pass. Types and codes decide, never a message."""

from __future__ import annotations

import errno
import socket
import sys
from collections.abc import Iterator, Mapping

_STATUSES = (408, 429, 500, 502, 503, 504)
_S3_CODES = ("SlowDown", "RequestTimeout", "Throttling", "ThrottlingException")
_ERRNOS = (errno.EBUSY, errno.EAGAIN, errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)
# A class is looked up only if its module is loaded, as nothing else can have raised it.
_DEAD_CONNECTIONS = {
    "builtins": ("ConnectionError", "TimeoutError"),
    "asyncio": ("TimeoutError", "IncompleteReadError"),
    "http.client": ("IncompleteRead",),
    "aiohttp": ("ClientConnectionError", "ClientPayloadError"),
    "botocore.exceptions": ("ConnectionError", "HTTPClientError", "IncompleteReadError"),
    "requests.exceptions": ("ConnectionError", "Timeout", "ChunkedEncodingError"),
    "httpx": ("TimeoutException", "NetworkError", "RemoteProtocolError"),
    "azure.core.exceptions": ("ServiceRequestError", "ServiceResponseError"),
}
_LASTING = {
    "builtins": ("PermissionError",),
    "ssl": ("SSLCertVerificationError",),
    "botocore.exceptions": ("SSLError",),
}


def _is_one_of(error: BaseException, classes: Mapping[str, tuple[str, ...]]) -> bool:
    return any(
        isinstance(error, getattr(sys.modules.get(module), name, ()))
        for module, names in classes.items()
        for name in names
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _status(error: BaseException) -> int | None:
    """The HTTP status, wherever the store's package keeps it."""
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):
        is_throttled = response.get("Error", {}).get("Code") in _S3_CODES
        return 429 if is_throttled else response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    # aiohttp warns of `code`, so that is asked last.
    for holder, name in ((error, "status"), (error, "status_code"), (response, "status_code")):
        if isinstance(status := getattr(holder, name, None), int):
            return status
    return code if isinstance(code := getattr(error, "code", None), int) else None


def _is_lasting(error: BaseException) -> bool:
    is_unknown_host = isinstance(error, socket.gaierror) and error.errno != socket.EAI_AGAIN
    return is_unknown_host or _is_one_of(error, _LASTING)


def is_transient(error: BaseException) -> bool:
    causes = list(_causes(error))
    if status := next(filter(None, map(_status, causes)), None):
        return status in _STATUSES
    return not any(map(_is_lasting, causes)) and any(
        _is_one_of(cause, _DEAD_CONNECTIONS) or getattr(cause, "errno", None) in _ERRNOS
        for cause in causes
    )
