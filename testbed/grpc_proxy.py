"""A loopback proxy before a real Nacos's gRPC port, for a server error that strikes one kind of request."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from v2.nacos.transport.grpcauto.nacos_grpc_service_pb2 import Payload

from testbed.api import require_loopback
from testbed.ports import free_port
from testbed.server import Server


class GrpcProxy:
    """Give an application `server` in place of the real one. Its HTTP port stays closed."""

    def __init__(self, nacos: Server) -> None:
        host = nacos.address.rpartition(":")[0]
        require_loopback(host)
        self.failing = ""  # the type of the requests that get an error
        self.failures = 0
        self.server = Server(nacos.kind, f"127.0.0.1:{free_port(1000)}")
        self._upstream = f"{host}:{nacos.port + 1000}"
        self._channels: dict[str, Any] = {}
        self._listener = grpc.server(ThreadPoolExecutor(32))
        routes = {
            "Request": {"request": grpc.unary_unary_rpc_method_handler(self._request)},
            "BiRequestStream": {"requestBiStream": grpc.stream_stream_rpc_method_handler(self._stream)},
        }
        self._listener.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, methods) for name, methods in routes.items()]
        )
        self._listener.add_insecure_port(f"127.0.0.1:{self.server.port + 1000}")

    def __enter__(self) -> "GrpcProxy":
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop(0).wait()
        for channel in self._channels.values():
            channel.close()

    def _channel(self, context: Any) -> Any:
        """One for each client, since Nacos knows a client by its connection."""
        if context.peer() not in self._channels:
            options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
            self._channels.setdefault(context.peer(), grpc.insecure_channel(self._upstream, options))
        return self._channels[context.peer()]

    def _request(self, request: bytes, context: Any) -> Any:
        if Payload.FromString(request).metadata.type != self.failing:
            return self._channel(context).unary_unary("/Request/request")(request)
        self.failures += 1
        error = json.dumps({"resultCode": 500, "errorCode": 500, "message": "the database is away"})
        return Payload(metadata={"type": "ErrorResponse"}, body={"value": error.encode()}).SerializeToString()

    def _stream(self, requests: Iterator[bytes], context: Any) -> Any:
        replies = self._channel(context).stream_stream("/BiRequestStream/requestBiStream")(requests)
        context.add_callback(replies.cancel)
        return replies
