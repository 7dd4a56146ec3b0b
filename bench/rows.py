# SPDX-License-Identifier: GPL-2.0-or-later
"""The table of what the benchmark measures. Targets are the project's own goals."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Machine:
    """Options of lab/run. Rows that agree on them share a boot."""

    kernel: str = "6.12"
    cpus: int = 1
    mtu: int = 9000
    links: int = 2
    servers: int = 1


@dataclass(frozen=True)
class Setup:
    """What is exported and how it is mapped."""

    paths: int = 1
    policy: str = ""  # rr, mi or ml; empty for the default
    sessions: int = 1  # each with its own host ID
    disks: int = 1  # in each session
    backing: str = ""  # null_blk attributes
    filesystem: str = ""
    image: str = ""  # "written" or "sparse": exports a file on ext4, instead of the disk itself
    mirrored: bool = False  # md RAID1 over two servers
    polled: bool = False
    short_timeouts: bool = False  # peers use their shortest timeouts
    transports: tuple[str, ...] = ("rdma",)  # of each path; repeats for further paths
    variant: str = "plain"  # of TCP paths; a key of TCP_CONTENDERS


@dataclass(frozen=True)
class Tenant:
    """A throttled disk in the same session as the row's."""

    fio: str
    limit_name: str
    limit: int


@dataclass(frozen=True)
class Row:
    name: str
    fio: str
    target_ratio: float | None = 1.0  # minimum ratio to the better peer
    target_value: float | None = None  # absolute bound, in the method's unit
    method: str = "iops"  # a key of methods.METHODS
    links_mbit: tuple[int, ...] = ()
    setup: Setup = Setup()
    machine: Machine = Machine()
    contenders: tuple[str, ...] = ("trs", "nvme", "rnbd")
    rounds: int = 7
    max_peer_rounds: int | None = None
    seconds: float = 1  # runtime of each fio job
    tenant: Tenant | None = None


PEERS = ("nvme", "rnbd", "nvme-tcp", "nbd", "baseline")
DIRECTIONS = ("read", "write")
MEMORY_BACKED = "memory_backed=1"


def get_protocol(contender: str) -> str:
    """A peer with several candidate settings has a contender PROTOCOL:CANDIDATE for each."""
    return contender.partition(":")[0]


def make_row(size: str, direction: str, depth: int, ratio: float = 1.0) -> Row:
    return Row(f"{size}-{direction}-q{depth}", f"rw=rand{direction} bs={size} iodepth={depth}",
               ratio)


def make_variants(suffix: str, setup: Setup = Setup(), machine: Machine = Machine(), fio: str = "",
                  ratio: float = 1.0) -> list[Row]:
    """4 KiB reads and writes at depth 32, with another setup or machine."""
    return [Row(f"4k-{direction}-q32-{suffix}", f"rw=rand{direction} bs=4k iodepth=32 {fio}", ratio,
                setup=setup, machine=machine) for direction in DIRECTIONS]


WRITES = "rw=randwrite bs=4k iodepth=32"

SIZES = [make_row(size, direction, depth, 2.0 if (size, depth) == ("4k", 32) else 0.9)
         for size in ("512", "4k", "16k", "128k", "1m") for depth in (1, 8, 32)
         for direction in DIRECTIONS]

HEADLINE = [make_row("4k", direction, 32, 3.0) for direction in DIRECTIONS]

SPEED = [
    *HEADLINE,
    make_row("4k", "read", 1, 1.2),
    make_row("4k", "write", 1, 1.1),
    *(make_row(size, direction, depth, ratio) for size, depth, ratio in
      (("4k", 8, 2.0), ("16k", 16, 1.5), ("128k", 8, 1.1), ("1m", 4, 1.0))
      for direction in DIRECTIONS),
    *(Row(f"p99-{direction}-{load}iops",
          f"rw=rand{direction} bs=4k iodepth=32 rate_iops={load} rate_process=poisson",
          method="p99")
      for load in (300, 1000) for direction in DIRECTIONS),
]

PATHS = [row for paths, ratio in ((2, 2.5), (8, 2.5), (128, 2.0)) for policy in ("rr", "mi", "ml")
         for row in make_variants(f"{paths}paths-{policy}", Setup(paths, policy), ratio=ratio)]

FAULTS = [
    Row("stall-under-load", WRITES, None, 0.5, "stall", setup=Setup(2, short_timeouts=True)),
    Row("stall-from-idle", "rw=randwrite bs=4k iodepth=1", None, 0.5, "idle-stall",
        setup=Setup(2, "rr", short_timeouts=True)),
    Row("heal", f"{WRITES} rate_iops=200", None, 2, "heal",
        setup=Setup(2, "rr", short_timeouts=True)),
    Row("slow-path", WRITES, None, 90, "slow-path", setup=Setup(2)),
    *(Row(f"limited-{name}", "rw=randwrite bs=32k iodepth=32", None, 90, "limited", rates,
          Setup(4), Machine(links=4))
      for name, rates in (("equal", (16, 16, 16, 16)), ("unequal", (4, 8, 16, 32)))),
]

