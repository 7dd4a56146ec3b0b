// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * RDMA devices and their links. Removal of a device, or a port error, fails the affected links; the
 * removal waits until they are closed.
 */
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "../link_size.h"
#include "../optional_conns.h"
#include "device.h"

struct trs_device {
	struct list_head node;
	struct ib_device *ib;
	struct ib_event_handler events;
	struct list_head links;
	struct workqueue_struct *wq;		/* the verbs of one queue pair */
	struct workqueue_struct *connect_wq;	/* a client's connects, which wait for the server */
	struct workqueue_struct *close_wq;	/* closes of links, which wait for wq */
	struct trs_vectors vectors;
	unsigned int vector_loads[];
};

static LIST_HEAD(devices);
/* Also for each device's links and vectors. No control verb runs under it. */
static DEFINE_MUTEX(devices_lock);
static DECLARE_WAIT_QUEUE_HEAD(link_detached);
static struct ib_client client;

static struct trs_device *find_device(struct ib_device *ib)
{
	struct trs_device *device;

	lockdep_assert_held(&devices_lock);
	list_for_each_entry(device, &devices, node) {
		if (device->ib == ib)
			return device;
	}
	return NULL;
}

static void assign_vectors(struct trs_link *link, struct trs_device *device)
{
	unsigned int nr_required = trs_link_count_unpolled_conns(link) - link->nr_optional;
	static unsigned int cursor;

	lockdep_assert_held(&devices_lock);
	trs_link_limit_optional_conns(link, trs_fit_conns_to_vectors(link->nr_optional, nr_required,
								     device->vectors.count));
	to_rdma_link(link)->vectors = trs_vectors_assign(&device->vectors,
							 trs_link_count_unpolled_conns(link),
							 &cursor);
}

static int attach_first_conn(struct trs_link *link, struct rdma_cm_id *cm_id)
{
	struct trs_adapter_config config = trs_get_adapter_config(cm_id->device);
	const char *error_message = link->is_server ? config.server_error : config.client_error;
	struct trs_rdma_link *rdma_link = to_rdma_link(link);
	struct trs_device *device = find_device(cm_id->device);

	if (!device)
		return trs_link_fail(link, -ENODEV, "the RDMA device is being removed");
	if (error_message)
		return trs_link_fail(link, -EOPNOTSUPP, "%s is unusable: %s",
				     dev_name(&device->ib->dev), error_message);
	rdma_link->ib = device->ib;
	rdma_link->wq = device->wq;
	link->close_wq = device->close_wq;
	rdma_link->device = device;
	link->hca_port = cm_id->port_num;
	link->retains_pages = device->ib->ops.driver_id == RDMA_DRIVER_SIW;
	strscpy(link->hca_name, dev_name(&device->ib->dev), sizeof(link->hca_name));
	/* Each queue pair keeps part of the swiotlb pool mapped. */
	if (config.bounces)
		trs_link_limit_optional_conns(link, 0);
	assign_vectors(link, device);
	list_add(&rdma_link->device_node, &device->links);
	return 0;
}

/*
 * Sets link->retains_pages on Soft-iWARP. That driver copies the data of a
 * signalled work request, but passes that of an unsignalled one or of an RDMA
 * read response to TCP by reference. TCP can send those pages after the
 * completion, and even after the queue pair has been destroyed.
 */
int trs_device_attach(struct trs_link *link, struct rdma_cm_id *cm_id)
{
	struct trs_rdma_link *rdma_link = to_rdma_link(link);
	int err;

	if (rdma_link->device)
		return rdma_link->device->ib == cm_id->device ? 0 :
		       trs_link_fail(link, -EXDEV,
				     "the link's queue pairs are on different RDMA devices");
	mutex_lock(&devices_lock);
	err = attach_first_conn(link, cm_id);
	mutex_unlock(&devices_lock);
	return err;
}

/* Releases the vectors of the optional connections that the server has not granted. */
void trs_device_trim_vectors(struct trs_link *link)
{
	struct trs_rdma_link *rdma_link = to_rdma_link(link);

	mutex_lock(&devices_lock);
	trs_vectors_shrink(&rdma_link->device->vectors, &rdma_link->vectors,
			   trs_link_count_unpolled_conns(link));
	mutex_unlock(&devices_lock);
}

unsigned int trs_device_get_vector(const struct trs_conn *conn)
{
	const struct trs_rdma_link *rdma_link = to_rdma_link(conn->link);

	return trs_get_vector(&rdma_link->device->vectors, &rdma_link->vectors, conn->index);
}

struct workqueue_struct *trs_device_get_connect_wq(const struct trs_link *link)
{
	return to_rdma_link(link)->device->connect_wq;
}

void trs_device_detach(struct trs_link *link)
{
	struct trs_rdma_link *rdma_link = to_rdma_link(link);

	if (!rdma_link->device)
		return;
	mutex_lock(&devices_lock);
	trs_vectors_shrink(&rdma_link->device->vectors, &rdma_link->vectors, 0);
	list_del(&rdma_link->device_node);
	mutex_unlock(&devices_lock);
	wake_up_all(&link_detached);
}

