// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks that unused fields and padding are zero, so that they leak no kernel memory. */
#include "native.h"

#define audit_unused(field)	audit_zero(&(field), sizeof(field), #field)
#define audit_string(field)	audit_string_padding(field, sizeof(field), #field)

void audit_zero(const void *bytes, size_t len, const char *what)
{
	for (size_t i = 0; i < len; i++)
		require(!((const u8 *)bytes)[i], "byte %zu of %s is not zero", i, what);
}

static void audit_padding(const void *bytes, size_t size, size_t used, const char *what)
{
	require(used <= size, "%s is not terminated", what);
	audit_zero(bytes + used, size - used, what);
}

static void audit_string_padding(const char *text, size_t size, const char *what)
{
	audit_padding(text, size, strnlen(text, size) + 1, what);
}

static void audit_admin_request(u8 code, const union trs_admin_request *admin_request)
{
	size_t used = 0;

	if (code == TRS_LOGIN) {
		audit_string(admin_request->login.sessname);
		audit_string(admin_request->login.hostname);
		audit_string(admin_request->login.key);
		used = sizeof(admin_request->login);
	} else if (code == TRS_OPEN || code == TRS_CLOSE) {
		audit_string(admin_request->open.name);
		audit_unused(admin_request->open.reserved);
		used = sizeof(admin_request->open);
	} else if (code == TRS_AUTH) {
		used = sizeof(admin_request->mac);
	} else if (code == TRS_FENCE) {
		used = sizeof(admin_request->fence);
	}
	audit_padding(admin_request, sizeof(*admin_request), used, "an admin request's padding");
}

static void audit_admin_response(u8 code, const struct trs_admin_response *admin_response)
{
	audit_string(admin_response->error_message);
	if (code == TRS_OPEN || code == TRS_QUERY)
		audit_unused(admin_response->disk.reserved);
	else if (code != TRS_LOGIN && code != TRS_AUTH)
		audit_unused(admin_response->login);
}

void audit_item(const struct item *item, bool is_response)
{
	const struct trs_descriptor *descriptor = &item->descriptor;

	if (is_response || !(descriptor->flags & TRS_DESCRIPTOR_BULK)) {
		audit_unused(descriptor->addr);
		audit_unused(descriptor->key);
	}
	if (trs_is_admin_cmd(descriptor->code) && is_response)
		audit_admin_response(descriptor->code, &item->admin_response);
	else if (trs_is_admin_cmd(descriptor->code))
		audit_admin_request(descriptor->code, &item->admin_request);
}