COSTS = [
    *(Row(f"memory-{paths}", "rw=randrw bssplit=4k/90:128k/10 iodepth=32", None, max_mib, "memory",
          setup=Setup(paths, "rr")) for paths, max_mib in ((1, 8), (128, 128))),
    Row("connect-128", "", 2.0, method="connect", setup=Setup(128)),
]

WIDE = [
    *(Row(f"{size}-70read-q{depth}", f"rw=randrw rwmixread=70 bs={size} iodepth={depth}")
      for size, depth in (("4k", 32), ("8k", 4), ("64k", 8))),
    Row("any-size-mixed-q16", "rw=randrw bsrange=512-256k iodepth=16"),
    *(make_row(size, direction, depth) for size, depth in
      (("512", 32), ("1536", 8), ("7k", 8), ("20k", 8), ("68k", 4)) for direction in DIRECTIONS),
    *make_variants("uring", fio="ioengine=io_uring"),
    *(Row(f"fsync-{jobs}jobs", f"rw=randwrite bs=4k ioengine=psync fsync=1 numjobs={jobs}",
          setup=Setup(backing=f"{MEMORY_BACKED} cache_size=16")) for jobs in (1, 8)),
    *(Row(f"{filesystem}-{name}", f"direct=0 ioengine=psync size=32m {fio}",
          setup=Setup(backing=MEMORY_BACKED, filesystem=filesystem))
      for filesystem in ("ext4", "xfs") for name, fio in (
          ("write", "rw=write bs=64k time_based=0 end_fsync=1"),
          ("read", "rw=read bs=64k time_based=0"),
          ("random-write", "rw=randwrite bs=4k fsync=32"))),
    *make_variants("late-backing", Setup(backing="irqmode=2 completion_nsec=500000")),
    *make_variants("100disks", Setup(disks=100)),
    *make_variants("4clients", Setup(sessions=4)),
    *make_variants("2cpus", machine=Machine(cpus=2), fio="numjobs=4 iodepth=8"),
    *make_variants("polled", Setup(polled=True), Machine(cpus=2), "ioengine=io_uring hipri=1"),
    *(replace(row, name=f"{row.name}-{suffix}", machine=machine)
      for suffix, machine in (("mtu1500", Machine(mtu=1500)), ("6.1", Machine(kernel="6.1")))
      for size, depth in (("4k", 1), ("4k", 32), ("128k", 8))
      for row in (make_row(size, direction, depth) for direction in DIRECTIONS)),
]

MIXED = [replace(row, name=f"mixed-{row.name}", contenders=("trs-rnbd", "rnbd-trs", "rnbd"))
         for size, depth in (("4k", 1), ("4k", 32), ("128k", 8), ("1m", 4))
         for row in (make_row(size, direction, depth) for direction in DIRECTIONS)]

TOOL = [Row(f"trsctl-{name}", "", None, method="trsctl", setup=setup, contenders=("trs",))
        for name, setup in (("1path", Setup()), ("32paths", Setup(32)), ("128paths", Setup(128)),
                            ("250disks", Setup(disks=250)), ("1000disks", Setup(disks=1000)))]

NVME_TCP = ("nvme-tcp:nopoll", "nvme-tcp:poll")
TCP_CONTENDERS = {
    "plain": ("trs", *NVME_TCP, "nbd:qemu-nbd", "nbd:nbdkit", "nbd:nbd-server", "nbd:splice"),
    "digest": ("trs", *NVME_TCP),
    "tls": ("trs", *NVME_TCP),
    "defaults": ("trs", "nvme-tcp:nopoll", "nbd:nbd-server"),
}


def make_tcp_rows(variant: str) -> list[Row]:
    """Jobs are short, so that the host's speed changes little among a round's many contenders."""
    return [replace(row, name=f"tcp-{variant}-{row.name}{suffix}", machine=machine,
                    setup=Setup(transports=("tcp",), variant=variant),
                    contenders=TCP_CONTENDERS[variant], rounds=5 if variant == "plain" else 4,
                    seconds=0.5 if size == "1m" else 0.3)
            for size, depth, ratio, suffix, machine in (
                ("4k", 32, 2.0, "", Machine()), ("4k", 32, 2.0, "-mtu1500", Machine(mtu=1500)),
                ("4k", 8, 1.5, "", Machine()), ("4k", 1, 1.1, "", Machine()),
                ("128k", 8, 1.1, "", Machine()), ("1m", 4, 1.1, "", Machine()))
            for row in (make_row(size, direction, depth, ratio) for direction in DIRECTIONS)]


TCP_SPEED = {f"tcp-{variant}": make_tcp_rows(variant) for variant in TCP_CONTENDERS}

TWO_TCP_PATHS = Setup(2, short_timeouts=True, transports=("tcp",), variant="digest")
TCP_MULTIPATH = ("trs", "nvme-tcp:nopoll")

