// SPDX-License-Identifier: GPL-2.0-or-later
/* Editing an export's allow list. */
#include "../../multipath/server/lock.h"
#include "../../transport/psk.h"
#include "access.h"
#include "admission.h"
#include "registry.h"

#define IPV4_PREFIX_BITS	96
#define MAX_LIST_TEXT_LEN	4095	/* sysfs shows one page */

/* A rule as it is written, before its key has been loaded. */
struct rule_text {
	char key_name[TRS_KEY_NAME_SIZE];	/* empty for no key */
	struct trs_prefix prefix;
};

static char *format_rule(const char *key_name, const struct trs_prefix *prefix, char *text)
{
	size_t len = 0;

	if (key_name[0])
		len = scnprintf(text, TRS_RULE_TEXT_SIZE, "key:%s%s", key_name,
				prefix->addr.kind ? "@" : "");
	else
		strscpy(text, "any", TRS_RULE_TEXT_SIZE);
	if (!prefix->addr.kind)
		return text;
	len += strlen(trs_format_addr(&prefix->addr, text + len));
	snprintf(text + len, TRS_RULE_TEXT_SIZE - len, "/%u",
		 prefix->bits - (prefix->addr.kind == TRS_ADDR_IPV4 ? IPV4_PREFIX_BITS : 0));
	return text;
}

char *trs_format_rule(const struct trs_rule *rule, char *text)
{
	return format_rule(rule->key ? rule->key->name : "", &rule->prefix, text);
}

static const char *parse_key_rule(const char *text, struct rule_text *rule)
{
	/* A key's name may contain "@" too. */
	const char *separator = strstr(text, "@ip:") ?: strstr(text, "@gid:") ?:
				strstr(text, "@tcp:");
	size_t len = separator ? separator - text : strlen(text);

	if (!len)
		return "has a key name that is empty";
	if (len > TRS_KEY_NAME_MAX)
		return "has a key name that is too long (maximum 63 characters)";
	memcpy(rule->key_name, text, len);
	return separator ? trs_parse_prefix(separator + 1, &rule->prefix) : NULL;
}

static int parse_rule(const char *text, struct rule_text *rule, struct trs_error *error)
{
	const char *error_message = NULL;

	memset(rule, 0, sizeof(*rule));
	if (str_has_prefix(text, "key:"))
		error_message = parse_key_rule(text + strlen("key:"), rule);
	else if (strcmp(text, "any"))
		error_message = trs_parse_prefix(text, &rule->prefix);
	return error_message ?
	       trs_set_error(error, -EINVAL, "allow rule \"%.128s\" %s", text, error_message) : 0;
}

static void release_rule(struct trs_rule *rule)
{
	if (rule->key)
		trs_psk_remove_server_key(rule->key);
	trs_key_put(rule->key);
}

/* For an export that is in no list. */
void trs_rules_free(struct trs_allow_list *list)
{
	while (list->nr_rules)
		release_rule(&list->rules[--list->nr_rules]);
}

/* Compares rules by their text. Returns an index, or -1. */
static int find_rule(const struct trs_allow_list *list, const char *text)
{
	char other[TRS_RULE_TEXT_SIZE];
	unsigned int index;

	trs_assert_config_locked();
	for (index = 0; index < list->nr_rules; index++) {
		if (!strcmp(trs_format_rule(&list->rules[index], other), text))
			return index;
	}
	return -1;
}

/* Of the export's file "allow". */
static size_t get_text_len(const struct trs_allow_list *list)
{
	char text[TRS_RULE_TEXT_SIZE];
	unsigned int index;
	size_t len = 0;

	for (index = 0; index < list->nr_rules; index++)
		len += strlen(trs_format_rule(&list->rules[index], text)) + 1;
	return len;
}

struct trs_key *trs_find_key(const char *name)
{
	struct trs_export *export;
	unsigned int index;

	trs_assert_config_locked();
	list_for_each_entry(export, &trs_exports, node) {
		for (index = 0; index < export->allow_list.nr_rules; index++) {
			struct trs_key *key = export->allow_list.rules[index].key;

			if (key && !strcmp(key->name, name))
				return key;
		}
	}
	return NULL;
}

