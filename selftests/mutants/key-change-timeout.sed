# SPDX-License-Identifier: GPL-2.0-or-later
# no_path_timeout runs while the only path reconnects with the new key.
# file: multipath/client/key_change.c
# fails: key-rotation:one_path_with_tls the load has exited
s/get_jiffies_64\(\) \+ duration/0/
