# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/rtrs/probe.c
# fails: rnbd-server:late_write wrong data
# fails: rnbd-server:an_unfenced_link_keeps_its_chunks expected '.tag=1 code=2
s/is_closed = link->params_negotiated /is_closed = true /
