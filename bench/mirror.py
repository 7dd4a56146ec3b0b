# SPDX-License-Identifier: GPL-2.0-or-later
"""Mirrors over two servers: a testbed for trs and for md over a peer, and the procedures."""

import itertools
import mmap
import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fio
import servers
from clients import BLOCK, attribute_equals
from hosts import Hosts, Lab, MeasurementError, run_command, wait_until
from rows import Row, Setup
from testbed import Testbed

SECOND_SERVER = "server2"
SECTOR_SIZE = 512
# The columns of /sys/block/DISK/stat.
READ_SECTORS, WRITE_COUNT, WRITTEN_SECTORS = 2, 4, 6
OUTAGE_S = 10
EXTENT_SIZE = 64 << 10


class MirrorTestbed(Testbed):
    """Each leg is a testbed with one server. For trs, trsctl maps the legs."""

    def __init__(self, hosts: Hosts, contender: str, setup: Setup) -> None:
        super().__init__(hosts, contender, setup)
        self.legs = [Testbed(lab, contender, setup) for lab in (hosts, Lab(None, SECOND_SERVER))]
        self.disk = Path()

    def prepare(self) -> Testbed:
        for leg in self.legs:
            self.clients += self.enter_context(leg).prepare().clients
        return self

    def connect(self) -> float:
        start = time.monotonic()
        device = self.create_mirror() if self.contender == "trs" else self.create_array()
        self.files = [device]
        self.disk = BLOCK / Path(device).name
        self.wait_until_in_sync()
        return time.monotonic() - start

    def create_mirror(self) -> str:
        name = self.clients[0].session.name
        leg_names = []
        for leg in self.legs:
            session = leg.clients[0].session
            self.enter_context(servers.export_trs(leg.hosts, session))
            addresses = ",".join(route.dst for route in session.routes)
            leg_names.append(f"{addresses}/{session.disks[0]}")
        device = run_command(["trsctl", "mirror", "create", name, *leg_names]).strip()
        self.callback(run_command, ["trsctl", "mirror", "stop", name, "--force", "--forget"])
        self.enter_context(run_process(["trsctl", "mirror", "daemon"]))
        return device

    def create_array(self) -> str:
        device = f"/dev/md{next(n for n in itertools.count() if not (BLOCK / f'md{n}').exists())}"
        for leg in self.legs:
            leg.connect()
        mdadm = ["env", "MDADM_NO_UDEV=1", "mdadm", "--quiet"]
        run_command(["modprobe", "raid1"])
        run_command([*mdadm, "--create", device, "--run", "--level=1", "--raid-devices=2",
                     "--bitmap=internal", "--assume-clean", *(leg.files[0] for leg in self.legs)])
        self.callback(run_command, [*mdadm, "--stop", device])
        return device

    def has_md_value(self, attribute: str, value: str) -> bool:
        return attribute_equals(self.disk / "md" / attribute, value)

    def wait_until_in_sync(self) -> None:
        wait_until(lambda: self.has_md_value("degraded", "0") and
                   self.has_md_value("sync_action", "idle"), "the mirror to be in sync")

    def read_write_count(self) -> int:
        return int((self.disk / "stat").read_text().split()[WRITE_COUNT])

    def wait_for_writes(self, count: int) -> None:
        expected = self.read_write_count() + count
        wait_until(lambda: self.read_write_count() >= expected, f"{count} writes to complete")

    def read_second_leg_bytes(self) -> int:
        """Returns the number of bytes that the second server's disk has written."""
        stat = self.legs[1].hosts.on_server(f"cat {BLOCK / self.clients[1].session.disks[0]}/stat")
        return int(stat.split()[WRITTEN_SECTORS]) * SECTOR_SIZE

    def read_copied_bytes(self) -> int:
        """Under a load of writes, only a resynchronization reads from the first leg."""
        disk = next(disk for disk in BLOCK.glob("trs*") if attribute_equals(
            disk / "trs/mapping_path", self.clients[0].session.disks[0]))
        return int((disk / "stat").read_text().split()[READ_SECTORS]) * SECTOR_SIZE

    def read_size(self) -> int:
        return int((self.disk / "size").read_text()) * SECTOR_SIZE


