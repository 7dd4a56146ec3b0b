// SPDX-License-Identifier: GPL-2.0-or-later
/* The admin command LIST. */
#include "../../multipath/server/lock.h"
#include "../../multipath/server/state.h"
#include "admission.h"
#include "discovery.h"
#include "metadata.h"
#include "registry.h"

static void describe_entry(const struct trs_export *export, struct trs_admin_response *response)
{
	u32 flags = trs_metadata_has_writer(&export->metadata) ? TRS_ENTRY_HAS_WRITER : 0;

	if (export->read_only || trs_export_device_is_read_only(export))
		flags |= TRS_ENTRY_READ_ONLY;
	else if (export->shared)
		flags |= TRS_ENTRY_SHARED;
	strscpy_pad(response->export_name, export->name, sizeof(response->export_name));
	response->entry = (struct trs_export_entry) {
		.uuid = export->uuid,
		.size = export->device_info.size,
		.cursor = cpu_to_le32(export->id),
		.flags = cpu_to_le32(flags),
	};
}

/* Describes the first export after the request's cursor that the session may open. */
int trs_handle_list(struct trs_server_path *path, struct trs_admin_cmd *admin_cmd)
{
	struct trs_export *export;
	int err;

	trs_config_lock();
	export = trs_export_find_next(le32_to_cpu(admin_cmd->request.list_cursor));
	while (export && (export->state != TRS_EXPORT_LIVE ||
			  !trs_export_admits_session(export, path->session)))
		export = trs_export_find_next(export->id);
	if (export)
		describe_entry(export, &admin_cmd->response);
	/* A session that has ended is admitted to nothing, which must not end the list early. */
	err = trs_server_path_is_live(path) ? 0 : -EAGAIN;
	trs_config_unlock();
	return err;
}
