// SPDX-License-Identifier: GPL-2.0-or-later
/* The client's side of the handshake, as far as all transports share it. */
#include <linux/export.h>

#include "connect.h"
#include "link.h"

/**
 * trs_make_connect_request() - build the fields that identify a connection
 * @link: a client's link
 * @index: of the connection
 *
 * Context: Any.
 * Return: The request, with no features or parameters.
 */
struct trs_connect_request trs_make_connect_request(const struct trs_link *link,
						    unsigned int index)
{
	return (struct trs_connect_request) {
		.magic = cpu_to_le16(TRS_MAGIC),
		.version = cpu_to_le16(TRS_RTRS_VERSION),
		.conn = cpu_to_le16(index),
		.nr_conns = cpu_to_le16(trs_link_count_required_conns(link)),
		.generation = cpu_to_le16(link->name.generation),
		.path = link->name.path,
		.session = link->name.session,
		.flags = TRS_MAY_CREATE | link->nr_optional << TRS_OPTIONAL_SHIFT,
	};
}
EXPORT_SYMBOL_GPL(trs_make_connect_request);

/**
 * trs_link_handle_native_accept() - check an accept's version, and apply its max_io
 * @link: a client's link
 * @reply: the accept
 *
 * Context: Any.
 * Return: 0, or the error with which @link has failed.
 */
int trs_link_handle_native_accept(struct trs_link *link, const struct trs_connect_reply *reply)
{
	if (!trs_has_native_signature(&reply->params) ||
	    reply->params.version != TRS_NATIVE_VERSION)
		return trs_link_fail(link, -EPROTO,
				     "the server selected native version %u, expected %u",
				     reply->params.version, TRS_NATIVE_VERSION);
	link->max_io = min(link->max_io, le32_to_cpu(reply->max_io));
	if (link->max_io < PAGE_SIZE)
		return trs_link_fail(link, -EPROTO,
				     "max_io (%u bytes) is less than a page (%lu bytes)",
				     link->max_io, PAGE_SIZE);
	return 0;
}
EXPORT_SYMBOL_GPL(trs_link_handle_native_accept);

/**
 * trs_link_handle_reject() - fail a link with the reason for the server's reject
 * @link: a client's link
 * @err: the errno in the reject
 * @access_hint: the transport's further causes of -EACCES, to append to the message
 *
 * Context: Any.
 * Return: A negative errno.
 */
int trs_link_handle_reject(struct trs_link *link, int err, const char *access_hint)
{
	link->reject_error = err;
	switch (err) {
	case -EACCES:
		return trs_link_fail(link, err, "no export's allow list admits this address%s",
				     access_hint);
	case -ECONNREFUSED:
		return trs_link_fail(link, err, "the server does not listen on this address");
	case -EUSERS:
		return trs_link_fail(link, err,
				     "the server has too many queue pairs that have not logged in");
	case -ENOBUFS:
		return trs_link_fail(link, -EUSERS,
				     "the server's memory budget does not admit this path (memory_limit_mb)");
	case -EBUSY:
		return trs_link_fail(link, err,
				     "the server's adapter is still accepting an earlier attempt");
	case -EEXIST:
	case -ENXIO:
	case -ECONNRESET:
	case -ENOMEM:
		return trs_link_fail(link, err, "the server refused the path: %pe", ERR_PTR(err));
	default:
		return trs_link_fail(link, -ECONNREFUSED, "the server refused the path: error %d",
				     err);
	}
}
EXPORT_SYMBOL_GPL(trs_link_handle_reject);