@contextmanager
def run_process(argv: list[str]) -> Iterator[None]:
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def partition_second_server() -> Iterator[None]:
    run_command(["labctl", "partition", "client", SECOND_SERVER])
    try:
        yield
    finally:
        run_command(["labctl", "reconnect"])


def connect_mirror(testbed: Testbed) -> MirrorTestbed:
    assert isinstance(testbed, MirrorTestbed)
    testbed.connect()
    return testbed


def measure_pause(_lab: Lab, testbed: Testbed, row: Row, _seconds: float) -> dict[str, float]:
    """Returns the longest latency of a job during which the second server is killed."""
    mirror = connect_mirror(testbed)
    mirror.callback(run_command, ["labctl", "start", SECOND_SERVER])
    with fio.run_in_background([fio.Job(mirror.files, row.fio, 5)]) as job_results:
        mirror.wait_for_writes(500)
        run_command(["labctl", "kill", SECOND_SERVER])
    if not mirror.has_md_value("degraded", "1"):
        raise MeasurementError("the job ended before the mirror lost a leg")
    return {"": job_results[0].max_latency_s}


def write_random_extents(device: str, disk_size: int, total_size: int) -> None:
    """The extents are not aligned to a chunk of the bitmap."""
    with (open(os.open(device, os.O_WRONLY | os.O_DIRECT), "wb", buffering=0) as file,
          mmap.mmap(-1, EXTENT_SIZE) as buffer):
        for _ in range(round(total_size / EXTENT_SIZE)):
            offset = random.randrange(0, disk_size - EXTENT_SIZE, mmap.PAGESIZE)
            os.pwrite(file.fileno(), buffer, offset)


def measure_copied_share(_lab: Lab, testbed: Testbed, _row: Row, _: float) -> dict[str, float]:
    """Counts all that the returning server writes, including md's metadata."""
    mirror = connect_mirror(testbed)
    size = mirror.read_size()
    with partition_second_server():
        end = time.monotonic() + OUTAGE_S
        write_random_extents(mirror.files[0], size, size // 100)
        before = mirror.read_second_leg_bytes()
        time.sleep(max(0, end - time.monotonic()))
    mirror.wait_until_in_sync()
    return {"": 100 * (mirror.read_second_leg_bytes() - before) / size}


def measure_resync_rate(_lab: Lab, testbed: Testbed, row: Row, seconds: float) -> dict[str, float]:
    """Compares one job's rate during a resynchronization with its rate on the healthy mirror."""
    mirror = connect_mirror(testbed)
    interval = 2 * seconds  # at least two cycles of the service's pacing

    def measure_iops(sync_action: str) -> float:
        start, before = time.monotonic(), mirror.read_write_count()
        wait_until(lambda: time.monotonic() - start > interval or
                   not mirror.has_md_value("sync_action", sync_action), "the interval to end")
        if (elapsed := time.monotonic() - start) < interval / 2:
            raise MeasurementError(f"sync_action was {sync_action} for only {elapsed:.1f} s")
        return (mirror.read_write_count() - before) / elapsed

    with fio.run_in_background([fio.Job(mirror.files, row.fio, 600)], wait=False):
        mirror.wait_for_writes(3000)
        healthy_iops = measure_iops("idle")
        with partition_second_server():
            wait_until(lambda: mirror.has_md_value("degraded", "1"), "the leg to fail")
            mirror.wait_for_writes(3000)
        wait_until(lambda: mirror.has_md_value("sync_action", "recover"), "the resynchronization")
        start, before = time.monotonic(), mirror.read_copied_bytes()
        resync_iops = measure_iops("recover")
        copy_rate = (mirror.read_copied_bytes() - before) / (time.monotonic() - start)
    return {"": 100 * resync_iops / healthy_iops, "copy rate": copy_rate / (1 << 20)}
