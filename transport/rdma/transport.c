// SPDX-License-Identifier: GPL-2.0-or-later
/* The module trs_rdma, and its table of operations. */
#include <linux/module.h>

#include "../registry.h"
#include "close.h"
#include "cm_address.h"
#include "connect.h"
#include "deferred.h"
#include "device.h"
#include "dma.h"
#include "listen.h"
#include "native/buffers.h"
#include "native/ops.h"
#include "rtrs/ops.h"

static const struct trs_transport_ops rdma_transport = {
	.type = TRS_TRANSPORT_RDMA,
	.owner = THIS_MODULE,
	.min_heartbeat_timeout_ms = TRS_MIN_HEARTBEAT_TIMEOUT_MS,
	.native_ops = &trs_native_ops.link_ops,
	.fallback_protocol = &trs_rtrs_protocol,
	.fallback_ops = &trs_rtrs_ops.link_ops,
	.resolve_source = trs_rdma_resolve_source,
	.start_listener = trs_rdma_start_listener,
	.stop_listener = trs_rdma_stop_listener,
	.connect_link = trs_rdma_connect_link,
	.close_link = trs_rdma_close_link,
	.destroy_link = trs_rdma_destroy_link,
	.free_link = trs_rdma_free_link,
	.trim_buffers = trs_buffers_trim,
};

static int __init trs_rdma_init(void)
{
	int err = trs_buffers_init();

	if (err)
		return err;
	err = trs_dma_init();
	if (err)
		goto exit_buffers;
	err = trs_devices_init();
	if (err)
		goto exit_dma;
	trs_deferred_responses_init();
	trs_register_transport(&rdma_transport);
	return 0;

exit_dma:
	trs_dma_exit();
exit_buffers:
	trs_buffers_exit();
	return err;
}
module_init(trs_rdma_init);

static void __exit trs_rdma_exit(void)
{
	trs_unregister_transport(&rdma_transport);
	trs_deferred_responses_exit();
	trs_devices_exit();
	trs_dma_exit();
	trs_buffers_exit();
}
module_exit(trs_rdma_exit);

MODULE_ALIAS("trs-transport-rdma");
MODULE_DESCRIPTION("trs: RDMA transport");
MODULE_LICENSE("GPL");
MODULE_VERSION(TRS_VERSION);
