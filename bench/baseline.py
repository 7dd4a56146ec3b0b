# SPDX-License-Identifier: GPL-2.0-or-later
"""The contender "baseline": the trs modules of another commit."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosts import Lab

UNLOAD_SCRIPT = """
    for module in trs_client trs_server trs_tcp trs_rdma trs_transport; do
        [ ! -d /sys/module/$module ] || rmmod $module
    done"""


def build_modules(checkout: Path, commit: str, kernel: str) -> Path:
    """Runs on the host. Returns the directory of the modules, relative to the checkout."""
    tree = checkout / "build/bench/baseline"
    subprocess.run(["rm", "-rf", tree], check=True)
    tree.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", checkout, "archive", commit])
    subprocess.run(["tar", "-xC", tree], input=archive, check=True)
    modules = subprocess.check_output([tree / "lab/build-modules", kernel], text=True)
    directory = Path(modules.splitlines()[0]).parent
    # All checkouts share one build directory, which may hold these modules from a newer commit.
    for module in ("trs_rdma", "trs_tcp"):
        if module not in (tree / "Kbuild").read_text():
            (directory / f"{module}.ko").unlink(missing_ok=True)
    return directory.relative_to(checkout)


@contextmanager
def load_modules(lab: Lab) -> Iterator[None]:
    """Replaces the checkout's modules in both guests. modprobe loads their dependencies first."""
    lab.on_both(f"""
        modprobe -a trs_client trs_server trs_rdma trs_tcp
        {UNLOAD_SCRIPT}
        for module in trs_transport trs_rdma trs_tcp trs_server trs_client; do
            file=/trs/{lab.baseline_directory}/$module.ko
            [ ! -e $file ] || insmod $file
        done""")
    try:
        yield
    finally:
        lab.on_both(UNLOAD_SCRIPT)
