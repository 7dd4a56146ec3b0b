# SPDX-License-Identifier: GPL-2.0-or-later
"""How each kind of row is measured."""

import math
import random
import shlex
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import fio
import mirror
from hosts import (RESTORE_LINK_SCRIPT, Lab, MeasurementError, count_tcp_connects,
                   format_cut_script, run_command, wait_until)
from tenants import measure_neighbour
from testbed import Testbed
from rows import Row

# A procedure gets a prepared testbed. Its values are keyed by a suffix for the row's name.
Values = dict[str, float]
Procedure = Callable[[Lab, Testbed, Row, float], Values]


def wait_for_io(lab: Lab, direction: str = "tx") -> int:
    """Waits until fio is transferring data, and returns the index of the busiest link."""
    def read_counters() -> list[int]:
        return [lab.read_link_bytes(link, direction) for link in range(len(lab.links))]

    before = read_counters()
    wait_until(lambda: sum(read_counters()) - sum(before) > 400_000, "fio to start")
    transferred = [new - old for new, old in zip(read_counters(), before)]
    return transferred.index(max(transferred))


def measure_stall(lab: Lab, testbed: Testbed, row: Row, _: float) -> Values:
    with lab.cut_link(0):
        pass  # loads nftables, which would stall I/O by itself
    testbed.connect()
    with fio.run_in_background([fio.Job(testbed.files, row.fio, 4)]) as job_results:
        link = wait_for_io(lab)
        if testbed.clients[0].routes[link].transport != row.setup.transports[0]:
            raise MeasurementError(f"the busiest path does not use {row.setup.transports[0]}")
        testbed.enter_context(lab.cut_link(link))
    return {"": job_results[0].max_latency_s}


def measure_idle_stall(lab: Lab, testbed: Testbed, row: Row, _: float) -> Values:
    """The link is cut just before the first write, so that no packet is lost in flight."""
    testbed.connect()
    testbed.callback(lab.on_both, RESTORE_LINK_SCRIPT)
    script = format_cut_script(0)
    file = testbed.enter_context(tempfile.NamedTemporaryFile("w"))
    print(f"set -e; on_server {shlex.quote(script)}; {script}", file=file, flush=True)
    job = fio.Job(testbed.files, row.fio, 1, prerun=f"sh {file.name}")
    with fio.run_in_background([job]) as job_results:
        pass
    return {"": job_results[0].max_latency_s}


def measure_recovery(lab: Lab, testbed: Testbed, row: Row, _: float) -> Values:
    testbed.connect()
    with fio.run_in_background([fio.Job(testbed.files, row.fio, 600)], wait=False):
        wait_for_io(lab)
        with lab.cut_link(1):
            wait_until(lambda: testbed.count_connected_paths() < 2, "the path to fail")
            time.sleep(random.uniform(2, 4))  # avoids synchronizing with the reconnect interval
        start, before = time.monotonic(), lab.read_link_bytes(1)
        wait_until(lambda: lab.read_link_bytes(1) - before > 20_000,
                   "the path to carry writes", 300)
        return {"": time.monotonic() - start}


def measure_slow_path(lab: Lab, testbed: Testbed, row: Row, seconds: float) -> Values:
    def measure_iops(connected: Testbed) -> float:
        return fio.run_jobs([fio.Job(connected.files, row.fio, seconds)] * 2)[1].iops

    with Testbed(lab, testbed.contender, replace(row.setup, paths=1)) as single_path:
        single_path.prepare().connect()
        single_path_iops = measure_iops(single_path)
    testbed.connect()
    with lab.shape_link(1, "delay 20ms"):
        return {"": 100 * measure_iops(testbed) / single_path_iops}


def measure_link_utilization(lab: Lab, testbed: Testbed, row: Row, seconds: float) -> Values:
    """Counts what reaches the backing disk in mid-run, since the queues are slow to drain."""
    direction, sectors_field = ("rx", 2) if "rw=randread" in row.fio else ("tx", 6)
    testbed.connect()
    for link, mbit in enumerate(row.links_mbit):
        testbed.enter_context(lab.shape_link(link, f"rate {mbit}mbit", direction))
    with fio.run_in_background([fio.Job(testbed.files, row.fio, 600)], wait=False):
        wait_for_io(lab, direction)
        start, before, end, after = map(float, lab.on_server(f"""
            for pause in 1 {2 * seconds}; do
                sleep $pause
                read -ra stat </sys/block/{testbed.clients[0].session.disks[0]}/stat
                echo $EPOCHREALTIME ${{stat[{sectors_field}]}}
            done""").split())
    return {"": 100 * (after - before) * 512 * 8 / 1e6 / (end - start) / sum(row.links_mbit)}


