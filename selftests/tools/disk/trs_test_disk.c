// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A backing device for the selftests: a sparse RAM disk that logs each bio,
 * and can hold or fail I/O. No mainline test device supports secure erase,
 * or lets a later write overtake a held one.
 *
 * Writing "NAME MIB BLOCK_SIZE HAS_CACHE" to the parameter "add" creates
 * /dev/NAME, and writing NAME to "remove" deletes it. /sys/block/NAME/test/:
 *
 *   hold     the number of following bios to hold before they access the data
 *   release  any write completes the held bios, and sets hold to 0
 *   held     the number of held bios
 *   fail     the errno that every bio completes with, or 0
 *   resize   a new size in MiB
 *   log      "OP OFFSET LENGTH fua|- CLASS/LEVEL" for each bio since the last read
 */
#include <linux/blkdev.h>
#include <linux/highmem.h>
#include <linux/ioprio.h>
#include <linux/module.h>
#include <linux/xarray.h>

#define PHYSICAL_BLOCK		4096
#define IO_MIN			SZ_16K
#define IO_OPT			SZ_128K
#define DISCARD_GRANULARITY	SZ_8K
#define MAX_DISCARD		(SZ_64M >> SECTOR_SHIFT)
#define MAX_ERASE		(SZ_16M >> SECTOR_SHIFT)	/* RNBD's field has 16 bits */
#define MAX_ZEROES		(SZ_16M >> SECTOR_SHIFT)

struct test_disk {
	struct list_head node;
	struct gendisk *gendisk;
	struct mutex lock; /* protects the following members */
	struct xarray pages;
	struct bio_list held;
	unsigned int hold;
	unsigned int fail;
	size_t log_len;
	char log[PAGE_SIZE];
};

/* Under the lock of the module's parameters. */
static LIST_HEAD(disks);

static void copy_segment(struct test_disk *disk, u64 pos, u8 *data, size_t len, bool write)
{
	while (len) {
		size_t step = min_t(size_t, len, PAGE_SIZE - offset_in_page(pos));
		u8 *page = xa_load(&disk->pages, pos >> PAGE_SHIFT);

		if (write && !page) {
			page = kzalloc(PAGE_SIZE, GFP_NOIO | __GFP_NOFAIL);
			xa_store(&disk->pages, pos >> PAGE_SHIFT, page, GFP_NOIO | __GFP_NOFAIL);
		}
		if (write)
			memcpy(page + offset_in_page(pos), data, step);
		else if (page)
			memcpy(data, page + offset_in_page(pos), step);
		else
			memset(data, 0, step);
		pos += step;
		data += step;
		len -= step;
	}
}

static void copy_bio(struct test_disk *disk, struct bio *bio)
{
	struct bvec_iter iter;
	struct bio_vec vec;

	bio_for_each_segment(vec, bio, iter) {
		u8 *data = bvec_kmap_local(&vec);

		copy_segment(disk, iter.bi_sector << SECTOR_SHIFT, data, vec.bv_len,
			     bio_op(bio) == REQ_OP_WRITE);
		kunmap_local(data);
	}
}

static void zero_range(struct test_disk *disk, u64 start, u64 end)
{
	unsigned long index;
	u8 *page;

	xa_for_each_range(&disk->pages, index, page, start >> PAGE_SHIFT, (end - 1) >> PAGE_SHIFT) {
		u64 base = (u64)index << PAGE_SHIFT;
		u64 from = max(start, base);

		memset(page + (from - base), 0, min(end, base + PAGE_SIZE) - from);
	}
}

static void complete_bio(struct test_disk *disk, struct bio *bio)
{
	u64 pos = bio->bi_iter.bi_sector << SECTOR_SHIFT;

	mutex_lock(&disk->lock);
	if (disk->fail)
		bio->bi_status = errno_to_blk_status(-disk->fail);
	else if (bio_op(bio) == REQ_OP_READ || bio_op(bio) == REQ_OP_WRITE)
		copy_bio(disk, bio);
	else if (bio->bi_iter.bi_size)
		zero_range(disk, pos, pos + bio->bi_iter.bi_size);
	mutex_unlock(&disk->lock);
	bio_endio(bio);
}

