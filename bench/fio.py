# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs fio. It is slow to start under emulation, so one process runs many jobs in turn."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hosts import MeasurementError

GLOBAL_OPTIONS = ("ioengine=libaio direct=1 thread norandommap randrepeat=0 time_based=1 "
                  "disk_util=0 group_reporting lat_percentiles=1 percentile_list=99 "
                  "allow_file_create=0")


@dataclass(frozen=True)
class Job:
    files: list[str]
    options: str
    seconds: float
    prerun: str = ""  # a command to run just before the I/O
    postrun: str = ""
    packet_counters: tuple[str, ...] = ()  # files


@dataclass(frozen=True)
class JobResult:
    iops: float
    p99_ms: float
    max_latency_s: float
    packets_per_io: float | None


def format_job_file(jobs: list[Job]) -> str:
    lines = ["[global]", *GLOBAL_OPTIONS.split()]
    for n, job in enumerate(jobs):
        lines += (f"[{n}]", "stonewall", f"runtime={round(job.seconds * 1000)}ms",
                  *(f"filename={file}" for file in job.files), *job.options.split())
        # fio redirects the output of the last command to a file, which count_packets() reads.
        read_counters = f"cat {' '.join(job.packet_counters)}" if job.packet_counters else ""
        for name, command in (("prerun", job.prerun), ("postrun", job.postrun)):
            if command or read_counters:
                lines.append(f"exec_{name}={' && '.join(filter(None, (command, read_counters)))}")
        if not job.files[0].startswith("/dev/"):
            lines.append("allow_file_create=1")
    return "\n".join(lines) + "\n"


def count_packets(directory: Path, job: str) -> int:
    def sum_counters(when: str) -> int:
        file = directory / f"{job}.{when}run.txt"
        return sum(map(int, file.read_text().split())) if file.exists() else 0

    return sum_counters("post") - sum_counters("pre")


def parse_results(directory: Path) -> Iterator[JobResult]:
    text = (directory / "json").read_text()
    for job in json.loads(text[text.index("{"):])["jobs"]:
        directions = [job[name] for name in ("read", "write") if job[name]["total_ios"]]
        if job["error"] or not directions:
            raise MeasurementError(
                f"fio job {job['jobname']} failed or did no I/O: error={job['error']}")
        io_count = sum(stats["total_ios"] for stats in directions)
        yield JobResult(
            sum(stats["iops"] for stats in directions),
            max(stats["lat_ns"]["percentile"]["99.000000"] for stats in directions) / 1e6,
            max(stats["lat_ns"]["max"] for stats in directions) / 1e9,
            count_packets(directory, job["jobname"]) / io_count or None)


@contextmanager
def run_in_background(jobs: list[Job], wait: bool = True) -> Iterator[list[JobResult]]:
    """Runs the jobs during the with block. If wait is true, the list then holds their results."""
    results: list[JobResult] = []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "jobs").write_text(format_job_file(jobs))
        with subprocess.Popen(["fio", "--output-format=json", "--output=json", "jobs"],
                              cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True) as fio:
            try:
                yield results
                if not wait:
                    return
                output = fio.communicate()[0]
            finally:
                fio.terminate()
        if fio.returncode:
            raise MeasurementError(
                f"fio exited with status {fio.returncode}: {output.strip()[-500:]}")
        results += parse_results(directory)


def run_jobs(jobs: list[Job]) -> list[JobResult]:
    """Prepends a short job, so that QEMU translates fio's code before the measured jobs run."""
    with run_in_background([replace(jobs[0], seconds=0.2), *jobs]) as results:
        pass
    return results[1:]
