# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures each row in rounds that alternate the contenders, and records the results."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import fio
import results
from hosts import MeasurementError, Hosts, Lab
from methods import METHODS
from mirror import MirrorTestbed
from testbed import Testbed
from rows import PEERS, Row, get_protocol

ROWS_PER_FIO_PROCESS = 15  # progress is printed after each fio process
MIN_PROCEDURE_RUNTIME_S = 2  # of a job that follows a fault or a rate change
TRIAL_ROUNDS = 2  # after these, only the best candidate of each protocol continues


@dataclass
class Benchmark:
    hosts: Hosts
    tsv: Path
    failure_count: int = 0
    # The sum of the rounds' values by row name and contender, negated if lower is better.
    scores: dict[tuple[str, str], float] = field(default_factory=dict)

    def run_rows(self, rows: list[Row]) -> None:
        groups: dict[object, list[Row]] = {}
        for row in rows:
            can_share_setup = METHODS[row.method].from_job
            key = (row.setup, row.contenders) if can_share_setup else row
            groups.setdefault(key, []).append(row)
        for group in groups.values():
            with self.catch_failure(group[0].name):
                if METHODS[group[0].method].procedure:
                    self.run_procedure(group[0])
                elif group[0].setup.paths <= 2 and "baseline" not in group[0].contenders:
                    self.run_with_shared_setup(group)
                else:
                    self.run_with_separate_setup(group)

    @contextmanager
    def catch_failure(self, description: str) -> Iterator[None]:
        try:
            yield
        except MeasurementError as failure:
            print(f"FAILED {description}: {failure}", flush=True)
            self.failure_count += 1

    def create_testbed(self, contender: str, row: Row) -> Testbed:
        return (MirrorTestbed if row.setup.mirrored else Testbed)(self.hosts, contender, row.setup)

    def keep_best_candidates(self, row: Row) -> Row:
        best: dict[str, str] = {}
        for contender in sorted(row.contenders, key=lambda name: self.scores[row.name, name]):
            best[get_protocol(contender)] = contender
        return replace(row, contenders=tuple(name for name in row.contenders
                                             if name in best.values()))

    def record_result(self, row: Row, suffix: str, contender: str, number: int, value: float,
                      packets: float | None = None) -> None:
        method = METHODS[row.method]
        if suffix in method.secondary:
            method = method.secondary[suffix]
            row = replace(row, target_ratio=None, target_value=method.secondary_target)
        name = f"{row.name} {suffix}".strip()
        self.scores[name, contender] = (self.scores.get((name, contender), 0) +
                                        (value if method.higher_is_better else -value))
        print(f"round {number}  {name:34} {contender:15}{results.format_value(value):>8} "
              f"{method.unit}", flush=True)
        results.append_result(self.tsv, results.Result(
            name, method.unit, method.higher_is_better, row.target_ratio, row.target_value,
            contender, number, value, packets))

    def run_jobs(self, jobs: list[tuple[int, Row, Testbed]]) -> None:
        job_results = fio.run_jobs([testbed.make_job(row.fio, row.seconds, number == 1)
                                    for number, row, testbed in jobs])
        for (number, row, testbed), job_result in zip(jobs, job_results, strict=True):
            from_job = METHODS[row.method].from_job
            assert from_job
            self.record_result(row, "", testbed.contender, number, from_job(job_result),
                               job_result.packets_per_io)

    def run_with_shared_setup(self, rows: list[Row]) -> None:
        """Keeps all contenders connected, so that a row's jobs run within seconds."""
        with ExitStack() as stack:
            testbeds = {}
            for contender in rows[0].contenders:
                with self.catch_failure(f"{rows[0].name} {contender}"):
                    testbed = stack.enter_context(self.create_testbed(contender, rows[0]))
                    testbed.prepare().connect()
                    testbeds[contender] = testbed
            if not testbeds:
                return
            warm_up(rows, list(testbeds.values()))
            rows = [replace(row, contenders=tuple(testbeds)) for row in rows]
            self.run_rounds(rows, testbeds, range(1, TRIAL_ROUNDS + 1))
            self.run_rounds(list(map(self.keep_best_candidates, rows)), testbeds,
                            range(TRIAL_ROUNDS + 1, max(row.rounds for row in rows) + 1))

    def run_rounds(self, rows: list[Row], testbeds: dict[str, Testbed], numbers: range) -> None:
        """A row's round never spans two fio processes, whose start would separate its jobs."""
        turns = [[(number, row, testbeds[contender]) for contender in order_contenders(row, number)]
                 for number in numbers for row in rows if number <= row.rounds]
        for start in range(0, len(turns), ROWS_PER_FIO_PROCESS):
            self.run_jobs(list(chain(*turns[start:start + ROWS_PER_FIO_PROCESS])))

    def run_with_separate_setup(self, rows: list[Row]) -> None:
        """For many paths, whose heartbeats would slow other contenders, and for two trs builds."""
        for number, contender in schedule_rounds(rows[0]):
            with (self.catch_failure(f"{rows[0].name} {contender}"),
                  self.create_testbed(contender, rows[0]) as testbed):
                testbed.prepare().connect()
                warm_up(rows, [testbed])
                self.run_jobs([(number, row, testbed) for row in rows])

    def run_procedure(self, row: Row) -> None:
        procedure = METHODS[row.method].procedure
        assert procedure and isinstance(self.hosts, Lab)
        for number, contender in schedule_rounds(row):
            with (self.catch_failure(f"{row.name} {contender}"),
                  self.create_testbed(contender, row) as testbed):
                seconds = max(row.seconds, MIN_PROCEDURE_RUNTIME_S)
                values = procedure(self.hosts, testbed.prepare(), row, seconds)
                for suffix, value in values.items():
                    self.record_result(row, suffix, contender, number, value)


def order_contenders(row: Row, number: int) -> list[str]:
    """Returns the contenders of a round. The first one rotates with each round."""
    first = (number - 1) % len(row.contenders)
    return [name for name in row.contenders[first:] + row.contenders[:first]
            if get_protocol(name) not in PEERS or number <= (row.max_peer_rounds or number)]


def schedule_rounds(row: Row) -> list[tuple[int, str]]:
    """Returns (round number, contender) for each measurement."""
    return [(number, contender) for number in range(1, row.rounds + 1)
            for contender in order_contenders(row, number)]


def warm_up(rows: list[Row], testbeds: list[Testbed]) -> None:
    """Makes QEMU translate each driver's code, touches the buffers and writes each file."""
    options = ("rw=write bs=1m size=32m time_based=0" if rows[0].setup.filesystem else
               "rw=randrw bssplit=4k/95:128k/5 iodepth=32")
    jobs = [testbed.make_job(options, 60 if testbed.setup.filesystem else 0.4)
            for testbed in testbeds]
    with fio.run_in_background(jobs):
        pass
