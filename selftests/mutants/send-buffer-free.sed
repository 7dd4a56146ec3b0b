# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/native/send.c
# fails: cycles:1000_cycles memory growth: assertion failed
/kfree\(slot->tail\);/d
