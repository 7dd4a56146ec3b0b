# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns results into a Markdown table, a tab-separated summary and an SVG chart."""

import math
from dataclasses import astuple, dataclass, fields
from html import escape
from pathlib import Path
from statistics import median

from results import Result, format_value
from rows import PEERS, SETS, get_protocol

DISPLAY_NAMES = {"trs": "trs", "trs-rnbd": "trs to RNBD", "rnbd-trs": "RNBD to trs",
                 "nvme": "NVMe-oF", "rnbd": "RNBD", "nvme-tcp": "NVMe/TCP", "nbd": "NBD",
                 "baseline": "Baseline"}
# The set that each chart of a summary file shows, by the suffix of the chart's name.
CHART_SETS = {"": "targets", "-tcp": "tcp"}


@dataclass(frozen=True)
class SummaryLine:
    """A line of results.summary.tsv or docs/performance.tsv."""

    row: str
    unit: str
    contender: str
    rounds: str
    median: str
    min: str
    max: str
    ratio: str
    target: str
    packets_per_io: str


@dataclass
class Summary:
    """One row's rounds, by protocol. Of a protocol's candidates it holds only the best."""

    first: Result
    rounds: dict[str, list[Result]]

    def list_subjects(self) -> list[str]:
        return [name for name in DISPLAY_NAMES if name in self.rounds and name not in PEERS]

    def get_median(self, contender: str) -> float:
        return median(result.value for result in self.rounds[contender])

    def get_ratio(self, subject: str) -> float | None:
        """Returns the median per-round ratio to the better peer. Above 1 favors the subject."""
        values = {result.round: result.value for result in self.rounds[subject]}
        ratios = [[values[reference.round] / reference.value if self.first.higher_is_better
                   else reference.value / values[reference.round]
                   for reference in self.rounds.get(peer, [])
                   if min(values.get(reference.round, 0), reference.value) > 0] for peer in PEERS]
        return min((median(each) for each in ratios if each), default=None)

    def meets_target(self, subject: str) -> bool | None:
        if (limit := self.first.target_value) is not None:
            # A limit of zero counts events, which a median would hide.
            value = (self.get_median(subject) if limit else
                     max(result.value for result in self.rounds[subject]))
            return value >= limit if self.first.higher_is_better else value <= limit
        ratio, target = self.get_ratio(subject), self.first.target_ratio
        return None if ratio is None or target is None else ratio >= target

    def format_values(self, contender: str) -> str:
        values = [result.value for result in self.rounds.get(contender, [])]
        if len(values) < 2:
            return "".join(map(format_value, values))
        return (f"{format_value(median(values))} "
                f"({format_value(min(values))}-{format_value(max(values))})")

    def format_cell(self, protocol: str) -> str:
        candidate = "".join(result.contender.partition(":")[2]
                            for result in self.rounds.get(protocol, [])[:1])
        return f"{self.format_values(protocol)} {candidate}".strip()

    def format_target(self) -> str:
        first = self.first
        if first.target_value is not None:
            return f"{'≥' if first.higher_is_better else '≤'} {first.target_value:g}"
        return f"{first.target_ratio:.1f}x" if first.target_ratio else ""

    def format_verdict(self) -> str:
        target = self.format_target()
        missed = any(self.meets_target(subject) is False for subject in self.list_subjects())
        return f"{target} **missed**" if missed else target

    def format_packets(self, contenders: list[str]) -> str:
        counts = [[result.packets_per_io for result in self.rounds.get(contender, [])
                   if result.packets_per_io] for contender in contenders]
        return " / ".join(f"{median(each):.1f}" if each else "-" for each in counts) if any(
            counts) else ""


def format_ratio(ratio: float) -> str:
    """Rounds down, so that a ratio below its target never reads as the target."""
    return f"{math.floor(round(ratio * 100, 6)) / 100:.2f}"


def rank_candidate(rounds: list[Result]) -> tuple[int, float]:
    """The candidate that won the trial rounds has more rounds than the others."""
    value = median(result.value for result in rounds)
    return len(rounds), value if rounds[0].higher_is_better else -value


def summarize_results(results: list[Result]) -> list[Summary]:
    rows: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        rows.setdefault(result.row, {}).setdefault(result.contender, []).append(result)
    ranked_rows = [sorted(row.values(), key=rank_candidate) for row in rows.values()]
    return [Summary(row[0][0], {get_protocol(rounds[0].contender): rounds for rounds in row})
            for row in ranked_rows]


