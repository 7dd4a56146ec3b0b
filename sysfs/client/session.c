// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-client/SESSION */
#include <linux/module.h>

#include "../../multipath/client/key_change.h"
#include "../../multipath/client/path_control.h"
#include "session.h"

struct class trs_client_class = { .name = "trs-client" };

static const struct {
	const char *name, *short_name, *number;
} policies[] = {
	[TRS_ROUND_ROBIN] = { "round-robin", "RR", "0" },
	[TRS_MIN_INFLIGHT] = { "min-inflight", "MI", "1" },
	[TRS_MIN_LATENCY] = { "min-latency", "ML", "2" },
};

/* Returns NULL or an error message. */
const char *trs_parse_path(const char *text, struct trs_route *route)
{
	return trs_parse_route(text, route) ?: trs_route_complete(route);
}

int trs_parse_number(const char *text, int min_value, int max_value, int *value,
		     struct trs_error *error)
{
	if (!kstrtoint(text, 10, value) && *value >= min_value && *value <= max_value)
		return 0;
	return trs_set_error(error, -EINVAL, "\"%.64s\" is not a number from %d to %d", text,
			     min_value, max_value);
}

static struct trs_session *to_session(struct device *dev)
{
	return trs_sysfs_device_get_object(dev);
}

/* A write that waits for the network, and so holds a reference to its session. */
struct held_write {
	struct device *dev;
	const struct attribute *attr;
	int (*run)(struct trs_session *session, const char *text, struct trs_error *error);
};

static int run_held_write(void *object, char *text, struct trs_error *error)
{
	const struct held_write *write = object;
	struct trs_session *session = to_session(write->dev);
	struct kernfs_node *file;
	int err;

	if (!trs_session_hold(session))
		return trs_set_error(error, -ENODEV, "session %.128s is being deleted",
				     session->login.sessname);
	/* This may become the last reference, whose release removes this file. */
	file = sysfs_break_active_protection(&write->dev->kobj, write->attr);
	err = write->run(session, text, error);
	trs_session_release(session);
	if (file)
		sysfs_unbreak_active_protection(file);
	return err;
}

static int add_path(struct trs_session *session, const char *text, struct trs_error *error)
{
	struct trs_route route;
	const char *error_message = trs_parse_path(text, &route);

	if (error_message)
		return trs_set_error(error, -EINVAL, "path \"%.150s\" %s", text, error_message);
	return trs_path_add(session, &route, error);
}

static ssize_t add_path_store(struct device *dev, struct device_attribute *attr, const char *page,
			      size_t len)
{
	struct held_write write = { dev, &attr->attr, add_path };

	return trs_store(THIS_MODULE, &attr->attr, run_held_write, &write, page, len);
}
static DEVICE_ATTR_WO(add_path);

static ssize_t mpath_policy_show(struct device *dev, struct device_attribute *attr, char *page)
{
	enum trs_policy policy = READ_ONCE(to_session(dev)->policy);

	return sysfs_emit(page, "%s (%s: %s)\n", policies[policy].name, policies[policy].short_name,
			  policies[policy].number);
}

static int set_policy(void *session, char *text, struct trs_error *error)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(policies); i++) {
		if (!strcasecmp(text, policies[i].name) ||
		    !strcasecmp(text, policies[i].short_name) ||
		    !strcmp(text, policies[i].number)) {
			trs_session_set_policy(session, i);
			return 0;
		}
	}
	return trs_set_error(error, -EINVAL,
			     "\"%.64s\" is not round-robin, min-inflight or min-latency", text);
}

static ssize_t mpath_policy_store(struct device *dev, struct device_attribute *attr,
				  const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_policy, to_session(dev), page, len);
}
static DEVICE_ATTR_RW(mpath_policy);

static ssize_t no_path_timeout_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_session(dev)->no_path_timeout));
}

static int set_timeout(void *session, char *text, struct trs_error *error)
{
	int seconds, err = trs_parse_number(text, TRS_UNLIMITED, TRS_MAX_TIMEOUT, &seconds, error);

	if (!err)
		trs_session_set_timeout(session, seconds);
	return err;
}

static ssize_t no_path_timeout_store(struct device *dev, struct device_attribute *attr,
				     const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_timeout, to_session(dev), page, len);
}
static DEVICE_ATTR_RW(no_path_timeout);

static ssize_t heartbeat_timeout_ms_show(struct device *dev, struct device_attribute *attr,
					 char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(to_session(dev)->heartbeat_timeout_ms));
}

static int set_heartbeat_timeout(void *session, char *text, struct trs_error *error)
{
	int ms, err = trs_parse_number(text, TRS_MIN_HEARTBEAT_TIMEOUT_MS,
				       TRS_MAX_HEARTBEAT_TIMEOUT_MS, &ms, error);

	if (!err)
		WRITE_ONCE(((struct trs_session *)session)->heartbeat_timeout_ms, ms);
	return err;
}

