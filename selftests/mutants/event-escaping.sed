# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/event_format.c
# fails: events:udev_gets_text_and_opens_no_disk expected '\*no_path a%24|timed out .*no_path_timeout
s/if \(is_safe_character\(\*value\)\)/if (is_safe_character(*value) || *value == '$')/