static int append_rule(struct trs_allow_list *list, const struct trs_rule *rule,
		       struct trs_error *error)
{
	struct trs_key *existing_key = rule->key ? trs_find_key(rule->key->name) : NULL;
	char text[TRS_RULE_TEXT_SIZE];

	if (existing_key && !trs_key_equal(existing_key, rule->key))
		return trs_set_error(error, -EKEYREJECTED,
				     "key %s is already in use with a different secret",
				     existing_key->name);
	if (find_rule(list, trs_format_rule(rule, text)) >= 0)
		return 0;
	if (list->nr_rules == TRS_MAX_RULES)
		return trs_set_error(error, -EUSERS, "allow rule limit reached (maximum %d)",
				     TRS_MAX_RULES);
	if (get_text_len(list) + strlen(text) + 1 > MAX_LIST_TEXT_LEN)
		return trs_set_error(error, -EUSERS,
				     "allow rule limit reached (maximum %d characters in all)",
				     MAX_LIST_TEXT_LEN);
	if (rule->key && trs_psk_add_server_key(rule->key))
		return -ENOMEM;
	list->rules[list->nr_rules++] = *rule;
	trs_key_get(rule->key);
	return 0;
}

/**
 * trs_add_rule() - add a rule to an export's allow list
 * @export: the export
 * @text: "any", "key:NAME", NETWORK or "key:NAME@NETWORK". A network is an address with an optional
 *	prefix length
 * @error: receives the message of a failure
 *
 * Context: Process context. A key is loaded from the caller's keyrings.
 * Return: 0, also if the rule exists already, or a negative errno.
 */
int trs_add_rule(struct trs_export *export, const char *text, struct trs_error *error)
{
	struct trs_rule rule = { };
	struct rule_text parsed;
	int err = parse_rule(text, &parsed, error);

	if (err)
		return err;
	rule.prefix = parsed.prefix;
	rule.key = parsed.key_name[0] ? trs_key_load(parsed.key_name, error) : NULL;
	if (IS_ERR(rule.key))
		return PTR_ERR(rule.key);
	trs_config_lock();
	err = append_rule(&export->allow_list, &rule, error);
	trs_update_handles(export);
	trs_config_unlock();
	trs_key_put(rule.key);
	return err;
}

/* Turning TCP off takes the TCP paths from the export's handles. */
void trs_set_tcp_access(struct trs_export *export, bool admits_tcp)
{
	trs_config_lock();
	WRITE_ONCE(export->allow_list.tcp, admits_tcp);
	trs_enforce_rules(export);
	trs_config_unlock();
}

/* Requiring TLS admits TCP, and ends the handles and paths that lack TLS. */
void trs_set_tls_requirement(struct trs_export *export, bool requires_tls)
{
	trs_config_lock();
	WRITE_ONCE(export->allow_list.tls, requires_tls);
	if (requires_tls) {
		WRITE_ONCE(export->allow_list.tcp, true);
		trs_enforce_rules(export);
	}
	trs_config_unlock();
}

/**
 * trs_remove_rule() - remove a rule, and end the handles and paths that needed it
 * @export: the export
 * @text: as for trs_add_rule()
 * @error: receives the message of a failure
 *
 * Context: Process context.
 * Return: 0, -EINVAL or -ENOENT.
 */
int trs_remove_rule(struct trs_export *export, const char *text, struct trs_error *error)
{
	struct trs_allow_list *list = &export->allow_list;
	char canonical[TRS_RULE_TEXT_SIZE];
	struct rule_text parsed;
	int index;

	if (parse_rule(text, &parsed, error))
		return -EINVAL;
	text = format_rule(parsed.key_name, &parsed.prefix, canonical);
	trs_config_lock();
	index = find_rule(list, text);
	if (index >= 0) {
		release_rule(&list->rules[index]);
		list->nr_rules--;
		memmove(list->rules + index, list->rules + index + 1,
			(list->nr_rules - index) * sizeof(*list->rules));
		trs_enforce_rules(export);
	}
	trs_config_unlock();
	if (index < 0)
		return trs_set_error(error, -ENOENT, "export %.100s has no rule \"%.100s\"",
				     export->name, text);
	return 0;
}
