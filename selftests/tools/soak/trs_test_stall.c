// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The device-mapper target "stall DEVICE". Writing N to the parameter stall_ms
 * holds the next few writes for N ms while later ones overtake them, as in a disk
 * that is retrying. dm-delay changes its delay only after draining.
 */
#include <linux/device-mapper.h>
#include <linux/module.h>

#define WRITES_PER_STALL	4

struct stalled_bio {
	struct delayed_work work;
};

static unsigned int stall_ms;
static atomic_t remaining_write_count;

static void submit_stalled_bio(struct work_struct *work)
{
	struct stalled_bio *stalled_bio = container_of(work, struct stalled_bio, work.work);

	dm_submit_bio_remap(dm_bio_from_per_bio_data(stalled_bio, sizeof(*stalled_bio)), NULL);
}

static int stall_map(struct dm_target *target, struct bio *bio)
{
	struct stalled_bio *stalled_bio = dm_per_bio_data(bio, sizeof(*stalled_bio));
	struct dm_dev *lower_device = target->private;

	bio_set_dev(bio, lower_device->bdev);
	if (bio_op(bio) != REQ_OP_WRITE || atomic_dec_if_positive(&remaining_write_count) < 0)
		return DM_MAPIO_REMAPPED;
	INIT_DELAYED_WORK(&stalled_bio->work, submit_stalled_bio);
	schedule_delayed_work(&stalled_bio->work, msecs_to_jiffies(READ_ONCE(stall_ms)));
	return DM_MAPIO_SUBMITTED;
}

static int stall_create(struct dm_target *target, unsigned int argc, char **argv)
{
	if (argc != 1)
		return -EINVAL;
	target->num_flush_bios = 1;
	target->accounts_remapped_io = true;
	target->per_io_data_size = sizeof(struct stalled_bio);
	return dm_get_device(target, argv[0], dm_table_get_mode(target->table),
			     (struct dm_dev **)&target->private);
}

static void stall_destroy(struct dm_target *target)
{
	dm_put_device(target, target->private);
}

static int stall_iterate_devices(struct dm_target *target, iterate_devices_callout_fn visit,
				 void *data)
{
	return visit(target, target->private, 0, target->len, data);
}

static struct target_type stall_target = {
	.name = "stall",
	.version = { 1, 0, 0 },
	.module = THIS_MODULE,
	.ctr = stall_create,
	.dtr = stall_destroy,
	.map = stall_map,
	.iterate_devices = stall_iterate_devices,
};
module_driver(stall_target, dm_register_target, dm_unregister_target);

static int start_stall(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	if (!err)
		atomic_set(&remaining_write_count, WRITES_PER_STALL);
	return err;
}
module_param_call(stall_ms, start_stall, NULL, &stall_ms, 0200);

MODULE_DESCRIPTION("Stalling backing device for the trs soak");
MODULE_LICENSE("GPL");
