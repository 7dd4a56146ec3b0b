// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "blkdev/server/file_policy.h"
#include "selftests/unit/unit.h"

static int get_status(u8 code, long result)
{
	struct trs_cmd cmd = { .code = code, .len = code == TRS_FLUSH ? 0 : 8192 };

	return trs_get_file_status(&cmd, result);
}

static void test_byte_counts(void)
{
	assert(!get_status(TRS_READ, 8192) && !get_status(TRS_WRITE, 8192));
	assert(!get_status(TRS_FLUSH, 0) && !get_status(TRS_DISCARD, 0));
	assert(get_status(TRS_READ, 0) == -EIO && get_status(TRS_READ, 4096) == -EIO);
	assert(get_status(TRS_WRITE, 0) == -ENOSPC && get_status(TRS_WRITE, 4096) == -ENOSPC);
}

static void test_no_space(void)
{
	assert(get_status(TRS_WRITE, -ENOSPC) == -ENOSPC);
	assert(get_status(TRS_WRITE, -EDQUOT) == -ENOSPC);
	assert(get_status(TRS_WRITE_ZEROES, -EDQUOT) == -ENOSPC);
}

static void test_protocol_errnos(void)
{
	for (int errnum = 1; errnum <= EHWPOISON; errnum++) {
		int status = get_status(TRS_WRITE, -errnum);

		assert(status < 0 && status != -ESTALE && status != -EBADE);
		assert((status == -EAGAIN) == (errnum == ENOMEM));
		assert(get_status(TRS_FLUSH, -errnum) != -EAGAIN);
	}
}

static const struct test tests[] = {
	{ "only a complete transfer succeeds", test_byte_counts },
	{ "a full file system and an exceeded quota are ENOSPC", test_no_space },
	{ "only a lack of memory causes a retry, and never of a flush", test_protocol_errnos },
	{ }
};

REGISTER_SUITE("file status", tests);
