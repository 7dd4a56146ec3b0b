// SPDX-License-Identifier: GPL-2.0-or-later
/* Validation and negotiation of the handshake. Pure: also compiled in user space. */
#include <linux/export.h>
#include <linux/kernel.h>

#include "handshake.h"

static_assert(sizeof(struct trs_connect_request) == 56);
static_assert(sizeof(struct trs_connect_reply) == 56);

static const char *check_protocol(__le16 magic, __le16 version)
{
	if (le16_to_cpu(magic) != TRS_MAGIC)
		return "wrong magic number";
	if (le16_to_cpu(version) >> 8 != TRS_RTRS_VERSION >> 8)
		return "unknown protocol version";
	return NULL;
}

static const char *check_link_params(const struct trs_link_params *params)
{
	if (!trs_has_native_signature(params))
		return NULL;
	if (!params->version)
		return "native version 0";
	/* The last page is for the descriptors and the header. */
	if (params->inline_read_pages >= params->message_pages ||
	    params->inline_write_pages >= params->message_pages)
		return "an inline limit does not fit the message size";
	return NULL;
}

/**
 * trs_check_connect_request() - validate a received connect request
 * @data: a &struct trs_connect_request, if it is valid
 * @len: the bytes received
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_connect_request(const void *data, size_t len)
{
	const struct trs_connect_request *request = data;
	const char *error_message;

	if (len < sizeof(*request))
		return "connect request is shorter than 56 bytes";
	error_message = check_protocol(request->magic, request->version);
	if (error_message)
		return error_message;
	if (le16_to_cpu(request->nr_conns) > TRS_MAX_CONNS)
		return "too many queue pairs (maximum 512)";
	if (le16_to_cpu(request->conn) >=
	    le16_to_cpu(request->nr_conns) + trs_get_optional_conns(request))
		return "queue pair index out of range";
	return check_link_params(&request->params);
}
EXPORT_SYMBOL_GPL(trs_check_connect_request);

/**
 * trs_check_connect_reply() - validate a received accept or reject
 * @data: a &struct trs_connect_reply, if it is valid
 * @len: the bytes received
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_connect_reply(const void *data, size_t len)
{
	const struct trs_connect_reply *reply = data;

	if (len < sizeof(*reply))
		return "connect reply is shorter than 56 bytes";
	return check_protocol(reply->magic, reply->version) ?: check_link_params(&reply->params);
}
EXPORT_SYMBOL_GPL(trs_check_connect_reply);

/**
 * trs_negotiate_features() - reduce a link's features to those of both ends
 * @features: what this end supports, or after the first connection what the link uses
 * @remote_features: of the connect request or the accept. Zero from an end that has no such field
 * @is_server: a server ignores unknown bits, and a client rejects them
 * @is_first_conn: later connections must reach the same result
 *
 * Context: Any.
 * Return: NULL, or an error message with @features unchanged.
 */
const char *trs_negotiate_features(u16 *features, u16 remote_features, bool is_server,
				   bool is_first_conn)
{
	u16 common_features = *features & remote_features;

	if (!is_server && common_features != remote_features)
		return "the accept has a feature that the request lacks";
	if (!is_first_conn && common_features != *features)
		return "the features differ between connections";
	*features = common_features;
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_negotiate_features);