def format_table(rows: list[Summary]) -> str:
    contenders = [name for name in DISPLAY_NAMES if any(name in row.rounds for row in rows)]
    lines = [["Row", "Unit", *(DISPLAY_NAMES[name] for name in contenders), "Ratio", "Target",
              "Packets per I/O"]]
    for row in rows:
        ratios = filter(None, map(row.get_ratio, row.list_subjects()))
        lines.append([row.first.row, row.first.unit, *map(row.format_cell, contenders),
                      " / ".join(f"{format_ratio(ratio)}x" for ratio in ratios),
                      row.format_verdict(), row.format_packets(contenders)])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def list_summary_lines(rows: list[Summary]) -> list[SummaryLine]:
    """Returns one line for each row and protocol."""
    lines = []
    for row in rows:
        for contender in (name for name in DISPLAY_NAMES if name in row.rounds):
            values = [result.value for result in row.rounds[contender]]
            is_subject = contender not in PEERS
            ratio = row.get_ratio(contender) if is_subject else None
            lines.append(SummaryLine(
                row.first.row, row.first.unit, row.rounds[contender][0].contender, str(len(values)),
                format_value(median(values)), format_value(min(values)), format_value(max(values)),
                format_ratio(ratio) if ratio else "", row.format_target() if is_subject else "",
                row.format_packets([contender])))
    return lines


def format_summary(lines: list[SummaryLine]) -> str:
    header = tuple(field.name for field in fields(SummaryLine))
    return "".join("\t".join(cells) + "\n" for cells in (header, *map(astuple, lines)))


def load_summary(path: Path) -> list[SummaryLine]:
    text = path.read_text()
    lines = [line.split("\t") for line in text.splitlines()[1:]]
    column_count = len(fields(SummaryLine))
    if not text.startswith(format_summary([])) or any(len(line) != column_count for line in lines):
        raise ValueError(f"{path} does not have the columns of results.summary.tsv")
    return [SummaryLine(*line) for line in lines]


def update_summary(path: Path, new_lines: list[SummaryLine]) -> list[Path]:
    """Replaces the measured rows in path, and redraws their charts. Returns the written files."""
    rows: dict[str, list[SummaryLine]] = {}
    for line in load_summary(path):
        rows.setdefault(line.row, []).append(line)
    measured = dict.fromkeys(line.row for line in new_lines)
    rows |= {name: [line for line in new_lines if line.row == name] for name in measured}
    files = {path: format_summary([line for lines in rows.values() for line in lines])}
    for suffix, set_name in CHART_SETS.items():
        if any(row.name in measured for row in SETS[set_name]):
            files[path.with_name(f"{path.stem}{suffix}.svg")] = format_chart(
                [line for row in SETS[set_name] for line in rows.get(row.name, [])])
    for file, text in files.items():
        file.write_text(text)
    return list(files)


def format_chart(lines: list[SummaryLine]) -> str:
    """A bar for each row whose target is a ratio."""
    bars = [(line, float(line.target[:-1]), float(line.ratio)) for line in lines
            if line.ratio and line.target.endswith("x")]
    protocols = {get_protocol(line.contender) for line in lines}
    peers = ", ".join(DISPLAY_NAMES[peer] for peer in PEERS if peer in protocols)
    left, top, pitch, span = 270, 58, 20, 440
    max_ratio = math.ceil(max([3.0, *(ratio for _, _, ratio in bars)]))
    bottom = top + pitch * len(bars)

    def scale_x(ratio: float) -> str:
        return f"{left + span * ratio / max_ratio:.1f}"

    def format_text(x: object, y: int, content: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>',
             format_text(10, 20, f"Median ratio to the best of {peers}. "
                         "A black mark is the target; orange misses it.")]
    for tick in range(0, max_ratio + 1, math.ceil(max_ratio / 10)):
        parts += (f'<path d="M{scale_x(tick)} {top - 6}V{bottom}" '
                  f'stroke="{"#555" if tick == 1 else "#ddd"}"/>',
                  format_text(scale_x(tick), top - 12, f"{tick}x", "middle"))
    for n, (line, target, ratio) in enumerate(bars):
        y = top + pitch * n
        label = line.row + ("" if line.contender == "trs" else f", {DISPLAY_NAMES[line.contender]}")
        parts += (format_text(left - 8, y + 12, label, "end"),
                  f'<path d="M{left} {y + 8}H{scale_x(ratio)}" stroke-width="14" '
                  f'stroke="{"#3b7dbf" if ratio >= target else "#e08a2e"}"/>',
                  f'<path d="M{scale_x(target)} {y}v16" stroke="black" '
                  'stroke-width="2"/>',
                  format_text(left + span + 50, y + 12, f"{ratio:.2f}x", "end"))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + span + 60}" '
                      f'height="{bottom + 10}" font-family="sans-serif" font-size="12">',
                      *parts, "</svg>\n"])
