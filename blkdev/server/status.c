// SPDX-License-Identifier: GPL-2.0-or-later
/* Consistent views of an export's rules, clients and revoked hosts. */
#include "../../multipath/server/lock.h"
#include "access.h"
#include "handle.h"
#include "status.h"

/**
 * trs_export_list_rules() - visit the rules of an export's allow list
 * @export: the export
 * @visit: receives the text of each rule, which is valid only during the call
 * @context: the first argument of @visit
 *
 * Context: Process context. @visit runs under the config lock.
 */
void trs_export_list_rules(struct trs_export *export,
			   void (*visit)(void *context, const char *rule), void *context)
{
	char text[TRS_RULE_TEXT_SIZE];
	unsigned int index;

	trs_config_lock();
	for (index = 0; index < export->allow_list.nr_rules; index++)
		visit(context, trs_format_rule(&export->allow_list.rules[index], text));
	trs_config_unlock();
}

/**
 * trs_export_list_clients() - visit an export's writers, and then its readers
 * @export: the export
 * @visit: receives each client, which is valid only during the call
 * @context: the first argument of @visit
 *
 * Context: Process context. @visit runs under the config lock.
 */
void trs_export_list_clients(struct trs_export *export,
			     void (*visit)(void *context, const struct trs_export_client *client),
			     void *context)
{
	const struct trs_writer *writer;
	struct trs_handle *handle;

	trs_config_lock();
	for (writer = export->metadata.writers;
	     writer < trs_get_writers_end(&export->metadata); writer++) {
		struct trs_export_client client = {
			.host_id = &writer->host_id,
			.hostname = writer->hostname,
			.sessname = writer->sessname,
			.access = trs_writer_is_shared(writer) ? TRS_ACCESS_SHARED : TRS_ACCESS_RW,
			.is_connected = trs_find_writer_handle(export, writer),
		};

		visit(context, &client);
	}
	list_for_each_entry(handle, &export->handles, node) {
		struct trs_export_client client = {
			.host_id = &handle->session->login.host_id,
			.hostname = handle->session->login.hostname,
			.sessname = handle->session->login.sessname,
			.access = TRS_ACCESS_RO,
			.is_connected = true,
		};

		if (!handle->writable)
			visit(context, &client);
	}
	trs_config_unlock();
}

/**
 * trs_export_list_revoked_hosts() - visit the hosts that are revoked from an export
 * @export: the export
 * @visit: receives each host ID, which is valid only during the call
 * @context: the first argument of @visit
 *
 * Context: Process context. @visit runs under the config lock.
 */
void trs_export_list_revoked_hosts(struct trs_export *export,
				   void (*visit)(void *context, const uuid_t *host_id),
				   void *context)
{
	const uuid_t *host_ids = export->metadata.revoked_hosts;
	int index;

	trs_config_lock();
	for (index = 0; index < TRS_MAX_REVOKED_HOSTS; index++) {
		if (!uuid_is_null(&host_ids[index]))
			visit(context, &host_ids[index]);
	}
	trs_config_unlock();
}

bool trs_is_writer_connected(struct trs_export *export, const struct trs_writer *writer)
{
	bool is_connected;

	trs_config_lock();
	is_connected = trs_find_writer_handle(export, writer);
	trs_config_unlock();
	return is_connected;
}
