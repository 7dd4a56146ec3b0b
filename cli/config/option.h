/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_OPTION_H
#define TRSCTL_OPTION_H

#include <stdint.h>

#include "transport/constants.h"
#include "util/text.h"

/* option_types[] describes both command-line options and configuration keys. */
enum option_id {
	OPT_NONE,
	OPT_VERSION,
	OPT_DEVICE,
	OPT_SERVER,
	OPT_SECRET,
	OPT_ALLOW,
	OPT_LISTEN,
	OPT_HOST_DISK,
	OPT_READ_ONLY,
	OPT_ACCESS_MODE,
	OPT_UUID,
	OPT_DEVICE_ID,
	OPT_LOOP,
	OPT_RNBD,
	OPT_SHARED,
	OPT_TCP,
	OPT_TLS,
	OPT_MAX_IOPS,
	OPT_MAX_BANDWIDTH,
	OPT_SAVE,
	OPT_READMIT,
	OPT_SESSION,
	OPT_PATH,
	OPT_TRANSPORT,
	OPT_PATH_PRIORITY,
	OPT_PRIORITY,
	OPT_PORT,
	OPT_TCP_PORT,
	OPT_KEY,
	OPT_QUEUES,
	OPT_POLL_QUEUES,
	OPT_DIGEST,
	OPT_TOS,
	OPT_PKEY,
	OPT_MAX_IO,
	OPT_POLICY,
	OPT_HEARTBEAT_TIMEOUT_MS,
	OPT_NO_PATH_TIMEOUT,
	OPT_DISK_NO_PATH_TIMEOUT,
	OPT_MAX_RECONNECT_ATTEMPTS,
	OPT_BATCH_WINDOW,
	OPT_LEG,
	OPT_SOURCE,
	OPT_SIZE,
	OPT_FORCE,
	OPT_FORGET,
	OPT_ALL,
	OPT_JSON,
	OPT_RESET,
	OPT_INTERVAL,
	OPT_COUNT,
	OPT_SOFT_ROCE,
	OPT_WAIT,
	OPT_CHECK,
	OPT_PREPARE,
	OPT_KERNEL,
	OPT_VM,
	OPT_HELP,
	NR_OPTIONS
};

#define DEFAULT_PORT STRINGIFY(TRS_DEFAULT_PORT)
#define DEFAULT_TCP_PORT STRINGIFY(TRS_DEFAULT_TCP_PORT)

#define OPTION(name) (UINT64_C(1) << OPT_##name)

static_assert(NR_OPTIONS <= UINT64_WIDTH, "a set of options is a 64-bit mask");

constexpr uint64_t LIMIT_OPTIONS = OPTION(MAX_IOPS) | OPTION(MAX_BANDWIDTH);
constexpr uint64_t EXPORT_OPTIONS = OPTION(ALLOW) | OPTION(READ_ONLY) | OPTION(ACCESS_MODE) |
				    OPTION(UUID) | OPTION(DEVICE_ID) | OPTION(RNBD) | OPTION(TCP) |
				    OPTION(TLS) | OPTION(SHARED) | LIMIT_OPTIONS;
/* FIXED_OPTIONS are set when a session is created; TUNABLE_OPTIONS can change later. */
constexpr uint64_t FIXED_OPTIONS = OPTION(PORT) | OPTION(TCP_PORT) | OPTION(KEY) | OPTION(TLS) |
				   OPTION(QUEUES) | OPTION(POLL_QUEUES) | OPTION(DIGEST) |
				   OPTION(TOS) | OPTION(PKEY) | OPTION(MAX_IO);
constexpr uint64_t TUNABLE_OPTIONS = OPTION(POLICY) | OPTION(HEARTBEAT_TIMEOUT_MS) |
				     OPTION(NO_PATH_TIMEOUT) | OPTION(MAX_RECONNECT_ATTEMPTS) |
				     OPTION(BATCH_WINDOW);
constexpr uint64_t MAP_OPTIONS = OPTION(HOST_DISK) | OPTION(READ_ONLY) | OPTION(ACCESS_MODE) |
				 OPTION(UUID) | OPTION(PATH) | OPTION(TRANSPORT) |
				 OPTION(PATH_PRIORITY) | OPTION(DISK_NO_PATH_TIMEOUT) |
				 FIXED_OPTIONS | TUNABLE_OPTIONS;
/* All but HOST_DISK apply to each leg's session. */
constexpr uint64_t MIRROR_OPTIONS = OPTION(HOST_DISK) | OPTION(TRANSPORT) | FIXED_OPTIONS |
				    OPTION(POLICY) | OPTION(HEARTBEAT_TIMEOUT_MS);

struct option_type {
	const char *name;
	const char *argument;	/* NULL for a boolean */
	const char *help;
	const char *(*validate)(const char *text);	/* NULL for an integer or a boolean */
	const char *expected_format;
	long min_value, max_value;
	bool repeatable;
	const char *attribute;	/* sysfs attribute of a session option */
	const char *default_value;	/* of @attribute; NULL if it depends on the host */
};

extern const struct option_type option_types[NR_OPTIONS];

static inline bool is_option_in_set(uint64_t set, enum option_id id)
{
	return set >> id & 1;
}

enum option_id find_option(const char *name, uint64_t option_set);
const char *option_normalize(enum option_id id, const char *text);
const char *option_format_for_sysfs(enum option_id id, const char *value);
[[nodiscard]] int option_parse(enum option_id id, const char *text, const char *error_prefix,
			       struct list *values);
[[nodiscard]] int validate_name(const char *(*validate)(const char *text),
				const char *object_type, const char *name);

#endif
