# SPDX-License-Identifier: GPL-2.0-or-later
"""Scratch disks on the server, and the exporters. Each cleans up on exit."""

import shlex
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from hosts import Hosts, Route
from rows import Setup

NULLB = "/sys/kernel/config/nullb"
NVMET = "/sys/kernel/config/nvmet"
NVME_PORT = 14420
RNBD_PORT = 11234
RNBD_LINKS = "/run/trs-bench"
IMAGE_MOUNTS = "/run/trs-bench-images"
IMAGE_COMMANDS = {
    "written": "dd if=/dev/zero of={path} bs=4M count=16 oflag=direct status=none",
    "sparse": "truncate -s 768M {path}",
}
MKFS = {
    "ext4": "mkfs.ext4 -qF -E nodiscard,assume_storage_prezeroed=1",
    "xfs": "mkfs.xfs -qfK",
}
NVME_POLL_PERIOD = "/sys/module/nvmet_tcp/parameters/idle_poll_period_usecs"
NBD_FIRST_PORT = 10820
NBD_SERVERS = ("qemu-nbd", "nbdkit", "nbd-server", "splice")


@dataclass(frozen=True)
class Session:
    """One client's session. Its disks have the same names in /dev and as exports."""

    name: str
    setup: Setup
    routes: list[Route]

    @property
    def disk_count(self) -> int:
        return self.setup.disks

    @property
    def uses_tcp(self) -> bool:
        return "tcp" in self.setup.transports

    @property
    def disks(self) -> list[str]:
        return [f"{self.name}x{n}" for n in range(self.disk_count)]

    @property
    def disk_brace_pattern(self) -> str:
        """1,000 disk names would exceed the size limit of an on_server command."""
        return f"{self.name}x{{0..{self.disk_count - 1}}}"

    @property
    def backing_path(self) -> str:
        """The path of the device or file that is exported, for a script that has set $disk."""
        return f"{IMAGE_MOUNTS}/$disk/image" if self.setup.image else "/dev/$disk"

    @property
    def nqn(self) -> str:
        return f"nqn.2014-08.org.nvmexpress:uuid:{self.host_id}"

    @property
    def host_id(self) -> uuid.UUID:
        return uuid.uuid5(uuid.NAMESPACE_OID, self.name)


@contextmanager
def run_with_teardown(hosts: Hosts, setup: str, teardown: str) -> Iterator[str]:
    try:
        yield hosts.on_server(setup)
    finally:
        hosts.on_server(f"set +e\n{teardown}\n:")


def create_scratch_disks(hosts: Hosts, session: Session,
                         attributes: str) -> AbstractContextManager[str]:
    disks = session.disk_brace_pattern
    return run_with_teardown(hosts, f"""
        [ -d {NULLB} ] || modprobe null_blk nr_devices=0
        cd {NULLB}
        mkdir {disks}
        for disk in {disks}; do
            for pair in size=1024 hw_queue_depth=128 no_sched=1 {attributes} power=1; do
                echo ${{pair#*=}} >$disk/${{pair%=*}}
            done
        done""", f"cd {NULLB} && rmdir {disks}")


def create_images(hosts: Hosts, session: Session) -> AbstractContextManager[str]:
    """Each scratch disk gets a file system with one file."""
    disks = session.disk_brace_pattern
    return run_with_teardown(hosts, f"""
        for disk in {disks}; do
            {MKFS["ext4"]} /dev/$disk
            mount --mkdir /dev/$disk {IMAGE_MOUNTS}/$disk
            {IMAGE_COMMANDS[session.setup.image].format(path=session.backing_path)}
        done
        sync""", f"""
        cd {IMAGE_MOUNTS} || exit 0
        umount {disks}
        rmdir {disks} {IMAGE_MOUNTS}""")


# An exporter yields the ports that it listens on, as lines of TRANSPORT=PORT.
Exporter = Callable[[Hosts, Session], AbstractContextManager[str]]


def export_trs(hosts: Hosts, session: Session, options: str = "") -> AbstractContextManager[str]:
    ctl = "/sys/class/trs-server/ctl"
    disks = session.disk_brace_pattern
    sources = [route.src for route in session.routes]
    # An export accepts at most 32 rules; more source addresses need a subnet rule.
    allow = " ".join(f"allow=ip:{src}" for src in
                     (sources if len(sources) <= 32 else [f"{sources[0]}/24"]))
    if session.setup.variant == "tls":
        allow = f"allow=key:{session.name} tls=1"
    ports = "echo rdma=$(<port)"
    if session.uses_tcp:
        options += " tcp=1"
        ports += "; echo tcp=$(<tcp_port)"
    return run_with_teardown(hosts, f"""
        [ -d {ctl} ] || modprobe trs_server
        for disk in {disks}; do
            echo name=$disk device={session.backing_path} {allow} {options} >{ctl}/add_export
        done
        cd /sys/module/trs_server/parameters
        {ports}""", f"""
        read -r state_dir </sys/module/trs_server/parameters/state_dir
        for disk in {disks}; do
            read -r uuid <{ctl}/exports/$disk/uuid || continue
            echo $disk >{ctl}/remove_export && records+=("$state_dir/$uuid"*)
        done
        rm -f "${{records[@]}}" """)


