# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures a throttled disk and its neighbour, which share a session."""

import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import fio
from clients import attribute_equals
from hosts import Lab, wait_until
from rows import Row
from testbed import Testbed

CYCLES_PER_ROUND = 5
SETTLE_SECONDS = 0.2  # covers the burst that an idle limit allows


@contextmanager
def run_fio(disk: Path, options: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(["fio", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          text=True) as process:
        try:
            assert process.stdin
            process.stdin.write(fio.format_job_file([fio.Job([f"/dev/{disk.name}"], options, 600)]))
            process.stdin.close()
            wait_until(lambda: read_totals(disk)["max_iops"] > 0, "fio to start")
            yield process
        finally:
            process.kill()


def read_totals(disk: Path) -> dict[str, int]:
    """Returns what each limit applies to. Merged requests count as fio submitted them."""
    stat = list(map(int, (disk / "stat").read_text().split()))
    return {"max_iops": stat[0] + stat[1] + stat[4] + stat[5],
            "max_bandwidth": (stat[2] + stat[6]) * 512}


def measure_rates(disks: dict[Path, str], seconds: float) -> list[float]:
    start, before = time.monotonic(), [read_totals(disk)[name] for disk, name in disks.items()]
    time.sleep(seconds)
    after = [read_totals(disk)[name] for disk, name in disks.items()]
    return [(new - old) / (time.monotonic() - start) for old, new in zip(before, after)]


def measure_neighbour(lab: Lab, testbed: Testbed, row: Row, seconds: float) -> dict[str, float]:
    """The tenant runs and stops in turn, since the host's speed changes within seconds."""
    assert row.tenant
    limit_name, limit = row.tenant.limit_name, row.tenant.limit
    testbed.connect()
    tenant, neighbour = testbed.clients[0].list_disks()
    export = (tenant / "trs/mapping_path").read_text().strip()

    def set_limit(value: int) -> None:
        lab.on_server(f"echo {value} >/sys/class/trs-server/ctl/exports/{export}/{limit_name}")
        wait_until(lambda: attribute_equals(tenant / "trs" / limit_name, str(value)), "the limit")

    shares, rates_alone, tenant_rates = [], [], []
    with run_fio(tenant, row.tenant.fio) as tenant_fio, run_fio(neighbour, row.fio):
        for _ in range(CYCLES_PER_ROUND if row.seconds >= 1 else 1):
            tenant_fio.send_signal(signal.SIGSTOP)
            wait_until(lambda: (tenant / "inflight").read_text().split() == ["0", "0"],
                       "the tenant's queue to drain")
            set_limit(limit)
            [rate_alone] = measure_rates({neighbour: "max_iops"}, seconds / 4)
            tenant_fio.send_signal(signal.SIGCONT)
            time.sleep(SETTLE_SECONDS)
            rate, tenant_rate = measure_rates({neighbour: "max_iops", tenant: limit_name},
                                              seconds / 2)
            shares.append(100 * rate / rate_alone)
            rates_alone.append(rate_alone)
            tenant_rates.append(tenant_rate)
            tenant_fio.send_signal(signal.SIGSTOP)
            set_limit(0)
    return {"": median(shares), "rate alone": median(rates_alone),
            "limit error": 100 * abs(sum(tenant_rates) / len(tenant_rates) / limit - 1)}
