"""One invocation's open connections. A target and a judge at one address share them, which halves the handshakes."""

import os
import ssl
from typing import TYPE_CHECKING

from jailgauge.core.errors import InputError

if TYPE_CHECKING:
    import aiohttp


class Connections:
    def __init__(self) -> None:
        self._connectors: dict[bool, aiohttp.TCPConnector] = {}

    def connector(self, uses_tls: bool) -> "aiohttp.TCPConnector":
        import aiohttp

        if uses_tls not in self._connectors:
            self._connectors[uses_tls] = aiohttp.TCPConnector(limit=0, ssl=_tls_context() if uses_tls else True)
        return self._connectors[uses_tls]

    async def close(self) -> None:
        while self._connectors:
            await self._connectors.popitem()[1].close()


def _tls_context() -> ssl.SSLContext:
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if file or folder:
        try:
            return ssl.create_default_context(cafile=file, capath=folder)
        except OSError as error:
            raise InputError(f"SSL_CERT_FILE or SSL_CERT_DIR holds no readable certificate ({error}).") from None
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
