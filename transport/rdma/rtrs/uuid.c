// SPDX-License-Identifier: GPL-2.0-or-later
/* UUIDs for the objects that have none in RTRS. */
#include <crypto/sha2.h>
#include <linux/string.h>

#include "uuid.h"

/* Derives @uuid from the names @first and @second. */
void trs_rtrs_name_to_uuid(const char *first, const char *second, uuid_t *uuid)
{
	u8 digests[2][SHA256_DIGEST_SIZE], digest[SHA256_DIGEST_SIZE];

	sha256(first, strlen(first), digests[0]);
	sha256(second, strlen(second), digests[1]);
	sha256((u8 *)digests, sizeof(digests), digest);
	import_uuid(uuid, digest);
}