/* For an attached link of a server: whether an earlier attempt of its path is being accepted. */
bool trs_device_is_accepting_path(const struct trs_link *link)
{
	struct trs_rdma_link *rdma_link;
	bool found = false;

	mutex_lock(&devices_lock);
	list_for_each_entry(rdma_link, &to_rdma_link(link)->device->links, device_node) {
		const struct trs_link *other = from_rdma_link(rdma_link);

		found |= other != link && atomic_read(&other->nr_deferred_accepts) &&
			 uuid_equal(&other->name.session, &link->name.session) &&
			 trs_route_equal(&other->route, &link->route);
	}
	mutex_unlock(&devices_lock);
	return found;
}

static void offer_ib_port(struct ib_device *ib, u32 port, struct trs_ib_source *source)
{
	enum ib_port_state state;
	union ib_gid gid;

	if (rdma_protocol_ib(ib, port) && !rdma_query_gid(ib, port, 0, &gid) &&
	    !ib_get_cached_port_state(ib, port, &state))
		trs_ib_source_add_port(source, gid.raw, state == IB_PORT_ACTIVE);
}

/* Offers every InfiniBand port to @source. */
void trs_devices_find_ib_source(struct trs_ib_source *source)
{
	struct trs_device *device;
	u32 port;

	mutex_lock(&devices_lock);
	list_for_each_entry(device, &devices, node) {
		rdma_for_each_port(device->ib, port)
			offer_ib_port(device->ib, port, source);
	}
	mutex_unlock(&devices_lock);
}

static void handle_device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct trs_device *device = container_of(handler, struct trs_device, events);
	struct trs_rdma_link *rdma_link;

	if (event->event != IB_EVENT_PORT_ERR && event->event != IB_EVENT_DEVICE_FATAL)
		return;
	mutex_lock(&devices_lock);
	list_for_each_entry(rdma_link, &device->links, device_node) {
		struct trs_link *link = from_rdma_link(rdma_link);

		if (event->event != IB_EVENT_PORT_ERR || event->element.port_num == link->hca_port)
			trs_link_fail(link, -ENETDOWN, "%s: %s", link->hca_name,
				      ib_event_msg(event->event));
	}
	mutex_unlock(&devices_lock);
}

static void free_device(struct trs_device *device)
{
	if (device->close_wq)
		destroy_workqueue(device->close_wq);
	if (device->connect_wq)
		destroy_workqueue(device->connect_wq);
	if (device->wq)
		destroy_workqueue(device->wq);
	kfree(device);
}

static int add_device(struct ib_device *ib)
{
	unsigned int nr_vectors = max(ib->num_comp_vectors, 1);
	struct trs_device *device;

	device = kzalloc(struct_size(device, vector_loads, nr_vectors), GFP_KERNEL);
	if (!device)
		return -ENOMEM;
	/* WQ_HIGHPRI has its own pool, so other unbound work does not wait for these threads. */
	device->wq = alloc_workqueue("trs_%s", WQ_MEM_RECLAIM | WQ_UNBOUND | WQ_HIGHPRI,
				     WQ_MAX_ACTIVE, dev_name(&ib->dev));
	device->connect_wq = alloc_workqueue("trs_connect_%s",
					     WQ_MEM_RECLAIM | WQ_UNBOUND | WQ_HIGHPRI,
					     WQ_MAX_ACTIVE, dev_name(&ib->dev));
	device->close_wq = alloc_workqueue("trs_close_%s", WQ_MEM_RECLAIM | WQ_UNBOUND,
					   WQ_MAX_ACTIVE, dev_name(&ib->dev));
	if (!device->wq || !device->connect_wq || !device->close_wq) {
		free_device(device);
		return -ENOMEM;
	}
	if (trs_add_limits_file(ib))
		pr_warn("%s: cannot create the file trs_limits\n", dev_name(&ib->dev));
	device->ib = ib;
	device->vectors = (struct trs_vectors) { nr_vectors, device->vector_loads };
	INIT_LIST_HEAD(&device->links);
	INIT_IB_EVENT_HANDLER(&device->events, ib, handle_device_event);
	ib_register_event_handler(&device->events);
	ib_set_client_data(ib, &client, device);
	mutex_lock(&devices_lock);
	list_add_tail(&device->node, &devices);
	mutex_unlock(&devices_lock);
	return 0;
}

static void remove_device(struct ib_device *ib, void *data)
{
	struct trs_device *device = data;
	struct trs_rdma_link *rdma_link;

	trs_remove_limits_file(ib);
	ib_unregister_event_handler(&device->events);
	mutex_lock(&devices_lock);
	list_del(&device->node);
	list_for_each_entry(rdma_link, &device->links, device_node) {
		struct trs_link *link = from_rdma_link(rdma_link);

		trs_link_fail(link, -ENODEV, "%s was removed", link->hca_name);
	}
	mutex_unlock(&devices_lock);
	wait_event(link_detached, list_empty_careful(&device->links));
	free_device(device);
}

static struct ib_client client = {
	.name = "trs",
	.add = add_device,
	.remove = remove_device,
};

int trs_devices_init(void)
{
	return ib_register_client(&client);
}

void trs_devices_exit(void)
{
	ib_unregister_client(&client);
}
