// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits, for at most PROBE_TIMEOUT, for a client to show that it is running. */
#include "../../multipath/server/lock.h"
#include "../../multipath/server/session.h"
#include "handle.h"
#include "probe.h"

/* Long enough for a running client to reconnect. */
#define PROBE_TIMEOUT	(3 * HZ)

struct host_probe {
	struct trs_export *export;
	struct trs_server_session *session;
	unsigned long start_time;
	const struct trs_server_session *duplicate;	/* valid under the config lock */
};

struct writer_probe {
	struct trs_export *export;
	const struct trs_writer *writer;
	unsigned long start_time;
};

/* Returns whether @session has had activity after @since, and pings its paths if not. */
static bool probe_session(struct trs_server_session *session, unsigned long since)
{
	struct trs_server_path *path;

	list_for_each_entry(path, &session->paths, node) {
		if (time_after(READ_ONCE(path->link.last_activity), since))
			return true;
	}
	list_for_each_entry(path, &session->paths, node)
		trs_link_ping(&path->link);
	return false;
}

static bool is_other_boot(const uuid_t *host_id, const uuid_t *boot_id,
			  const struct trs_server_session *session)
{
	return uuid_equal(host_id, &session->login.host_id) &&
	       !uuid_equal(boot_id, &session->login.boot_id);
}

/* True once another boot of the same host has responded, or if there is none to wait for. */
static bool is_host_probe_conclusive(void *context)
{
	struct host_probe *probe = context;
	struct trs_server_session *other;
	const struct trs_writer *writer;
	bool has_other_boot = false;

	for (writer = probe->export->metadata.writers;
	     writer < trs_get_writers_end(&probe->export->metadata); writer++)
		has_other_boot |= is_other_boot(&writer->host_id, &writer->boot_id, probe->session);
	list_for_each_entry(other, &trs_server_sessions, node) {
		/*
		 * Skip sessions with nr_handles == 0: such a session may belong to the duplicate
		 * host, whose OPEN has not succeeded.
		 */
		if (!other->nr_handles ||
		    !is_other_boot(&other->login.host_id, &other->login.boot_id, probe->session))
			continue;
		if (probe_session(other, probe->start_time)) {
			probe->duplicate = other;
			return true;
		}
		has_other_boot = true;
	}
	return !has_other_boot;
}

/* Distinguishes a rebooted host from a duplicate of a running host with the same host ID. */
int trs_check_duplicate_host(struct trs_export *export, struct trs_server_session *session,
			     struct trs_error *error)
{
	struct host_probe probe = { .export = export, .session = session };
	int err = 0;

	trs_config_lock();
	/* Reuse probe_start: one probe without a response covers all disks of the session. */
	probe.start_time = session->probe_start ?: jiffies;
	if (!trs_config_wait_until(is_host_probe_conclusive, &probe,
				   probe.start_time + PROBE_TIMEOUT))
		session->probe_start = probe.start_time;
	else if (probe.duplicate)
		err = trs_set_error(error, -ENOTUNIQ,
				    "duplicate host ID: the running host %s also has host_id %pUb",
				    probe.duplicate->login.hostname, &session->login.host_id);
	trs_config_unlock();
	return err;
}

static bool has_writer_responded(void *context)
{
	struct writer_probe *probe = context;
	struct trs_handle *handle = trs_find_writer_handle(probe->export, probe->writer);

	return handle && probe_session(handle->session, probe->start_time);
}

/*
 * Whether @writer has the export open, or reopens it, and responds within PROBE_TIMEOUT. For a
 * writer with no handle that counts from @first_probe_time, so one wait covers many dead hosts.
 */
bool trs_probe_writer(struct trs_export *export, const struct trs_writer *writer,
		      unsigned long first_probe_time)
{
	struct writer_probe probe = { .export = export, .writer = writer };
	bool is_alive;

	trs_config_lock();
	probe.start_time = trs_find_writer_handle(export, writer) ? jiffies : first_probe_time;
	is_alive = trs_config_wait_until(has_writer_responded, &probe,
					 probe.start_time + PROBE_TIMEOUT);
	trs_config_unlock();
	return is_alive;
}

/* A client without async events sends no QUERY, and does not give the guarantee below. */
static bool is_writer_notified(void *context)
{
	struct writer_probe *probe = context;
	struct trs_handle *handle = trs_find_writer_handle(probe->export, probe->writer);

	return !handle || handle->queried ||
	       !trs_protocol_has(handle->session->protocol, TRS_CAP_ASYNC_EVENTS);
}

/*
 * A writer that is unaware of a second writer may fail a write that can still arrive. So @writer
 * must send a QUERY within PROBE_TIMEOUT, or be disconnected.
 */
void trs_fence_unnotified_writer(struct trs_export *export, const struct trs_writer *writer)
{
	struct writer_probe probe = { .export = export, .writer = writer };
	struct trs_error reason;

	trs_config_lock();
	if (!trs_config_wait_until(is_writer_notified, &probe, jiffies + PROBE_TIMEOUT)) {
		trs_set_error(&reason, -ETIMEDOUT,
			      "writer with epoch %llu sent no QUERY within %u ms after a second writer opened export %.128s",
			      le64_to_cpu(writer->epoch), jiffies_to_msecs(PROBE_TIMEOUT),
			      export->name);
		pr_warn("%s\n", reason.text);
		trs_disconnect_session(trs_find_writer_handle(export, writer)->session,
				       reason.text);
	}
	trs_config_unlock();
}