static const char *get_op_name(struct bio *bio)
{
	if (bio->bi_opf & REQ_PREFLUSH)
		return "flush";
	switch (bio_op(bio)) {
	case REQ_OP_READ:
		return "read";
	case REQ_OP_WRITE:
		return "write";
	case REQ_OP_DISCARD:
		return "discard";
	case REQ_OP_SECURE_ERASE:
		return "erase";
	case REQ_OP_WRITE_ZEROES:
		return bio->bi_opf & REQ_NOUNMAP ? "zero" : "punch";
	default:
		return "other";
	}
}

static void log_bio(struct test_disk *disk, struct bio *bio)
{
	if (disk->log_len >= sizeof(disk->log) - 1)
		return;
	disk->log_len += scnprintf(disk->log + disk->log_len, sizeof(disk->log) - disk->log_len,
				   "%s %llu %u %s %u/%u\n", get_op_name(bio),
				   (u64)bio->bi_iter.bi_sector << SECTOR_SHIFT,
				   bio->bi_iter.bi_size, bio->bi_opf & REQ_FUA ? "fua" : "-",
				   (u32)IOPRIO_PRIO_CLASS(bio->bi_ioprio),
				   (u32)IOPRIO_PRIO_DATA(bio->bi_ioprio));
}

static void test_submit_bio(struct bio *bio)
{
	struct test_disk *disk = bio->bi_bdev->bd_disk->private_data;
	bool hold;

	mutex_lock(&disk->lock);
	log_bio(disk, bio);
	hold = disk->hold;
	if (hold) {
		disk->hold--;
		bio_list_add(&disk->held, bio);
	}
	mutex_unlock(&disk->lock);
	if (!hold)
		complete_bio(disk, bio);
}

static void release_held_bios(struct test_disk *disk)
{
	struct bio_list held;
	struct bio *bio;

	mutex_lock(&disk->lock);
	held = disk->held;
	bio_list_init(&disk->held);
	disk->hold = 0;
	mutex_unlock(&disk->lock);
	while ((bio = bio_list_pop(&held)))
		complete_bio(disk, bio);
}

static void test_free_disk(struct gendisk *gendisk)
{
	struct test_disk *disk = gendisk->private_data;
	unsigned long index;
	u8 *page;

	xa_for_each(&disk->pages, index, page)
		kfree(page);
	xa_destroy(&disk->pages);
	kfree(disk);
}

static const struct block_device_operations test_fops = {
	.owner = THIS_MODULE,
	.submit_bio = test_submit_bio,
	.free_disk = test_free_disk,
};

static struct test_disk *to_test_disk(struct device *dev)
{
	return dev_to_disk(dev)->private_data;
}

static ssize_t hold_store(struct device *dev, struct device_attribute *attr, const char *text,
			  size_t len)
{
	return kstrtouint(text, 0, &to_test_disk(dev)->hold) ?: len;
}

static ssize_t fail_store(struct device *dev, struct device_attribute *attr, const char *text,
			  size_t len)
{
	return kstrtouint(text, 0, &to_test_disk(dev)->fail) ?: len;
}

static ssize_t release_store(struct device *dev, struct device_attribute *attr, const char *text,
			     size_t len)
{
	release_held_bios(to_test_disk(dev));
	return len;
}

static ssize_t resize_store(struct device *dev, struct device_attribute *attr, const char *text,
			    size_t len)
{
	u64 mib;

	if (kstrtou64(text, 0, &mib))
		return -EINVAL;
	set_capacity(dev_to_disk(dev), mib * SZ_1M >> SECTOR_SHIFT);
	return len;
}

static ssize_t held_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct test_disk *disk = to_test_disk(dev);
	unsigned int held;

	mutex_lock(&disk->lock);
	held = bio_list_size(&disk->held);
	mutex_unlock(&disk->lock);
	return sysfs_emit(text, "%u\n", held);
}

static ssize_t log_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct test_disk *disk = to_test_disk(dev);
	ssize_t len;

	mutex_lock(&disk->lock);
	len = sysfs_emit(text, "%.*s", (int)disk->log_len, disk->log);
	disk->log_len = 0;
	mutex_unlock(&disk->lock);
	return len;
}

static DEVICE_ATTR_WO(hold);
static DEVICE_ATTR_WO(fail);
static DEVICE_ATTR_WO(release);
static DEVICE_ATTR_WO(resize);
static DEVICE_ATTR_RO(held);
static DEVICE_ATTR_RO(log);

static struct attribute *test_attrs[] = {
	&dev_attr_hold.attr, &dev_attr_fail.attr, &dev_attr_release.attr,
	&dev_attr_resize.attr, &dev_attr_held.attr, &dev_attr_log.attr, NULL
};

