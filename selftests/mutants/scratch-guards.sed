# SPDX-License-Identifier: GPL-2.0-or-later
# file: selftests/check-hardware
# fails: check-hardware:an_export_with_another_name_or_with_data_is_refused status is 0, expected 5
# fails: check-hardware:an_export_in_use_is_refused status is 0, expected 5
s/^\trequire_zeroes "\$size"$//
s/^\trequire_no_local_disk$//
