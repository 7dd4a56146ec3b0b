# SPDX-License-Identifier: GPL-2.0-or-later
"""A contender, set up from the server's scratch disks to the client's files."""

import secrets
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path

import baseline
import fio
import servers
from clients import Client, Nbd, Nvme, Rnbd, Trs
from hosts import Hosts, Lab, MeasurementError, list_packet_counters, run_command, wait_until
from rows import Setup


@dataclass(frozen=True)
class Contender:
    client: type[Client]
    exporter: servers.Exporter
    # Scripts for the server, around each job. {disk} is the backing device.
    before_job: str = ""
    after_job: str = ""


# Without this, later jobs would read from the server's page cache and compete with its writeback.
FLUSH_PAGE_CACHE = "blockdev --flushbufs {disk}"

# A mixed pair is named CLIENT-SERVER.
RDMA_CONTENDERS = {
    "trs": Contender(Trs, servers.export_trs),
    "nvme": Contender(Nvme, servers.export_nvme),
    "rnbd": Contender(Rnbd, servers.export_rnbd),
    "trs-rnbd": Contender(Trs, servers.export_rnbd),
    "rnbd-trs": Contender(Rnbd, servers.export_trs_to_rnbd),
}

CONTENDERS = {
    **RDMA_CONTENDERS,
    "baseline": Contender(Trs, servers.export_trs),
    "nvme-tcp:nopoll": Contender(Nvme, servers.export_nvme),
    "nvme-tcp:poll": Contender(Nvme, servers.export_nvme, f"echo 10000 >{servers.NVME_POLL_PERIOD}",
                               f"echo 0 >{servers.NVME_POLL_PERIOD}"),
    # Only qemu-nbd can open its file with O_DIRECT.
    **{f"nbd:{server}": Contender(Nbd, partial(servers.export_nbd, server),
                                  after_job="" if server == "qemu-nbd" else FLUSH_PAGE_CACHE)
       for server in servers.NBD_SERVERS},
}


class Testbed(ExitStack):
    """Exiting the context tears everything down."""

    def __init__(self, hosts: Hosts, contender: str, setup: Setup) -> None:
        super().__init__()
        self.hosts = hosts
        self.contender = contender
        self.setup = setup
        self.clients: list[Client] = []
        self.files: list[str] = []

    def prepare(self) -> "Testbed":
        """Does the setup that connect() must not time: client modules and scratch disks."""
        if self.contender == "baseline":
            assert isinstance(self.hosts, Lab)
            self.enter_context(baseline.load_modules(self.hosts))
        routes = [replace(route, transport=transport) for route, transport in
                  zip(self.hosts.get_routes(self.setup.paths), cycle(self.setup.transports))]
        for _ in range(self.setup.sessions):
            session = servers.Session(f"bench{secrets.token_hex(3)}", self.setup, routes)
            self.clients.append(CONTENDERS[self.contender].client(session))
            self.enter_context(
                servers.create_scratch_disks(self.hosts, session, self.setup.backing))
            if self.setup.image:
                self.enter_context(servers.create_images(self.hosts, session))
        return self

    def connect(self) -> float:
        """Returns the seconds from the first connect until all paths and disks are available."""
        seconds = 0.0
        for client in self.clients:
            if self.setup.variant == "tls":
                self.hosts.start_tlshd()
                self.enter_context(client.add_tls_key(self.hosts))
            exporter = CONTENDERS[self.contender].exporter
            ports = self.enter_context(exporter(self.hosts, client.session))
            self.callback(client.disconnect)
            start = time.monotonic()
            client.connect(dict(line.split("=") for line in ports.split()))
            client.wait_for_paths()
            wait_until(lambda: len(client.list_disks()) == self.setup.disks, "every disk")
            seconds += time.monotonic() - start
            if (path_count := client.count_connected_paths()) != len(client.routes):
                raise MeasurementError(
                    f"only {path_count} of {len(client.routes)} paths are connected")
            if self.setup.variant != "defaults":
                client.apply_tuning()
            self.files += (f"/dev/{disk.name}" for disk in client.list_disks())
        wait_until(lambda: all(Path(file).is_block_device() for file in self.files), "device nodes")
        if self.setup.filesystem:
            self.files = [self.mount_filesystem(device) for device in self.files]
        return seconds

    def mount_filesystem(self, device: str) -> str:
        mount_point = self.enter_context(tempfile.TemporaryDirectory())
        run_command([*servers.MKFS[self.setup.filesystem].split(), device])
        run_command(["mount", device, mount_point])
        self.callback(run_command, ["umount", mount_point])
        return f"{mount_point}/file"

    def make_job(self, options: str, seconds: float, counts_packets: bool = False) -> fio.Job:
        contender = CONTENDERS[self.contender]
        disk = f"/dev/{self.clients[0].session.disks[0]}"
        prerun, postrun = (script and self.hosts.format_server_command(script.format(disk=disk))
                           for script in (contender.before_job, contender.after_job))
        counters = list_packet_counters(self.setup.transports[0]) if counts_packets else []
        return fio.Job(self.files, options, seconds, prerun, postrun, tuple(counters))

    def count_connected_paths(self) -> int:
        return sum(client.count_connected_paths() for client in self.clients)
