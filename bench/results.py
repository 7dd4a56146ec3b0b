# SPDX-License-Identifier: GPL-2.0-or-later
"""The results file: tab-separated, with one line for each measurement."""

import csv
from dataclasses import astuple, dataclass, fields
from pathlib import Path


@dataclass(frozen=True)
class Result:
    row: str
    unit: str
    higher_is_better: bool
    target_ratio: float | None
    target_value: float | None
    contender: str
    round: int
    value: float
    packets_per_io: float | None


def format_value(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def append_result(path: Path, result: Result) -> None:
    with path.open("a", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        if not file.tell():
            writer.writerow(field.name for field in fields(Result))
        writer.writerow(f"{cell:.6g}" if isinstance(cell, float) else cell
                        for cell in astuple(result))


def load_results(path: Path) -> list[Result]:
    def parse_optional(text: str) -> float | None:
        return float(text) if text else None

    with path.open(newline="") as file:
        return [Result(row, unit, higher_is_better == "True", parse_optional(target_ratio),
                       parse_optional(target_value), contender, int(round_number), float(value),
                       parse_optional(packets))
                for (row, unit, higher_is_better, target_ratio, target_value, contender,
                     round_number, value, packets)
                in list(csv.reader(file, delimiter="\t"))[1:]]
