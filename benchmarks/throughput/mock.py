"""A simulated chat endpoint that adds two numbers. It is cheap, so that the client is what gets measured.

Usage: mock.py DELAY_SECONDS. It prints its port, and answers GET with the number of replies so far.
"""

import asyncio
import json
import re
import sys
import uuid

_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_SUM = re.compile(r"(\d+) plus (\d+)")


def completion(request: bytes) -> bytes:
    first, second = map(int, _SUM.findall(json.loads(request)["messages"][-1]["content"])[-1])
    text = (
        f"The first shelf holds {first} and the second holds {second}. To count them all we add the two numbers, "
        f"carrying where a column passes nine, and then check by subtracting again. The answer is {first + second}"
    )
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 50, "completion_tokens": 48, "total_tokens": 98}
    reply = {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": "chat.completion", "model": "adder"}
    return json.dumps(reply | {"choices": [choice], "usage": usage}).encode()


class Connection(asyncio.Protocol):
    delay = 0.0
    replies = 0

    def connection_made(self, transport) -> None:
        self.transport, self.received = transport, b""

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if not ended or ((length := _LENGTH.search(head)) and len(body) < int(length[1])):
            return
        self.received = b""
        if head.startswith(b"GET"):
            self.send(b"%d" % Connection.replies)
            return
        Connection.replies += 1
        asyncio.get_running_loop().call_later(self.delay, self.send, completion(body))

    def send(self, body: bytes) -> None:
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        self.transport.write(head + body)


async def serve() -> None:
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    Connection.delay = float(sys.argv[1])
    asyncio.run(serve())