def measure_packet_loss(lab: Lab, testbed: Testbed, row: Row, seconds: float) -> Values:
    """Counts TCP connects, so that the count does not depend on a contender's own statistics."""
    testbed.enter_context(lab.disable_gso(0))
    before_connect = count_tcp_connects()
    testbed.connect()
    before_loss = count_tcp_connects()
    with (lab.shape_link(0, "loss 1%", "tx"), lab.shape_link(0, "loss 1%", "rx"),
          fio.run_in_background([testbed.make_job(row.fio, seconds)]) as job_results):
        pass
    reconnects = (count_tcp_connects() - before_loss) / (before_loss - before_connect)
    return {"": math.ceil(reconnects), "rate": job_results[0].iops}


# In KiB. Free pages on the per-CPU lists are missing from MemFree.
NON_KERNEL_MEMORY_SCRIPT = """
    sync; echo 3 >/proc/sys/vm/drop_caches; echo 1 >/proc/sys/vm/stat_refresh
    awk '/^(MemFree|Buffers|Cached|AnonPages):/ { sum += $2 } $1 == "count:" { sum += 4 * $2 }
        END { print sum }' /proc/meminfo /proc/zoneinfo"""


def measure_memory(lab: Lab, testbed: Testbed, row: Row, seconds: float) -> Values:
    def read_available_kib() -> dict[str, int]:
        time.sleep(1)  # some memory is freed only after an RCU grace period
        return {"client": int(run_command(["sh", "-c", NON_KERNEL_MEMORY_SCRIPT])),
                "server": int(lab.on_server(NON_KERNEL_MEMORY_SCRIPT))}

    with Testbed(lab, testbed.contender, replace(row.setup, paths=1)) as warm_up:
        warm_up.prepare().connect()  # loads the modules, whose memory must not be counted
    before = read_available_kib()
    testbed.connect()
    fio.run_jobs([fio.Job(testbed.files, row.fio, 2 * seconds)])
    return {side: (before[side] - kib) / 1024 for side, kib in read_available_kib().items()}


def measure_connect(_lab: Lab, testbed: Testbed, _row: Row, _seconds: float) -> Values:
    return {"": testbed.connect()}


def measure_trsctl(_lab: Lab, testbed: Testbed, _row: Row, _seconds: float) -> Values:
    testbed.connect()
    values: Values = {}
    for command in ("status", "metrics"):
        script = f"busybox time -f '%e %M' trsctl {command} 2>&1 >/dev/null || [ $? = 3 ]"
        seconds, peak = run_command(["sh", "-c", script]).split()[-2:]
        # Debian 12's busybox reads ru_maxrss as pages, so it prints four times the KiB.
        values |= {f"{command} s": float(seconds), f"{command} MiB": int(peak) / 4 / 1024}
    return values


@dataclass(frozen=True)
class Method:
    unit: str
    higher_is_better: bool
    # Exactly one is set. from_job works on any two hosts; a procedure needs the lab.
    from_job: Callable[[fio.JobResult], float] | None = None
    procedure: Procedure | None = None
    # The procedure's values that have another unit and target, by their suffix.
    secondary: dict[str, "Method"] = field(default_factory=dict)
    secondary_target: float | None = None  # of such a value


METHODS = {
    "iops": Method("IOPS", True, from_job=lambda job_result: job_result.iops),
    "p99": Method("ms", False, from_job=lambda job_result: job_result.p99_ms),
    "stall": Method("s", False, procedure=measure_stall),
    "idle-stall": Method("s", False, procedure=measure_idle_stall),
    "heal": Method("s", False, procedure=measure_recovery),
    "slow-path": Method("%", True, procedure=measure_slow_path),
    "limited": Method("%", True, procedure=measure_link_utilization),
    "loss": Method("reconnects", False, procedure=measure_packet_loss,
                   secondary={"rate": Method("IOPS", True)}),
    "neighbour": Method("%", True, procedure=measure_neighbour,
                        secondary={"rate alone": Method("IOPS", True),
                                   "limit error": Method("%", False, secondary_target=10)}),
    "memory": Method("MiB", False, procedure=measure_memory),
    "connect": Method("s", False, procedure=measure_connect),
    "mirror-pause": Method("s", False, procedure=mirror.measure_pause),
    "mirror-copied": Method("%", False, procedure=mirror.measure_copied_share),
    "mirror-resync": Method("%", True, procedure=mirror.measure_resync_rate,
                            secondary={"copy rate": Method("MiB/s", True)}),
    "trsctl": Method("", False, procedure=measure_trsctl),
}
