/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The status that a client gets for a file system's result. Pure, and inline for the I/O path. */
#ifndef TRS_BLKDEV_SERVER_FILE_POLICY_H
#define TRS_BLKDEV_SERVER_FILE_POLICY_H

#include <linux/compiler.h>

#include "../../transport/command.h"

/*
 * @result is a byte count or a negative errno. Errnos that have a meaning in the protocol, such as
 * ESTALE and EBADE, must not pass.
 */
static inline int trs_get_file_status(const struct trs_cmd *cmd, long result)
{
	if (likely(result == trs_get_data_len(cmd)))
		return 0;
	/* A write is short when space runs out, and a read when the file has shrunk. */
	if (result >= 0)
		return cmd->code == TRS_WRITE ? -ENOSPC : -EIO;
	switch (result) {
	case -ENOSPC:
	case -EDQUOT:
	case -EFBIG:
		return -ENOSPC;
	case -ENOMEM:
		/* A repeated flush would succeed whatever this one lost. */
		return cmd->code == TRS_FLUSH ? -EIO : -EAGAIN;
	case -EOPNOTSUPP:
	case -ENODATA:
	case -EILSEQ:
		return result;
	default:
		return -EIO;
	}
}

#endif
