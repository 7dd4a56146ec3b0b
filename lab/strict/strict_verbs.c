// SPDX-License-Identifier: GPL-2.0-or-later
/* Control verbs that check the profile's limits, and that sleep or fail as firmware commands do. */

#include "strict_device.h"

static const char *const verb_names[STRICT_VERB_COUNT] = {
	[STRICT_ALLOC_PD] = "alloc_pd",
	[STRICT_CREATE_CQ] = "create_cq",
	[STRICT_CREATE_QP] = "create_qp",
	[STRICT_MODIFY_QP] = "modify_qp",
	[STRICT_MODIFY_QP_ERROR] = "modify_qp_error",
	[STRICT_ALLOC_MR] = "alloc_mr",
	[STRICT_DEALLOC_PD] = "dealloc_pd",
	[STRICT_DESTROY_CQ] = "destroy_cq",
	[STRICT_DESTROY_QP] = "destroy_qp",
	[STRICT_DEREG_MR] = "dereg_mr",
};

static typeof_member(struct ib_device, ops) rxe_ops;

/* Sleeps before the verb takes effect, which is the worst case for its caller. */
static int run_command(struct ib_device *ibdev, enum strict_verb verb)
{
	struct strict_device *device = to_strict(ibdev);
	u32 delay_ms = READ_ONCE(device->delay_ms);

	might_sleep();
	atomic_inc(&device->verb_counts[verb]);
	if (delay_ms && test_bit(verb, &device->delay_verbs.members)) {
		atomic_inc(&device->sleeping_verbs);
		wait_event_timeout(device->delay_changed, READ_ONCE(device->delay_ms) != delay_ms,
				   msecs_to_jiffies(delay_ms));
		atomic_dec(&device->sleeping_verbs);
	}
	return test_bit(verb, &device->fail_verbs.members) ? -EIO : 0;
}

static int alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return run_command(pd->device, STRICT_ALLOC_PD) ?: rxe_ops.alloc_pd(pd, udata);
}

