# SPDX-License-Identifier: GPL-2.0-or-later
"""The clients. Except in the variant "defaults", the peers use their fastest settings."""

import os
import re
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path

import keys
from hosts import Hosts, MeasurementError, Route, run_command, wait_until, write_attribute
from servers import Session

BLOCK = Path("/sys/block")


def attribute_equals(file: Path, value: str) -> bool:
    try:
        with open(file, "rb", buffering=0) as opened:
            return opened.read(4096).strip() == value.encode()
    except OSError:
        return False


class Client(ABC):
    module: str  # may contain {transport}
    connected_state: str
    max_paths = 128

    def __init__(self, session: Session) -> None:
        self.session = session
        self.setup = session.setup
        self.routes = session.routes[:self.max_paths]
        self.load_modules()

    def load_modules(self) -> None:
        for transport in self.setup.transports:
            module = self.module.format(transport=transport)
            if not Path("/sys/module", module).exists():
                run_command(["modprobe", module])

    @abstractmethod
    def connect(self, ports: dict[str, str]) -> None:
        """Starts every path and maps every disk. ports has the server's port for each transport."""

    @abstractmethod
    def disconnect(self) -> None:
        """Reverts connect(), also after a partial failure."""

    @abstractmethod
    def list_disks(self) -> list[Path]:
        """Returns the disks' directories in /sys/block."""

    @abstractmethod
    def list_state_files(self) -> list[Path]:
        """Returns each path's state file, which contains connected_state while it is usable."""

    def add_tls_key(self, hosts: Hosts) -> AbstractContextManager[None]:
        raise MeasurementError(f"{self.module} has no TLS")

    def count_connected_paths(self) -> int:
        return sum(attribute_equals(state, self.connected_state)
                   for state in self.list_state_files())

    def wait_for_paths(self) -> None:
        """Polls one path at a time, because polling all of them would delay the connects."""
        for state in self.list_state_files():
            wait_until(lambda: attribute_equals(state, self.connected_state),
                       f"{state} to be {self.connected_state}")

    def apply_tuning(self) -> None:
        """Called after every path has connected."""


class RtrsStyle(Client):
    """trs and RNBD, whose sysfs interfaces differ mainly in names."""

    connected_state = "connected"
    driver: str
    sessions: Path
    max_initial_paths: int  # limit of one write to map_device

    @staticmethod
    def format_path(route: Route) -> str:
        prefix = "tcp" if route.transport == "tcp" else "ip"
        return f"{prefix}:{route.src},{prefix}:{route.dst}"

    def list_options(self, ports: dict[str, str]) -> list[str]:
        return [f"dest_port={ports['rdma']}", *(["nr_poll_queues=1"] if self.setup.polled else [])]

    def connect(self, ports: dict[str, str]) -> None:
        paths = [self.format_path(route) for route in self.routes]
        initial_paths = " ".join(f"path={path}" for path in paths[:self.max_initial_paths])
        for disk in self.session.disks:
            write_attribute(Path(f"/sys/class/{self.driver}-client/ctl/map_device"),
                            f"sessname={self.session.name} {initial_paths} "
                            f"device_path={disk} {' '.join(self.list_options(ports))}\n")
        for path in paths[self.max_initial_paths:]:
            write_attribute(self.sessions / self.session.name / "add_path", f"{path}\n")

    def disconnect(self) -> None:
        for disk in self.list_disks():
            write_attribute(disk / self.driver / "unmap_device", "force\n")
        wait_until(lambda: not (self.sessions / self.session.name).exists(), "the session to end")

    def list_disks(self) -> list[Path]:
        return [disk for disk in BLOCK.glob(f"{self.driver}*")
                if attribute_equals(disk / self.driver / "session", self.session.name)]

    def list_state_files(self) -> list[Path]:
        return [path / "state" for path in (self.sessions / self.session.name / "paths").iterdir()]

    def apply_tuning(self) -> None:
        if self.setup.policy:
            write_attribute(self.sessions / self.session.name / "mpath_policy",
                            f"{self.setup.policy}\n")


class Trs(RtrsStyle):
    module, driver, sessions = "trs_client", "trs", Path("/sys/class/trs-client")
    max_initial_paths = 100
    variant_options = {"plain": "digest=0", "digest": "digest=1", "tls": "tls=1", "defaults": ""}

    def add_tls_key(self, hosts: Hosts) -> AbstractContextManager[None]:
        return keys.add_key(hosts, "logon", f"trs:{self.session.name}", "@u")

    def list_options(self, ports: dict[str, str]) -> list[str]:
        options = [*super().list_options(ports), f"host_id={self.session.host_id}"]
        if self.session.uses_tcp:
            options += (f"tcp_port={ports['tcp']}", self.variant_options[self.setup.variant])
        if self.setup.variant == "tls":
            options.append(f"key={self.session.name}")
        return options


