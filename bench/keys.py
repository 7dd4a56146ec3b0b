# SPDX-License-Identifier: GPL-2.0-or-later
"""The pre-shared keys of the variant "tls". Each is random, and exists on both hosts."""

import secrets
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from hosts import Hosts

NVME_KEYRING = "%:.nvme"


@contextmanager
def add_key(hosts: Hosts, key_type: str, description: str, keyring: str) -> Iterator[None]:
    """A key of 32 bytes selects the same cipher suites for NVMe/TCP as trs uses."""
    key_id_file = f"/run/bench-key-{secrets.token_hex(4)}"
    hosts.on_both(f"printf {secrets.token_hex(16)} | "
                  f"keyctl padd {key_type} {shlex.quote(description)} {keyring} >{key_id_file}")
    try:
        yield
    finally:
        hosts.on_both(f"keyctl unlink $(cat {key_id_file}) {keyring}; rm {key_id_file}")
