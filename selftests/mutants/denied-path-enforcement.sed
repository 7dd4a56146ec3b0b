# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/types.h
# fails: denied-paths:the_server_refuses_io_on_a_denied_path became false
s/!test_bit\(trs_op_path\(op\)->index, handle->denied_paths\)/true/
