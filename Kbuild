# SPDX-License-Identifier: GPL-2.0-or-later
obj-m := trs_transport.o trs_rdma.o trs_tcp.o trs_client.o trs_server.o

trs_transport-y := \
	$(addprefix transport/, address.o budget.o command.o connect.o error.o handshake.o \
		event.o event_format.o event_queue.o \
		heartbeat.o key.o link.o link_size.o listen.o native/wire.o protocol.o psk.o \
		queue_state.o registry.o sockaddr.o trace.o transport.o) \
	transport/listen_addresses.o multipath/auth.o \
	$(addprefix sysfs/, counters.o last_error.o objects.o options.o transport_module.o)

trs_rdma-y := \
	$(addprefix transport/rdma/, adapter.o close.o cm_address.o conn.o connect.o \
		deferred.o device.o device_limits.o dma.o drain.o infiniband.o listen.o \
		mr_pool.o transport.o vectors.o work.o) \
	$(addprefix transport/rdma/native/, batch.o buffers.o bulk.o client.o fragments.o \
		mr_pool.o ops.o receive.o response.o send.o server.o) \
	$(addprefix transport/rdma/rtrs/, admin.o admin_response.o buffer.o chunk_table.o \
		chunks.o client.o login.o ops.o probe.o receive.o request.o rnbd.o send.o \
		server.o session.o uuid.o wire.o)

trs_tcp-y := \
	$(addprefix transport/tcp/, accept.o client.o conn.o connect.o encode.o inline_data.o \
		listen.o pdu.o receive.o send.o server.o socket.o tls.o transport.o)

trs_client-y := \
	$(addprefix multipath/client/, admin.o batch.o failover.o fence.o login.o monitor.o path.o \
		path_control.o policy.o queue_heartbeat.o reconnect.o request.o session.o state.o \
		events.o path_report.o timeout.o trace.o) \
	$(addprefix multipath/client/, denial.o key_change.o temporary.o) \
	blkdev/client/discovery.o sysfs/client/discovery.o \
	$(addprefix multipath/client/decisions/, backoff.o fencing.o heartbeat.o latency.o \
		progress.o queues.o selection.o) \
	$(addprefix blkdev/client/, disk.o events.o flush.o limits.o open.o openers.o partial.o \
		queue.o remap.o revalidate.o state.o throttle.o trace.o) \
	blkdev/client/access_mode.o blkdev/client/handle_command.o blkdev/client/reservation.o \
	$(addprefix sysfs/client/, disk.o event.o module.o path.o session.o stats.o)

trs_client-y += $(addprefix blkdev/client/, label.o mirror.o mirror_control.o quorum.o) \
	sysfs/client/mirror.o

trs_server-y := \
	$(addprefix multipath/server/, dispatch.o fence.o lock.o login.o ops.o paths.o \
		reservation.o reservation_policy.o session.o state.o trace.o \
		events.o path_report.o) \
	blkdev/metadata_format.o blkdev/metadata_legacy.o \
	$(addprefix blkdev/server/, admission.o command.o discovery.o) sysfs/server/listen.o \
	$(addprefix blkdev/server/, access.o admin.o bio.o cache.o cache_policy.o device.o \
		events.o export.o fence.o grant.o handle.o io.o listeners.o loss.o metadata.o \
		open.o page_cache.o payload.o probe.o queue.o registry.o rules.o server.o \
		state.o stats.o status.o throttle.o trace.o writer_table.o writers.o) \
	$(addprefix blkdev/server/, block.o claim.o completion.o file.o file_io.o) \
	blkdev/reservation_format.o sysfs/server/reservation.o \
	$(addprefix blkdev/server/, handle_command.o label.o reservation.o reservation_rules.o) \
	blkdev/server/access_mode.o sysfs/listing.o \
	$(addprefix sysfs/server/, export.o export_stats.o limits.o module.o path.o session.o)

ccflags-y := -I$(src) -I$(obj) -DTRS_VERSION='"$(shell cat $(src)/VERSION)"' \
	-D'pr_fmt(text)="trs: " text'

# The tracing macros include trace.h again, through the search path.
CFLAGS_blkdev/client/trace.o := -I$(src)/blkdev/client
CFLAGS_blkdev/server/trace.o := -I$(src)/blkdev/server
CFLAGS_multipath/client/trace.o := -I$(src)/multipath/client
CFLAGS_multipath/server/trace.o := -I$(src)/multipath/server

# What the kernel has is found by compiling, never from its version number.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/compat/probe $(src)/compat/probes $(CC) \
	$(NOSTDINC_FLAGS) $(LINUXINCLUDE) -include $(srctree)/include/linux/compiler_types.h \
	$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE -DKBUILD_MODNAME='"probe"' > $@

$(obj)/trs_features.h: $(src)/compat/probe $(wildcard $(src)/compat/probes/*.c) FORCE
	$(call if_changed,probe)

targets += trs_features.h
$(addprefix $(obj)/, $(trs_transport-y) $(trs_rdma-y) $(trs_tcp-y) $(trs_client-y) \
	$(trs_server-y)): $(obj)/trs_features.h