static ssize_t heartbeat_timeout_ms_store(struct device *dev, struct device_attribute *attr,
					  const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_heartbeat_timeout, to_session(dev), page,
			 len);
}
static DEVICE_ATTR_RW(heartbeat_timeout_ms);

static ssize_t max_reconnect_attempts_show(struct device *dev, struct device_attribute *attr,
					   char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_session(dev)->max_reconnect_attempts));
}

static int set_attempts(void *session, char *text, struct trs_error *error)
{
	int attempts, err = trs_parse_number(text, TRS_UNLIMITED, INT_MAX, &attempts, error);

	if (!err)
		WRITE_ONCE(((struct trs_session *)session)->max_reconnect_attempts, attempts);
	return err;
}

static ssize_t max_reconnect_attempts_store(struct device *dev, struct device_attribute *attr,
					    const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_attempts, to_session(dev), page, len);
}
static DEVICE_ATTR_RW(max_reconnect_attempts);

static ssize_t batch_window_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(to_session(dev)->batch_window));
}

static int set_window(void *session, char *text, struct trs_error *error)
{
	int window, err = trs_parse_number(text, 0, TRS_MAX_BATCH_WINDOW, &window, error);

	if (!err)
		WRITE_ONCE(((struct trs_session *)session)->batch_window, window);
	return err;
}

static ssize_t batch_window_store(struct device *dev, struct device_attribute *attr,
				  const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_window, to_session(dev), page, len);
}
static DEVICE_ATTR_RW(batch_window);

static ssize_t dialect_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", READ_ONCE(to_session(dev)->protocol)->name);
}
static DEVICE_ATTR_RO(dialect);

static ssize_t dest_port_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", to_session(dev)->ports[TRS_TRANSPORT_RDMA]);
}
static DEVICE_ATTR_RO(dest_port);

static ssize_t tcp_port_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", to_session(dev)->ports[TRS_TRANSPORT_TCP]);
}
static DEVICE_ATTR_RO(tcp_port);

static ssize_t tos_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", to_session(dev)->link_settings.tos);
}
static DEVICE_ATTR_RO(tos);

static ssize_t pkey_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "0x%04x\n", to_session(dev)->link_settings.pkey);
}
static DEVICE_ATTR_RO(pkey);

static ssize_t digest_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", to_session(dev)->link_settings.digest);
}
static DEVICE_ATTR_RO(digest);

static ssize_t tls_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", !!to_session(dev)->link_settings.tls_key);
}
static DEVICE_ATTR_RO(tls);

static ssize_t max_io_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", to_session(dev)->max_io_limit);
}
static DEVICE_ATTR_RO(max_io);

static ssize_t host_id_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%pUb\n", &to_session(dev)->login.host_id);
}
static DEVICE_ATTR_RO(host_id);

static ssize_t key_show(struct device *dev, struct device_attribute *attr, char *page)
{
	char name[TRS_KEY_NAME_SIZE];

	trs_session_get_key_name(to_session(dev), name);
	return sysfs_emit(page, "%s\n", name);
}

static ssize_t key_store(struct device *dev, struct device_attribute *attr, const char *page,
			 size_t len)
{
	struct held_write write = { dev, &attr->attr, trs_session_change_key };

	return trs_store(THIS_MODULE, &attr->attr, run_held_write, &write, page, len);
}
static DEVICE_ATTR_RW(key);

static ssize_t nr_queues_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", to_session(dev)->nr_queues);
}
static DEVICE_ATTR_RO(nr_queues);

static ssize_t nr_poll_queues_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", to_session(dev)->nr_poll_queues);
}
static DEVICE_ATTR_RO(nr_poll_queues);

static struct attribute *session_attrs[] = {
	&dev_attr_add_path.attr,
	&dev_attr_mpath_policy.attr,
	&dev_attr_no_path_timeout.attr,
	&dev_attr_heartbeat_timeout_ms.attr,
	&dev_attr_max_reconnect_attempts.attr,
	&dev_attr_batch_window.attr,
	&dev_attr_dialect.attr,
	&dev_attr_dest_port.attr,
	&dev_attr_tcp_port.attr,
	&dev_attr_tos.attr,
	&dev_attr_pkey.attr,
	&dev_attr_digest.attr,
	&dev_attr_tls.attr,
	&dev_attr_max_io.attr,
	&dev_attr_host_id.attr,
	&dev_attr_key.attr,
	&dev_attr_nr_queues.attr,
	&dev_attr_nr_poll_queues.attr,
	NULL
};
ATTRIBUTE_GROUPS(session);

int trs_session_sysfs_add(struct trs_session *session)
{
	session->sysfs_node = trs_sysfs_device_add(&trs_client_class, session->login.sessname,
						   session, session_groups, "paths");
	return PTR_ERR_OR_ZERO(session->sysfs_node);
}

void trs_session_sysfs_remove(struct trs_session *session)
{
	trs_sysfs_device_remove(session->sysfs_node);
}