static int dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	run_command(pd->device, STRICT_DEALLOC_PD);
	return rxe_ops.dealloc_pd(pd, udata);
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *bundle)
{
	struct strict_device *device = to_strict(cq->device);
	struct strict_cq *state = &to_rcq(cq)->strict;
	int error;

	if (!strict_check_limit(cq->device, "comp_vector", attr->comp_vector,
				cq->device->num_comp_vectors - 1))
		return -EINVAL;
	state->size = attr->cqe;
	state->vector = attr->comp_vector;
	error = run_command(cq->device, STRICT_CREATE_CQ) ?: rxe_ops.create_cq(cq, attr, bundle);
	if (error)
		return error;
	guard(mutex)(&device->cqs_lock);
	list_add_tail(&state->entry, &device->cqs);
	return 0;
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	int error;

	run_command(cq->device, STRICT_DESTROY_CQ);
	error = rxe_ops.destroy_cq(cq, udata);
	if (error)
		return error;
	guard(mutex)(&to_strict(cq->device)->cqs_lock);
	list_del(&to_rcq(cq)->strict.entry);
	return 0;
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct ib_qp_cap requested = attr->cap;
	int error;

	if (!udata && !strict_check_limit(qp->device, "max_send_sge", requested.max_send_sge,
					  qp->device->attrs.max_send_sge))
		return -EINVAL;
	to_rqp(qp)->strict.cap = requested;
	error = run_command(qp->device, STRICT_CREATE_QP) ?: rxe_ops.create_qp(qp, attr, udata);
	if (!udata)
		attr->cap = requested;
	return error;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	bool is_stop = (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_ERR;
	int error = run_command(qp->device, is_stop ? STRICT_MODIFY_QP_ERROR : STRICT_MODIFY_QP);

	if (error && is_stop && !udata)
		to_rqp(qp)->strict.stop_failed = true;
	return error ?: rxe_ops.modify_qp(qp, attr, mask, udata);
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	run_command(qp->device, STRICT_DESTROY_QP);
	strict_finish_late_work(to_rqp(qp));
	return rxe_ops.destroy_qp(qp, udata);
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 page_count)
{
	u32 limit = pd->device->attrs.max_fast_reg_page_list_len;
	int error;

	if (!strict_check_limit(pd->device, "max_num_sg", page_count, limit))
		return ERR_PTR(-EINVAL);
	error = run_command(pd->device, STRICT_ALLOC_MR);
	return error ? ERR_PTR(error) : rxe_ops.alloc_mr(pd, type, page_count);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	/* A PD's own MR is part of dealloc_pd. */
	if (mr->type != IB_MR_TYPE_DMA)
		run_command(mr->device, STRICT_DEREG_MR);
	return rxe_ops.dereg_mr(mr, udata);
}

static int map_mr_sg(struct ib_mr *mr, struct scatterlist *list, int count, unsigned int *offset)
{
	u64 page_sizes = mr->device->attrs.page_size_cap;

	if (!is_power_of_2(mr->page_size) || !(mr->page_size & page_sizes)) {
		strict_report_violation(to_strict(mr->device),
					"page_size is %#x, and page_size_cap is %#llx",
					mr->page_size, page_sizes);
		return -EINVAL;
	}
	return rxe_ops.map_mr_sg(mr, list, count, offset);
}

static int get_delay(void *data, u64 *value)
{
	struct strict_device *device = data;

	*value = READ_ONCE(device->delay_ms);
	return 0;
}

static int set_delay(void *data, u64 value)
{
	struct strict_device *device = data;

	if (value > U32_MAX)
		return -ERANGE;
	WRITE_ONCE(device->delay_ms, value);
	wake_up_all(&device->delay_changed);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(delay_fops, get_delay, set_delay, "%llu\n");

/* Accepts names of verbs, "all" and "none", separated by spaces or commas. */
static ssize_t write_verb_set(struct file *file, const char __user *buffer, size_t size,
			      loff_t *position)
{
	char *text __free(kfree) = memdup_user_nul(buffer, size);
	struct strict_verb_set *set = file->private_data;
	unsigned long members = 0;
	char *rest = text, *name;

	if (IS_ERR(text))
		return PTR_ERR(text);
	while ((name = strsep(&rest, " ,\n"))) {
		int verb = match_string(verb_names, STRICT_VERB_COUNT, name);

		if (verb >= 0 && test_bit(verb, &set->allowed))
			members |= BIT(verb);
		else if (!strcmp(name, "all"))
			members = set->allowed;
		else if (*name && strcmp(name, "none"))
			return -EINVAL;
	}
	WRITE_ONCE(set->members, members);
	return size;
}

static const struct file_operations verb_set_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = write_verb_set,
};

static int verb_counts_show(struct seq_file *file, void *unused)
{
	struct strict_device *device = file->private;
	int verb;

	for (verb = 0; verb < STRICT_VERB_COUNT; verb++)
		seq_printf(file, "%s %d\n", verb_names[verb],
			   atomic_read(&device->verb_counts[verb]));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(verb_counts);

/* Omits the CQs of user space and the one for connection management. */
static int cq_vectors_show(struct seq_file *file, void *unused)
{
	struct strict_device *device = file->private;
	struct rxe_cq *cq;

	guard(mutex)(&device->cqs_lock);
	list_for_each_entry(cq, &device->cqs, strict.entry) {
		const char *context = "workqueue";

		if (cq->is_user || !strcmp(cq->ibcq.res.kern_name, "ib_core"))
			continue;
		if (cq->ibcq.poll_ctx == IB_POLL_SOFTIRQ)
			context = "softirq";
		else if (cq->ibcq.poll_ctx == IB_POLL_DIRECT)
			context = "direct";
		seq_printf(file, "%u %s\n", cq->strict.vector, context);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cq_vectors);

static void add_verb_files(struct strict_device *device)
{
	struct dentry *directory = device->directory;

	debugfs_create_file_unsafe("delay_ms", 0644, directory, device, &delay_fops);
	debugfs_create_file("delay_verbs", 0200, directory, &device->delay_verbs, &verb_set_fops);
	debugfs_create_file("fail_verbs", 0200, directory, &device->fail_verbs, &verb_set_fops);
	debugfs_create_atomic_t("sleeping_verbs", 0444, directory, &device->sleeping_verbs);
	debugfs_create_file("verb_counts", 0444, directory, device, &verb_counts_fops);
	debugfs_create_file("cq_vectors", 0444, directory, device, &cq_vectors_fops);
}

void strict_reset_verb_files(struct strict_device *device)
{
	int verb;

	set_delay(device, 0);
	WRITE_ONCE(device->delay_verbs.members, device->delay_verbs.allowed);
	WRITE_ONCE(device->fail_verbs.members, 0);
	for (verb = 0; verb < STRICT_VERB_COUNT; verb++)
		atomic_set(&device->verb_counts[verb], 0);
}

void strict_wrap_verbs(struct ib_device *ibdev)
{
	struct strict_device *device = to_strict(ibdev);

	init_waitqueue_head(&device->delay_changed);
	mutex_init(&device->cqs_lock);
	INIT_LIST_HEAD(&device->cqs);
	device->delay_verbs.allowed = BIT(STRICT_VERB_COUNT) - 1;
	device->fail_verbs.allowed = BIT(STRICT_DEALLOC_PD) - 1;
	strict_reset_verb_files(device);
	add_verb_files(device);

	rxe_ops = ibdev->ops;
	ibdev->ops.alloc_pd = alloc_pd;
	ibdev->ops.dealloc_pd = dealloc_pd;
	ibdev->ops.create_cq = create_cq;
	ibdev->ops.destroy_cq = destroy_cq;
	ibdev->ops.create_qp = create_qp;
	ibdev->ops.modify_qp = modify_qp;
	ibdev->ops.destroy_qp = destroy_qp;
	ibdev->ops.alloc_mr = alloc_mr;
	ibdev->ops.dereg_mr = dereg_mr;
	ibdev->ops.map_mr_sg = map_mr_sg;
}