TCP_FAULTS = [
    *(Row(f"tcp-limited-{size}-{direction}", f"rw=rand{direction} bs={size} iodepth=8", None, 90,
          "limited", (100, 100), replace(TWO_TCP_PATHS, short_timeouts=False),
          contenders=TCP_MULTIPATH, rounds=1)
      for size in ("128k", "1m") for direction in DIRECTIONS),
    *(Row(f"tcp-{name}", fio, None, 0.7, method, setup=setup, contenders=TCP_MULTIPATH, rounds=3,
          max_peer_rounds=1)
      for name, fio, method, setup in (
          ("stall-under-load", WRITES, "stall", TWO_TCP_PATHS),
          ("stall-from-idle", "rw=randwrite bs=4k iodepth=1", "idle-stall",
           replace(TWO_TCP_PATHS, policy="rr")),
          ("stall-fallback", WRITES, "stall", replace(TWO_TCP_PATHS, transports=("rdma", "tcp"))))),
    *(Row(f"tcp-loss-q{depth}", f"rw=randrw bs=4k iodepth={depth}", None, 0, "loss",
          setup=Setup(transports=("tcp",)), contenders=(*TCP_MULTIPATH, "nbd:qemu-nbd"), rounds=1,
          seconds=seconds) for depth, seconds in ((32, 4), (1, 6))),
]


def make_file_rows(transport: str, contenders: tuple[str, ...]) -> list[Row]:
    written = Setup(backing=MEMORY_BACKED, image="written", transports=(transport,))
    rows = [make_row(size, direction, depth, ratio) for size, depth, ratio in
            (("4k", 32, 2.0), ("4k", 1, 1.0), ("128k", 8, 1.0), ("1m", 4, 1.0))
            for direction in DIRECTIONS]
    rows.append(Row("fsync", "rw=randwrite bs=4k ioengine=psync fsync=1"))
    rows = [replace(row, setup=written) for row in rows]
    rows.append(Row("4k-write-q32-sparse", WRITES, 2.0, setup=replace(written, image="sparse")))
    return [replace(row, name=f"file-{transport}-{row.name}", contenders=contenders, rounds=4,
                    seconds=0.5 if "bs=1m" in row.fio else 0.3) for row in rows]


FILE = [*make_file_rows("rdma", ("trs", "nvme")), *make_file_rows("tcp", ("trs", *NVME_TCP))]

TENANTS = [
    Row(f"tenant-{transport}-{name}", fio, None, 80, "neighbour",
        setup=Setup(2, disks=2, transports=(transport,), variant="digest"), contenders=("trs",),
        rounds=1, tenant=tenant)
    for transport in ("rdma", "tcp") for name, fio, tenant in (
        ("4k-q32", WRITES, Tenant("rw=randwrite bs=4k iodepth=256", "max_iops", 200)),
        ("4k-q1", "rw=randread bs=4k iodepth=1",
         Tenant("rw=read bs=4k iodepth=256", "max_iops", 200)),
        ("128k-q8", "rw=randwrite bs=128k iodepth=8",
         Tenant("rw=randwrite bs=128k iodepth=128", "max_bandwidth", 2 << 20)))
]


def make_mirror_setup(size_mib: int) -> Setup:
    return Setup(2, backing=f"{MEMORY_BACKED} size={size_mib}", mirrored=True)


MIRROR = [
    Row("mirror-4k-write-q32", WRITES, 2.0, setup=make_mirror_setup(64),
        machine=Machine(servers=2), contenders=("trs", "nvme")),
    *(Row(name, WRITES, None, target_value, name, setup=make_mirror_setup(size_mib),
          machine=Machine(servers=2), contenders=("trs",), rounds=rounds)
      for name, target_value, size_mib, rounds in (
          ("mirror-pause", 3, 16, 3), ("mirror-copied", 5, 64, 2), ("mirror-resync", 50, 64, 2))),
]

# Ordered, so that a pattern that matches a row of two sets selects the higher target.
SETS = {
    "headline": HEADLINE,
    "speed": SPEED,
    "paths": PATHS,
    "faults": FAULTS,
    "costs": COSTS,
    "targets": SPEED + PATHS + FAULTS + COSTS,
    "wide": WIDE,
    "mixed": MIXED,
    "mirror": MIRROR,
    "tool": TOOL,
    "tenants": TENANTS,
    "sizes": SIZES,
    **TCP_SPEED,
    "tcp-faults": TCP_FAULTS,
    "file": FILE,
    "tcp": [row for rows in (*TCP_SPEED.values(), TCP_FAULTS) for row in rows],
}


def select_rows(selectors: list[str]) -> list[Row]:
    """Each selector is a set's name or a shell pattern for rows' names."""
    selected: dict[str, Row] = {}
    for selector in selectors:
        rows = SETS.get(selector) or [row for rows in SETS.values() for row in rows
                                  if fnmatchcase(row.name, selector)]
        if not rows:
            raise ValueError(f"'{selector}' matches no set or row; see --list")
        for row in rows:
            selected.setdefault(row.name, row)
    return list(selected.values())
