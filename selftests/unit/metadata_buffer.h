/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNIT_METADATA_BUFFER_H
#define UNIT_METADATA_BUFFER_H

#include "blkdev/metadata_format.h"

/* Holds a buffer for TRS_MAX_WRITERS, once trs_init_metadata_buffer() has run on its metadata. */
union metadata_storage {
	struct trs_export_metadata metadata;
	u8 bytes[TRS_METADATA_MAX_SLOT_SIZE];
};

#endif
