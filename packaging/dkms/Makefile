# SPDX-License-Identifier: GPL-2.0-or-later
# Older DKMS runs "make clean" in a fresh copy of the source, and reports an error if it fails.
clean:
