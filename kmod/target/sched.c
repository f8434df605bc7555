// SPDX-License-Identifier: GPL-2.0
/*
 * An I/O command's way through the scheduler: its class's ceilings, its disk's
 * gate, and its link's gate. See Documentation/scheduler.md for why.
 *
 * Each of the three has its own lock, and none is held while another is taken.
 * Whatever lets a command go hands it back to its queue, whose worker takes it
 * to the next. Only a read that has passed its link is sent at once.
 */
#include <linux/blkdev.h>

#include "class.h"
#include "sched.h"
#include "trace.h"

/* A command costs a disk as much as this many bytes do, and a link likewise. */
#define NQT_DISK_OVERHEAD	4096
#define NQT_LINK_OVERHEAD	256

/* Leaves room under the promised 5 s for a late sweep. */
#define NQT_MAX_WAIT_NS		(4500 * NSEC_PER_MSEC)

/* Tells disks apart. Partitions, and files on them, count as their disk. */
static const void *nqt_disk_of(struct nvmet_req *req)
{
	struct super_block *sb;

	if (!req->ns)
		return req->sq->ctrl->subsys;	/* passthru */
	if (req->ns->bdev)
		return req->ns->bdev->bd_disk;

	sb = file_inode(req->ns->file)->i_sb;
	return sb->s_bdev ? (void *)sb->s_bdev->bd_disk : sb;
}

static void nqt_take_class(struct nqt_cmd *cmd)
{
	rcu_read_lock();
	cmd->qos.class = rcu_dereference(cmd->queue->class);
	percpu_ref_get(&cmd->qos.class->ref);
	rcu_read_unlock();

	cmd->qos.stage = NQT_AT_CEILING;
	nqt_count(cmd->qos.class, NQT_IN_FLIGHT, 1);
}

static void nqt_drop_class(struct nqt_cmd *cmd)
{
	nqt_count(cmd->qos.class, NQT_IN_FLIGHT, -1);
	percpu_ref_put(&cmd->qos.class->ref);
	cmd->qos.class = NULL;
}

/* Called under the lock of what holds it, before anyone can let it go. */
void nqt_sched_hold(struct nqt_cmd *cmd, u64 now)
{
	struct nqt_class *class = cmd->qos.class;

	trace_nqt_hold(&cmd->queue->info, &cmd->sqe, cmd->data.length);
	nqt_count(class, NQT_HELD_IOS, !cmd->qos.waited);
	nqt_count(class, NQT_IN_FLIGHT, -1);
	nqt_count(class, NQT_QUEUED, 1);
	cmd->qos.waited = true;
	cmd->qos.held_since = now;
	nqt_sweep_soon();
}

static void nqt_unhold(struct nqt_cmd *cmd)
{
	struct nqt_class *class = cmd->qos.class;

	nqt_count(class, NQT_HELD_NS, ktime_get_ns() - cmd->qos.held_since);
	nqt_count(class, NQT_QUEUED, -1);
	nqt_count(class, NQT_IN_FLIGHT, 1);
}

/* Past its disk's gate, a command stays in the class that it was charged to. */
static bool nqt_has_new_class(struct nqt_cmd *cmd)
{
	return cmd->qos.stage <= NQT_AT_DISK &&
	       cmd->qos.class != rcu_access_pointer(cmd->queue->class);
}

bool nqt_sched_must_leave(struct nqt_cmd *cmd)
{
	if (READ_ONCE(cmd->queue->closing))
		return true;
	return cmd->pins_nvmet && (nqt_stale_status(cmd) || nqt_has_new_class(cmd));
}

/* Hands commands that were held back to their queues. No lock is held. */
void nqt_sched_deliver(struct list_head *released)
{
	struct nqt_cmd *cmd, *next;

	list_for_each_entry_safe(cmd, next, released, entry) {
		nqt_unhold(cmd);
		if (cmd->pins_nvmet)
			nqt_cmd_ready(cmd, NQT_RESUME);
		else
			nqt_send_result(cmd);
	}
}

static bool nqt_take_turn(struct nqt_cmd *cmd, struct nqt_turn *turn, u32 overhead,
			  const void *resource, u32 lane, u64 now)
{
	struct nqt_class *class = cmd->qos.class;

	turn->ticket.class_id = class->id;
	turn->ticket.weight = READ_ONCE(class->weight);
	turn->ticket.cost = overhead + cmd->data.length;
	turn->ticket.disk = cmd->qos.disk;
	turn->ticket.deadline = cmd->qos.deadline;
	return nqt_share_pass(cmd, turn, resource, lane, now);
}

static bool nqt_pass_link(struct nqt_cmd *cmd, u64 now)
{
	struct rdma_cm_id *id = cmd->queue->id;
	u32 lane = id->port_num * NQT_DIRECTIONS + nqt_cmd_direction(cmd);

	return nqt_take_turn(cmd, &cmd->qos.link_turn, NQT_LINK_OVERHEAD, id->device, lane, now);
}