class Rnbd(RtrsStyle):
    module, driver, sessions = "rnbd_client", "rnbd", Path("/sys/class/rtrs-client")
    max_initial_paths = 6
    max_paths = 127  # RNBD logs a warning at path 128

    def apply_tuning(self) -> None:
        super().apply_tuning()
        for disk in self.list_disks():
            write_attribute(disk / "queue/scheduler", "none")


class Nvme(Client):
    module, connected_state = "nvme_{transport}", "live"
    # With disable_sqflow, a read's last data PDU replaces its response PDU.
    variant_options = {"plain": "disable_sqflow", "digest": "disable_sqflow,hdr_digest,data_digest",
                       "tls": "disable_sqflow,tls", "defaults": ""}

    def add_tls_key(self, hosts: Hosts) -> AbstractContextManager[None]:
        """The description is the TLS identity of a retained PSK for SHA-256."""
        hosts.on_server("modprobe nvmet-tcp")
        return keys.add_key(hosts, "psk", f"NVMe0R01 {self.session.nqn} {self.session.nqn}",
                            keys.NVME_KEYRING)

    def controllers(self) -> list[Path]:
        return [controller for controller in Path("/sys/class/nvme").iterdir()
                if attribute_equals(controller / "subsysnqn", self.session.nqn)]

    def connect(self, ports: dict[str, str]) -> None:
        options = f"nqn={self.session.nqn},hostnqn={self.session.nqn},hostid={self.session.host_id}"
        if self.setup.polled:
            options += ",nr_poll_queues=1"
        if self.setup.variant == "tls":
            # tlshd can read the key only if the request names its keyring.
            options += f",keyring={run_command(['keyctl', 'id', keys.NVME_KEYRING]).strip()}"
        if self.setup.short_timeouts:
            options += ",keep_alive_tmo=1,reconnect_delay=1"
        variant_options = self.variant_options[self.setup.variant]
        for route in self.routes:
            tcp_options = variant_options if route.transport == "tcp" else ""
            write_attribute(Path("/dev/nvme-fabrics"),
                            f"transport={route.transport},trsvcid={ports[route.transport]},"
                            f"traddr={route.dst},host_traddr={route.src},{options},{tcp_options}")

    def disconnect(self) -> None:
        for controller in self.controllers():
            write_attribute(controller / "delete_controller", 1)

    def list_disks(self) -> list[Path]:
        return [BLOCK / name for name in os.listdir(BLOCK) if re.fullmatch(r"nvme\d+n\d+", name)
                and attribute_equals(BLOCK / name / "device/subsysnqn", self.session.nqn)]

    def list_state_files(self) -> list[Path]:
        return [controller / "state" for controller in self.controllers()]

    def apply_tuning(self) -> None:
        for controller in self.controllers():
            for scheduler in controller.glob("nvme*/queue/scheduler"):
                write_attribute(scheduler, "none")
        # With two transports the default policy, numa, uses the first path until it fails.
        if len(self.routes) > 1 and len(self.setup.transports) == 1:
            # NVMe has no equivalent of min-latency, nor of min-inflight before Linux 6.11.
            has_depth = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 11)
            policy = "queue-depth" if has_depth and self.setup.policy != "rr" else "round-robin"
            write_attribute(self.list_disks()[0] / "device/iopolicy", policy)


class Nbd(Client):
    """One path. The kernel assigns each CPU one connection, so more would stay idle."""

    module = "nbd"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.disks: list[Path] = []

    def connect(self, ports: dict[str, str]) -> None:
        options = [] if self.setup.variant == "defaults" else [f"-connections={os.cpu_count()}"]
        output = run_command(["nbd-client", f"-name={self.session.disks[0]}", *options,
                              self.routes[0].dst, ports["tcp"]])
        if not (match := re.search(r"/dev/(nbd\d+)", output)):
            raise MeasurementError(f"nbd-client printed no device name: {output.strip()}")
        self.disks.append(BLOCK / match[1])
        self.connected_state = (self.disks[0] / "pid").read_text().strip()

    def disconnect(self) -> None:
        for disk in self.disks:
            run_command(["nbd-client", "-d", f"/dev/{disk.name}"])
            wait_until(lambda: not (disk / "pid").exists(), f"{disk.name} to disconnect")

    def list_disks(self) -> list[Path]:
        return self.disks

    def list_state_files(self) -> list[Path]:
        """NBD has no state file, but "pid" exists only while the device is configured."""
        return [disk / "pid" for disk in self.list_disks()]

    def apply_tuning(self) -> None:
        for disk in self.list_disks():
            write_attribute(disk / "queue/scheduler", "none")
            write_attribute(disk / "queue/max_sectors_kb", 1024)
