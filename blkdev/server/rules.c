// SPDX-License-Identifier: GPL-2.0-or-later
/* Evaluates an allow list. Pure: also compiled in user space. */
#include <linux/kernel.h>

#include "rules.h"

static_assert(TRS_MAX_RULES <= 64, "key_mask has one bit for each rule");

static bool matches_rule(const struct trs_allow_list *list, unsigned int index,
			 const struct trs_credentials *credentials)
{
	const struct trs_rule *rule = &list->rules[index];

	if (rule->key && !((credentials->key_mask >> index) & 1))
		return false;
	return !rule->prefix.addr.kind ||
	       trs_prefix_matches_origin(&rule->prefix, credentials->origin);
}

bool trs_allow_list_admits_transport(const struct trs_allow_list *list,
				     enum trs_transport_type transport)
{
	return transport != TRS_TRANSPORT_TCP || list->tcp;
}

bool trs_allow_list_admits(const struct trs_allow_list *list,
			   const struct trs_credentials *credentials)
{
	unsigned int index;

	if (credentials->requires_rnbd && !list->rnbd)
		return false;
	if (list->tls && !credentials->has_tls)
		return false;
	if (!trs_allow_list_admits_transport(list, credentials->origin->transport))
		return false;
	for (index = 0; index < list->nr_rules; index++) {
		if (matches_rule(list, index, credentials))
			return true;
	}
	return false;
}

/* Every path of a session that has an export open must be allowed. */
enum trs_session_admission trs_decide_session_admission(unsigned int nr_allowed_paths,
							unsigned int nr_denied_paths,
							bool may_disconnect)
{
	if (!nr_denied_paths)
		return TRS_SESSION_ADMIT;
	return nr_allowed_paths && may_disconnect ? TRS_SESSION_DISCONNECT_DENIED_PATHS :
						    TRS_SESSION_REJECT;
}