static const struct attribute_group test_group = { .name = "test", .attrs = test_attrs };
static const struct attribute_group *test_groups[] = { &test_group, NULL };

#ifdef BLK_FEAT_WRITE_CACHE
static struct gendisk *alloc_gendisk(unsigned int block_size, bool has_cache)
{
	struct queue_limits limits = {
		.features = has_cache ? BLK_FEAT_WRITE_CACHE | BLK_FEAT_FUA : 0,
		.logical_block_size = block_size,
		.physical_block_size = PHYSICAL_BLOCK,
		.io_min = IO_MIN,
		.io_opt = IO_OPT,
		.discard_granularity = DISCARD_GRANULARITY,
		.max_hw_discard_sectors = MAX_DISCARD,
		.max_secure_erase_sectors = MAX_ERASE,
		.max_write_zeroes_sectors = MAX_ZEROES,
	};

	return blk_alloc_disk(&limits, NUMA_NO_NODE);
}
#else
static struct gendisk *alloc_gendisk(unsigned int block_size, bool has_cache)
{
	struct gendisk *gendisk = blk_alloc_disk(NUMA_NO_NODE);

	if (!gendisk)
		return ERR_PTR(-ENOMEM);
	blk_queue_flag_set(QUEUE_FLAG_NONROT, gendisk->queue);
	blk_queue_write_cache(gendisk->queue, has_cache, has_cache);
	blk_queue_logical_block_size(gendisk->queue, block_size);
	blk_queue_physical_block_size(gendisk->queue, PHYSICAL_BLOCK);
	blk_queue_io_min(gendisk->queue, IO_MIN);
	blk_queue_io_opt(gendisk->queue, IO_OPT);
	gendisk->queue->limits.discard_granularity = DISCARD_GRANULARITY;
	blk_queue_max_discard_sectors(gendisk->queue, MAX_DISCARD);
	blk_queue_max_secure_erase_sectors(gendisk->queue, MAX_ERASE);
	blk_queue_max_write_zeroes_sectors(gendisk->queue, MAX_ZEROES);
	return gendisk;
}
#endif

static int add_test_disk(const char *text, const struct kernel_param *param)
{
	unsigned int mib, block_size, has_cache;
	char name[DISK_NAME_LEN];
	struct gendisk *gendisk;
	struct test_disk *disk;
	int err;

	if (sscanf(text, "%31s %u %u %u", name, &mib, &block_size, &has_cache) != 4)
		return -EINVAL;
	gendisk = alloc_gendisk(block_size, has_cache);
	if (IS_ERR(gendisk))
		return PTR_ERR(gendisk);
	disk = kzalloc(sizeof(*disk), GFP_KERNEL);
	if (!disk) {
		put_disk(gendisk);
		return -ENOMEM;
	}
	mutex_init(&disk->lock);
	xa_init(&disk->pages);
	disk->gendisk = gendisk;
	gendisk->private_data = disk;
	gendisk->fops = &test_fops;
	gendisk->flags |= GENHD_FL_NO_PART;
	strscpy(gendisk->disk_name, name, sizeof(gendisk->disk_name));
	set_capacity(gendisk, (u64)mib * SZ_1M >> SECTOR_SHIFT);
	err = device_add_disk(NULL, gendisk, test_groups);
	if (err) {
		put_disk(gendisk);
		kfree(disk);
		return err;
	}
	list_add(&disk->node, &disks);
	return 0;
}

static void destroy_test_disk(struct test_disk *disk)
{
	list_del(&disk->node);
	release_held_bios(disk);
	del_gendisk(disk->gendisk);
	put_disk(disk->gendisk);
}

static int remove_test_disk(const char *name, const struct kernel_param *param)
{
	struct test_disk *disk;

	list_for_each_entry(disk, &disks, node) {
		if (sysfs_streq(name, disk->gendisk->disk_name)) {
			destroy_test_disk(disk);
			return 0;
		}
	}
	return -ENOENT;
}

module_param_call(add, add_test_disk, NULL, NULL, 0200);
module_param_call(remove, remove_test_disk, NULL, NULL, 0200);

static void __exit test_disk_exit(void)
{
	while (!list_empty(&disks))
		destroy_test_disk(list_first_entry(&disks, struct test_disk, node));
}
module_exit(test_disk_exit);

MODULE_DESCRIPTION("Backing device for the trs selftests");
MODULE_LICENSE("GPL");
