# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/decisions/fencing.c
# fails: preemption:a_late_command_is_not_applied expected .none 2
s/code == TRS_RESERVATION/false/
