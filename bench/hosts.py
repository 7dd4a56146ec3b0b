# SPDX-License-Identifier: GPL-2.0-or-later
"""The two hosts and the links between them. This code runs on the client."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


class MeasurementError(Exception):
    """One measurement failed."""


def run_command(argv: list[str], stdin: str = "") -> str:
    process = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False)
    if process.returncode:
        raise MeasurementError(f"{argv[0]} exited with status {process.returncode}: "
                               f"{process.stderr.strip()[-500:]}")
    return process.stdout


def write_attribute(path: Path, value: object) -> None:
    try:
        with path.open("wb", buffering=0) as file:
            file.write(str(value).encode())
    except OSError as error:
        raise MeasurementError(
            f"writing '{str(value)[:80]}' to {path}: {error.strerror}") from error


def wait_until(condition: Callable[[], object], description: str, timeout_s: float = 120) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise MeasurementError(f"timed out after {timeout_s} s waiting for {description}")
        time.sleep(0.05)


def count_tcp_connects() -> int:
    """Returns the number of connections that the client has initiated since boot."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()
                     if line.startswith("Tcp:"))
    return int(values[names.index("ActiveOpens")])


def list_packet_counters(transport: str) -> list[str]:
    """Returns the client's transmit and receive packet counter files."""
    if transport == "tcp":
        return [str(device.parent / f"statistics/{direction}_packets")
                for device in Path("/sys/class/net").glob("*/device") for direction in ("tx", "rx")]
    counters: list[str] = []
    for port in Path("/sys/class/infiniband").glob("*/ports/*"):
        for names in (("counters/port_xmit_packets", "counters/port_rcv_packets"),
                      ("hw_counters/sent_pkts", "hw_counters/rcvd_pkts")):
            if (port / names[0]).exists():
                counters += (str(port / name) for name in names)
                break
    return counters


def format_cut_script(link: int) -> str:
    """Returns a script for both hosts. Receivers drop the packets, so senders see no error."""
    return f"""nft 'add table inet cut
        add chain inet cut input {{ type filter hook input priority 0; }}
        add rule inet cut input iif eth{link} drop'"""


RESTORE_LINK_SCRIPT = "nft delete table inet cut"


@dataclass(frozen=True)
class Route:
    src: str
    dst: str
    transport: str = "rdma"


class Hosts:
    """Any two hosts. server_shell is a command that runs its standard input on the server."""

    def __init__(self, server_shell: list[str], links: list[Route]) -> None:
        self.server_shell = server_shell
        self.links = links

    def on_server(self, script: str) -> str:
        return run_command(self.server_shell, f"set -e\n{script}")

    def format_server_command(self, script: str) -> str:
        """Returns a shell command for the client that runs the script on the server."""
        return f"echo {shlex.quote(script)} | {shlex.join(self.server_shell)}"

    def on_both(self, script: str) -> None:
        run_command(["sh", "-e"], script)
        self.on_server(script)

    def start_tlshd(self) -> None:
        self.on_both("systemctl start tlshd.service")

    def get_routes(self, count: int) -> list[Route]:
        return self.links[:count]


class Lab(Hosts):
    """The lab's guests, which support address aliases and link fault injection."""

    def __init__(self, baseline_directory: Path | None, server: str = "server") -> None:
        addresses = (os.environ[f"LAB_{guest.upper()}_IP4"].split() for guest in ("client", server))
        super().__init__([], [Route(*pair) for pair in zip(*addresses)])
        self.baseline_directory = baseline_directory
        self.server = server
        self.alias_count = 0
        self.on_both("echo 5 >/proc/sys/kernel/printk")  # the console is slow

    def on_server(self, script: str) -> str:
        return run_command(["on_guest", self.server, f"set -e\n{script}"])

    def format_server_command(self, script: str) -> str:
        return shlex.join(["on_guest", self.server, script])

    def start_tlshd(self) -> None:
        """For NVMe/TCP, tlshd requires a host name for the peer's address."""
        names = f"{self.links[0].src} client\\n{self.links[0].dst} server\\n"
        self.on_both("[ -e /run/tlshd.pid ] || "
                     f"{{ printf '{names}' >>/etc/hosts; lab_start_tlshd; }}")

    def get_routes(self, count: int) -> list[Route]:
        if count <= len(self.links):
            return self.links[:count]
        routes = [Route(f"192.0.2.{10 + n}", self.links[0].dst) for n in range(count)]
        if count > self.alias_count:
            run_command(["ip", "-batch", "-"],
                        "".join(f"address add {route.src}/24 dev eth0\n"
                                for route in routes[self.alias_count:]))
            self.alias_count = count
        return routes

    def read_link_bytes(self, link: int, direction: str = "tx") -> int:
        return int(Path(f"/sys/class/net/eth{link}/statistics/{direction}_bytes").read_text())

    @contextmanager
    def cut_link(self, link: int) -> Iterator[None]:
        self.on_both(format_cut_script(link))
        try:
            yield
        finally:
            self.on_both(RESTORE_LINK_SCRIPT)

    @contextmanager
    def shape_link(self, link: int, netem: str, direction: str = "tx") -> Iterator[None]:
        """Shapes the packets that the client transmits (tx) or receives (rx)."""
        def run_on_sender(command: str) -> str:
            return run_command(command.split()) if direction == "tx" else self.on_server(command)

        run_on_sender(f"tc qdisc add dev eth{link} root netem {netem} limit 1000000")
        try:
            yield
        finally:
            run_on_sender(f"tc qdisc delete dev eth{link} root")

    @contextmanager
    def disable_gso(self, link: int) -> Iterator[None]:
        """Makes netem drop single packets, not bursts. Applies to new connections only."""
        self.on_both(f"ip link set eth{link} gso_max_segs 1")
        try:
            yield
        finally:
            self.on_both(f"ip link set eth{link} gso_max_segs 65535")
