"""Passes gRPC on to a real Nacos unchanged, and reads what the clients ask."""

import json
import socket
import socketserver
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from v2.nacos.transport.grpcauto.nacos_grpc_service_pb2 import Payload

from nacosctl.protocol.address import GRPC_OFFSET
from testbed.server import Server

_PREFACE = len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
_FRAME_HEAD, _MESSAGE_HEAD, _DATA = 9, 5, 0


@dataclass(frozen=True)
class Call:
    kind: str
    headers: dict[str, str]
    fields: dict[str, Any]


class GrpcTap:
    """Opens the gRPC port of `front`, which is a `Proxy`'s server."""

    def __init__(self, front: Server, nacos: Server) -> None:
        sent: list[bytearray] = []

        class Relay(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                sent.append(heard := bytearray())
                with socket.create_connection(("127.0.0.1", nacos.port + GRPC_OFFSET)) as upstream:
                    answers = (upstream, self.request, bytearray())
                    threading.Thread(target=_copy, args=answers, daemon=True).start()
                    _copy(self.request, upstream, heard)

        self._sent = sent
        self._listener = socketserver.ThreadingTCPServer(("127.0.0.1", front.port + GRPC_OFFSET), Relay)
        self._listener.daemon_threads = True
        threading.Thread(target=self._listener.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> "GrpcTap":
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown()
        self._listener.server_close()

    def calls(self) -> list[Call]:
        payloads = (Payload.FromString(one) for sent in list(self._sent) for one in _messages(bytes(sent)))
        return [
            Call(one.metadata.type, dict(one.metadata.headers), json.loads(one.body.value))
            for one in payloads
        ]


def _copy(source: socket.socket, target: socket.socket, kept: bytearray) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            kept += chunk
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def _messages(sent: bytes) -> Iterator[bytes]:
    streams: dict[bytes, bytes] = defaultdict(bytes)
    rest = sent[_PREFACE:]
    while len(rest) >= (end := _FRAME_HEAD + int.from_bytes(rest[:3], "big")):
        if rest[3] == _DATA:
            streams[rest[5:_FRAME_HEAD]] += rest[_FRAME_HEAD:end]
        rest = rest[end:]
    for data in streams.values():
        while len(data) >= (end := _MESSAGE_HEAD + int.from_bytes(data[1:_MESSAGE_HEAD], "big")):
            yield data[_MESSAGE_HEAD:end]
            data = data[end:]