/* Takes @cmd as far as it can go. True if it may start. */
static bool nqt_advance(struct nqt_cmd *cmd, u64 now)
{
	struct nqt_qos *qos = &cmd->qos;

	if (qos->stage == NQT_AT_CEILING) {
		if (READ_ONCE(qos->class->limited) && !nqt_throttle_pass(cmd, now))
			return false;
		qos->stage = NQT_AT_DISK;
	}
	if (!READ_ONCE(nqt_classes_compete))
		return true;

	if (!qos->deadline) {
		qos->deadline = now + NQT_MAX_WAIT_NS;
		qos->disk = nqt_disk_of(&cmd->req);
	}
	if (qos->stage == NQT_AT_DISK &&
	    !nqt_take_turn(cmd, &qos->disk_turn, NQT_DISK_OVERHEAD, qos->disk, 0, now))
		return false;

	/* Data for the host takes its turn on the link once the disk has read it. */
	if (qos->stage == NQT_AT_LINK && nqt_cmd_fetches(cmd) && nqt_links_are_shared())
		return nqt_pass_link(cmd, now);
	return true;
}

/* For a command that nvmet has accepted, and that has no buffers yet. */
bool nqt_sched_admit(struct nqt_cmd *cmd)
{
	struct nqt_qos *qos = &cmd->qos;

	qos->waited = false;
	if (!cmd->queue->info.qid || nvme_is_fabrics(&cmd->sqe))
		return true;

	qos->arrived = ktime_get_ns();
	qos->deadline = 0;
	nqt_take_class(cmd);

	/* Clusters fence with these, so they are counted and never held. */
	return nqt_cmd_is_reservation(cmd) || nqt_advance(cmd, qos->arrived);
}

/* For a command that was held, back in its queue's worker. */
bool nqt_sched_resume(struct nqt_cmd *cmd)
{
	if (nqt_end_if_stale(cmd))
		return false;

	if (unlikely(nqt_has_new_class(cmd))) {
		nqt_drop_class(cmd);
		nqt_take_class(cmd);
	}
	return nqt_advance(cmd, ktime_get_ns());
}

/* For a command that nvmet has completed with data for the host. */
bool nqt_sched_may_send_data(struct nqt_cmd *cmd)
{
	if (!cmd->qos.class || !cmd->qos.deadline || !nqt_links_are_shared())
		return true;
	return nqt_pass_link(cmd, ktime_get_ns());
}

void nqt_sched_fetched(struct nqt_cmd *cmd)
{
	nqt_share_done(&cmd->qos.link_turn, true);
}

static unsigned int nqt_latency_bucket(u64 ns)
{
	u64 units = div_u64(max_t(u64, ns, 1) - 1, NQT_LATENCY_FIRST_US * NSEC_PER_USEC);

	return min_t(unsigned int, fls64(units), NQT_LATENCY_BUCKETS - 1);
}

/* The response is about to be posted. */
void nqt_sched_answered(struct nqt_cmd *cmd)
{
	struct nqt_class *class = cmd->qos.class;
	u8 opcode = cmd->sqe.common.opcode;
	bool served = !cmd->req.cqe->status;
	u32 bytes = served ? cmd->data.length : 0;
	u64 latency;

	if (!class || READ_ONCE(cmd->queue->closing))
		return;

	if (opcode == nvme_cmd_read) {
		nqt_count(class, NQT_READ_IOS, 1);
		nqt_count(class, NQT_READ_BYTES, bytes);
	} else if (opcode == nvme_cmd_write || opcode == nvme_cmd_zone_append) {
		nqt_count(class, NQT_WRITE_IOS, 1);
		nqt_count(class, NQT_WRITE_BYTES, bytes);
	} else {
		nqt_count(class, NQT_OTHER_IOS, 1);
	}

	latency = ktime_get_ns() - cmd->qos.arrived;
	nqt_count(class, NQT_COST, NQT_DISK_OVERHEAD + cmd->data.length);
	nqt_count(class, NQT_LATENCY_NS, latency);
	nqt_count(class, NQT_LATENCY_HISTOGRAM + nqt_latency_bucket(latency), 1);
	nqt_drop_class(cmd);

	/* Data for the host keeps its turns until it has arrived. */
	if (!served || nqt_cmd_direction(cmd) != NQT_TO_HOST)
		nqt_sched_release(cmd, served);
}

/* The command ends. If it still has its class, it never got its answer. */
void nqt_sched_release(struct nqt_cmd *cmd, bool served)
{
	nqt_share_done(&cmd->qos.link_turn, served);
	nqt_share_done(&cmd->qos.disk_turn, served);

	if (unlikely(cmd->qos.class)) {
		nqt_count(cmd->qos.class, NQT_DROPPED_IOS, 1);
		nqt_drop_class(cmd);
	}
}
