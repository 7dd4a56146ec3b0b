# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/native/fragments.c
# fails: protocol-violations:violations_by_the_client still connected after fragments-with-gap
s/return "a fragment's handle or offset does not continue the previous one"/return NULL/
