// SPDX-License-Identifier: GPL-2.0-or-later
/* A client that sends well-formed requests which the server must deny. */
#include "client.h"
#include "mock.h"

static const struct {
	u8 code;
	u32 len;
} write_commands[] = {
	{ TRS_WRITE, 8192 }, { TRS_WRITE, BULK_SIZE }, { TRS_DISCARD, 8192 },
	{ TRS_SECURE_ERASE, 8192 }, { TRS_WRITE_ZEROES, 8192 },
};

static void require_io_error(struct client *client, u8 code, u32 handle, u64 offset, u32 len,
			     int expected)
{
	int err = client_io(client, code, handle, offset, len, 'X');

	require(expected ? err == expected : err < 0,
		"command %u on handle %u at offset %llu returned %d, expected %d", code, handle,
		offset, err, expected);
}

static void require_write_errors(struct client *client, u32 handle, u64 offset, int expected)
{
	for (size_t i = 0; i < ARRAY_SIZE(write_commands); i++)
		require_io_error(client, write_commands[i].code, handle, offset,
				 write_commands[i].len, expected);
}

static void check_bounds(struct client *client, u32 handle, u64 size)
{
	const u64 offsets[] = { size - 4096, size, 1ULL << 41, 1ULL << 63, -4096ULL };

	client_write(client, handle, size - 4096, 4096, 'A');
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		require_write_errors(client, handle, offsets[i], 0);
		require_io_error(client, TRS_READ, handle, offsets[i], 8192, 0);
		require_io_error(client, TRS_READ, handle, offsets[i], BULK_SIZE, 0);
	}
	client_check(client, handle, size - 4096, 4096, 'A');
}

void run_access_checks(char **args)
{
	struct session session, other_session;
	struct client client, other;
	u32 writer, reader;
	u64 size;

	session_init(&session, "");
	client_connect_and_login(&client, &session, args[0]);
	writer = client_require_open(&client, args[1], TRS_ACCESS_RW);
	size = le64_to_cpu(client.response.admin_response.disk.size);
	client_write(&client, writer, 0, BULK_SIZE, 'A');
	check_bounds(&client, writer, size);

	require(client_open(&client, args[2], TRS_ACCESS_RW) == -EROFS,
		"OPEN of a read-only export for writing did not return EROFS");
	require_write_errors(&client, session.last_handle, 0, -ESTALE);
	require(client_open(&client, args[2], TRS_ACCESS_MIGRATION) == -EROFS,
		"OPEN of a read-only export for migration did not return EROFS");
	reader = client_require_open(&client, args[2], TRS_ACCESS_RO);
	require_write_errors(&client, reader, 0, -EROFS);
	client_check(&client, reader, 0, BULK_SIZE, 0);

	/* Another session can neither use the writer's handle nor write as a reader. */
	session_init(&other_session, "");
	client_connect_and_login(&other, &other_session, args[0]);
	require_write_errors(&other, writer, 0, -ESTALE);
	require_io_error(&other, TRS_READ, writer, 0, 4096, -ESTALE);
	require_write_errors(&other, client_require_open(&other, args[1], TRS_ACCESS_RO), 0,
			     -EROFS);
	client_check(&client, writer, 0, BULK_SIZE, 'A');
}

/* Leaves the server's buffers, and memory that it has freed, full of one export's data. */
static void fill_server_buffers(struct client *client, u32 handle, u32 len)
{
	for (int i = 0; i < 4; i++) {
		client_write(client, handle, 0, len, 'S');
		client_check(client, handle, 0, len, 'S');
	}
}

/* audit.c also examines each response's unused fields. */
void run_stale_data_checks(char **args)
{
	static const u32 sizes[] = { 512, 1536, 4096, INLINE_MAX, BULK_SIZE - 512, BULK_SIZE };
	u32 source_handle, failing_handle, null_handle;
	struct session session;
	struct client client;

	session_init(&session, "");
	client_connect_and_login(&client, &session, args[0]);
	source_handle = client_require_open(&client, args[1], TRS_ACCESS_RW);
	failing_handle = client_require_open(&client, args[2], TRS_ACCESS_RO);
	null_handle = client_require_open(&client, args[3], TRS_ACCESS_RO);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		u8 *bulk = client.link.conn.memory->bulk;

		fill_server_buffers(&client, source_handle, sizes[i]);
		memset(bulk, 0, BULK_SIZE);
		require(client_io(&client, TRS_READ, failing_handle, 0, sizes[i], 0) == -EIO,
			"a read of the failing export did not return EIO");
		audit_zero(bulk, BULK_SIZE, "a failed read's buffer");
		client_check(&client, null_handle, 0, sizes[i], 0);
		require(client_open(&client, "none", TRS_ACCESS_RO) == -ENOENT,
			"OPEN of a missing export did not return ENOENT");
		audit_zero(&client.response.admin_response.disk, sizeof(struct trs_disk_info),
			   "a failed OPEN's response");
	}
}
