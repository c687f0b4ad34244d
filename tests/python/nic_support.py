"""Running `keener nic` on loopback, and writing programs for it."""

from contextlib import contextmanager

from serve_support import listening, request_bytes

LOAD, STORE, GEMM, FINISH = range(4)
PROGRAM = 0x1000


def instruction(opcode, **fields):
    """Each field is named for its offset, as in `at21=1`."""
    bits = opcode + sum(value << int(name[2:]) for name, value in fields.items())
    return bits.to_bytes(16, "little")


def gemm(outer, inner):
    return instruction(GEMM, at21=1, at35=outer, at49=inner)


class Card:
    def __init__(self, server):
        self.server = server
        self.url = f"http://{server.address('http')}"

    def call(self, method, path, body=b"", headers=None):
        return self.server.send(request_bytes(method, path, body, headers))

    def put(self, address, data):
        assert self.call("PUT", f"/memory/{address}", bytes(data)).status == 200

    def get(self, address, size):
        answer = self.call("GET", f"/memory/{address:#x}?size={size}")
        assert answer.status == 200, answer.body
        return answer.body

    def run(self, *instructions, address=PROGRAM):
        self.put(address, b"".join(instructions))
        return self.call("POST", f"/device?insn_addr={address}&insn_count={len(instructions)}")


@contextmanager
def card(*flags, port=0):
    with listening("nic", "--port", port, *flags) as server:
        yield Card(server)