def export_trs_to_rnbd(hosts: Hosts, session: Session) -> AbstractContextManager[str]:
    return export_trs(hosts, session, "rnbd=1")


def export_rnbd(hosts: Hosts, session: Session) -> AbstractContextManager[str]:
    """Uses always_invalidate=N, and 64 chunks of 1 MiB so that large I/O is split less."""
    disks = session.disk_brace_pattern
    return run_with_teardown(hosts, f"""
        if [ ! -d {RNBD_LINKS} ]; then
            modprobe --first-time rtrs-server always_invalidate=N \
                max_chunk_size=1048576 sess_queue_depth=64
            modprobe rnbd-server port_nr={RNBD_PORT} dev_search_path={RNBD_LINKS}
            mkdir {RNBD_LINKS}
        fi
        cd /dev
        cp -a {disks} {RNBD_LINKS}
        echo rdma={RNBD_PORT}""", f"""
        cd {RNBD_LINKS} && rm -f {disks} && cd / && rmdir {RNBD_LINKS} &&
            modprobe -r rnbd-server rtrs-server""")


def format_nvme_port(session: Session, transport: str, address: str) -> str:
    """Returns a script that configures the port in the current directory."""
    attributes: dict[str, object] = {
        "addr_trtype": transport, "addr_adrfam": "ipv6" if ":" in address else "ipv4",
        "addr_traddr": address, "addr_trsvcid": NVME_PORT}
    if session.setup.variant == "tls":
        attributes["addr_tsas"] = "tls1.3"
    if session.setup.variant != "defaults":
        # The maximum on RDMA. TCP has none, and with 1 MiB no row's write waits for an R2T.
        attributes["param_inline_data_size"] = 16384 if transport == "rdma" else 1 << 20
    return "; ".join(f"echo {value} >{name}" for name, value in attributes.items())


def export_nvme(hosts: Hosts, session: Session) -> AbstractContextManager[str]:
    subsystem = f"{NVMET}/subsystems/{session.nqn}"
    listeners = dict.fromkeys((route.transport, route.dst) for route in session.routes)
    ports = "".join(f"""
        [ -d /sys/module/nvmet_{transport} ] || modprobe nvmet-{transport}
        port={NVMET}/ports/{NVME_PORT + n}
        if mkdir $port 2>/dev/null; then
            cd $port
            {format_nvme_port(session, transport, address)}
        fi
        ln -s {subsystem} $port/subsystems/
        echo {transport}={NVME_PORT}""" for n, (transport, address) in enumerate(listeners))
    return run_with_teardown(hosts, f"""
        [ -d {NVMET} ] || modprobe nvmet
        mkdir {NVMET}/hosts/{session.nqn} {subsystem}
        ln -s {NVMET}/hosts/{session.nqn} {subsystem}/allowed_hosts/
        cd {subsystem}/namespaces
        mkdir {{1..{session.disk_count}}}
        for disk in {session.disk_brace_pattern}; do
            echo -n {session.backing_path} >$((++n))/device_path
            echo 1 >$n/enable
        done
        {ports}""", f"""
        cd {NVMET} || exit 0
        for link in ports/*/subsystems/{session.nqn}; do
            rm $link
            others=(${{link%/*}}/*)
            [ -e $others ] || rmdir ${{link%/subsystems/*}}
        done
        rm {subsystem}/allowed_hosts/*
        rmdir {subsystem}/namespaces/* {subsystem} hosts/{session.nqn}""")


def format_nbd_command(server: str, session: Session, port: int) -> str:
    """Returns a script that starts a daemon, which writes its process ID to the file "pid"."""
    name, address = session.disks[0], session.routes[0].dst
    if server == "nbdkit":
        return (f"nbdkit --pidfile $PWD/pid --ipaddr {address} --port {port} "
                f"file /dev/{name} fadvise=random")
    if server == "qemu-nbd":
        return (f"qemu-nbd --fork --pid-file=$PWD/pid --bind={address} --port={port} --persistent "
                f"--shared=0 -f raw --cache=none --aio=native --export-name={name} /dev/{name}")
    lines = ["[generic]", f"listenaddr={address}", f"port={port}", f"[{name}]",
             f"exportname=/dev/{name}", *(["splice=true"] if server == "splice" else [])]
    return f"printf '%s\\n' {shlex.join(lines)} >config; nbd-server -C $PWD/config -p $PWD/pid"


def export_nbd(server: str, hosts: Hosts, session: Session) -> AbstractContextManager[str]:
    directory = f"/run/{session.name}"
    port = NBD_FIRST_PORT + NBD_SERVERS.index(server)
    return run_with_teardown(hosts, f"""
        mkdir {directory}
        cd {directory}
        {{ {format_nbd_command(server, session, port)}; }} &>log </dev/null &&
            timeout 30 sh -c 'until [ -s pid ]; do sleep 0.05; done' || {{ cat log >&2; exit 1; }}
        echo tcp={port}""", f"""
        pid=$(<{directory}/pid) && kill $pid && timeout 10 tail -s 0.05 --pid=$pid -f /dev/null
        rm -r {directory}""")
