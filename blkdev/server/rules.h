/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_RULES_H
#define TRS_BLKDEV_SERVER_RULES_H

#include "../../transport/address.h"
#include "../../transport/constants.h"

struct trs_key;

/* A path must match both. */
struct trs_rule {
	struct trs_key *key;		/* NULL matches any key, and none */
	struct trs_prefix prefix;	/* TRS_ADDR_NONE matches any address */
};

struct trs_allow_list {
	bool rnbd;			/* also admits the protocols that require this */
	bool tcp;			/* also admits TCP paths */
	bool tls;			/* admits only paths with TLS */
	unsigned int nr_rules;
	struct trs_rule rules[TRS_MAX_RULES];
};

/* What a path presents to one allow list. */
struct trs_credentials {
	const struct trs_origin *origin;
	bool requires_rnbd;
	u64 key_mask;			/* bit N is set if the path has the key of rule N */
	bool has_tls;
};

enum trs_session_admission {
	TRS_SESSION_ADMIT,
	TRS_SESSION_DISCONNECT_DENIED_PATHS,
	TRS_SESSION_REJECT,
};

bool trs_allow_list_admits_transport(const struct trs_allow_list *list,
				     enum trs_transport_type transport);
bool trs_allow_list_admits(const struct trs_allow_list *list,
			   const struct trs_credentials *credentials);
enum trs_session_admission trs_decide_session_admission(unsigned int nr_allowed_paths,
							unsigned int nr_denied_paths,
							bool may_disconnect);

#endif
