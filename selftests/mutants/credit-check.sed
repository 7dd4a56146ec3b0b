# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/native/credits.h
# fails: protocol-violations:violations_by_the_client still connected after too-many-credits
# fails: protocol-violations:violations_by_the_server still connected after too-many-credits
s/credits->available \+ msg->credits > TRS_MAX_CREDITS/false/
