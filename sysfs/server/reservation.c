// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of an export's persistent reservation. */
#include <linux/module.h>

#include "../../blkdev/server/admin.h"
#include "../../blkdev/server/reservation_rules.h"
#include "../../multipath/server/lock.h"
#include "../common.h"
#include "../listing.h"
#include "reservation.h"

static ssize_t reservation_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_export *export = trs_sysfs_get_object(kobj);
	const struct trs_reservation_state *state;
	ssize_t len;

	trs_config_lock();
	state = export->metadata.reservation;
	len = sysfs_emit(page, "%s %u\n", trs_get_reservation_type_name(le32_to_cpu(state->type)),
			 le32_to_cpu(state->generation));
	trs_config_unlock();
	return len;
}
static TRS_ATTR_RO(reservation);

static void registrants_list(struct kobject *kobj, struct trs_sysfs_listing *listing)
{
	struct trs_export *export = trs_sysfs_get_object(kobj);
	const struct trs_reservation_state *state;
	unsigned int index, count;

	trs_config_lock();
	state = export->metadata.reservation;
	count = trs_count_registrants(state);
	for (index = 0; index < count; index++) {
		const struct trs_registrant *registrant = &state->registrants[index];

		trs_listing_add_line(listing, "%pUb %#llx %s", &registrant->host_id,
				     le64_to_cpu(registrant->key),
				     trs_is_holder(state, &registrant->host_id) ? "holder" : "-");
	}
	trs_config_unlock();
}

TRS_LISTING_ATTR(registrants);

static ssize_t reservation_conflicts_show(struct kobject *kobj, struct kobj_attribute *attr,
					  char *page)
{
	struct trs_export *export = trs_sysfs_get_object(kobj);

	return sysfs_emit(page, "%lu\n", atomic_long_read(&export->reservation_conflicts));
}
static TRS_ATTR_RO(reservation_conflicts);

static int clear_reservation(void *export, char *text, struct trs_error *error)
{
	return trs_expect_one(text, error) ?: trs_export_clear_reservation(export, error);
}

static ssize_t clear_reservation_store(struct kobject *kobj, struct kobj_attribute *attr,
				       const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, clear_reservation, trs_sysfs_get_object(kobj),
			 page, len);
}
static TRS_ATTR_WO(clear_reservation);

static struct attribute *reservation_attrs[] = {
	&reservation_attr.attr,
	&reservation_conflicts_attr.attr,
	&clear_reservation_attr.attr,
	NULL
};

static TRS_BIN_CONST struct bin_attribute *reservation_listings[] = {
	&registrants_attr,
	NULL
};

const struct attribute_group trs_reservation_group = {
	.attrs = reservation_attrs,
	.bin_attrs = reservation_listings,
};
