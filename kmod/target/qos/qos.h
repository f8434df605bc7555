/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's interface to a transport. Documentation/scheduler.md has the model.
 *
 * An I/O command goes through these calls, in this order:
 *
 *	nqos_submit()		It may start now, or it is held and the dispatch
 *				callback later returns it for another nqos_submit().
 *	nqos_fetched()		Its data has been read from the host.
 *	nqos_device_done()	Only if nqos_needs_link(). Its data may be sent now,
 *				or the dispatch callback later returns it to be sent.
 *	nqos_responded()	Its response is about to be posted.
 *	nqos_wire_done()	It has ended. This may follow any of the other calls.
 *
 * A "link" is one direction of an RDMA device's port.
 *
 * Calls that take a batch take a shared lock once for all of its commands. Only
 * nqos_needs_link() and nqos_responded() may be called with interrupts disabled, and
 * the scheduler never disables them. Times come from ktime_get_ns().
 */
#ifndef NVMEQOS_QOS_H
#define NVMEQOS_QOS_H

#include <linux/hashtable.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#define NQOS_BATCH	32	/* the most commands in a call: one for each bit of a u32 */
#define NQOS_NAME_SIZE	64	/* for the name of a class, pool, disk or link */
#define NQOS_NQN_SIZE	224

struct config_group;
struct nqos_account;
struct nqos_class;
struct nqos_node;
struct nqos_round;
struct nqos_stage;

enum nqos_op {
	NQOS_READ,
	NQOS_WRITE,
	NQOS_WRITE_ZEROES,
	NQOS_FLUSH,
	NQOS_DISCARD,
	NQOS_OTHER,
};

enum nqos_direction {
	NQOS_TO_HOST,
	NQOS_FROM_HOST,
	NQOS_NO_DATA,
};

/* A command's Access Latency hint. */
enum nqos_hint {
	NQOS_HINT_NORMAL,
	NQOS_HINT_LOW,
	NQOS_HINT_IDLE,
	NQOS_HINTS
};

/* A ticket is a command's state at one stage. It is private to the scheduler. */
struct nqos_ticket {
	struct list_head entry;
	struct nqos_cmd *cmd;
	const struct nqos_class *class;
	struct nqos_node *leaf;
	struct nqos_stage *stage;	/* set while it waits there or is in the window */
	struct nqos_round *round;	/* the measurement that it is a sample of */
	u64 cost;
	u64 since;			/* when it began to wait, or was released */
	bool waiting;
	bool stalled;			/* release it without counting it in the window */
	bool below_share;		/* its tenant or flow was below its share at release */
	bool bypass;			/* it uses no room in the window; see pool.c */
};

struct nqos_cmd {
	/* The transport fills these in before the first nqos_submit(). */
	u64 arrived;
	u64 bytes;			/* read, written or zeroed */
	u32 nsid;
	u32 disk_id;			/* changes when the namespace gets another disk */
	enum nqos_op op;
	enum nqos_direction direction;	/* Write Zeroes counts as NQOS_FROM_HOST */
	enum nqos_hint hint;
	bool uses_link;			/* its data moves by RDMA */
	bool never_waits;		/* count it, but never hold it */

	/* The rest belongs to the scheduler. */
	u8 step;			/* the stage that it has to pass next */
	bool held;			/* it has waited at some stage */
	bool responded;
	bool late;			/* it missed its class's latency target */
	u64 cost;
	u64 ceiling_ns;			/* how long it has waited for ceilings */
	u64 turn_ns;			/* how long it has waited for windows */
	struct nqos_queue *queue;
	struct nqos_account *account;	/* NULL unless it is outstanding */
	struct list_head queue_entry;
	struct nqos_ticket ceiling;
	struct nqos_ticket pool;
	struct nqos_ticket link;
};

/**
 * struct nqos_ops - the transport's callbacks
 * @dispatch: returns a held command to the transport. It may be called in softirq context.
 * @is_stale: returns true if a held command should be dispatched at once, to be failed. It
 *	is called under a spinlock.
 * @disk_name: writes the kernel's name for the disk of a command that is being submitted,
 *	in at most NQOS_NAME_SIZE bytes
 * @class_changed: reports the queue's class, which applies to namespaces that no class
 *	lists. The name is valid until the next call, and is NULL in the last.
 */
struct nqos_ops {
	void (*dispatch)(struct nqos_cmd *cmd);
	bool (*is_stale)(struct nqos_cmd *cmd);
	void (*disk_name)(struct nqos_cmd *cmd, char *name);
	void (*class_changed)(struct nqos_queue *queue, const char *name);
};

struct nqos_queue {
	/* The transport fills these in before nqos_queue_start(). */
	const char *hostnqn;
	const char *subsysnqn;
	const char *link_name;		/* the RDMA device */
	u32 link_port;
	int dscp;

	/* The rest belongs to the scheduler. */
	const struct nqos_ops *ops;
	struct mutex lock;		/* protects the next three fields */
	DECLARE_HASHTABLE(bindings, 5);
	bool cancelled;
	bool checking;			/* @check_work is queued */
	struct list_head cmds;
	struct list_head entry;		/* among the started queues */
	struct delayed_work check_work;
};

/* queue.c */
void nqos_queue_init(struct nqos_queue *queue, const struct nqos_ops *ops);
void nqos_cmd_init(struct nqos_cmd *cmd, struct nqos_queue *queue);
void nqos_queue_start(struct nqos_queue *queue);
void nqos_queue_cancel(struct nqos_queue *queue);
void nqos_queue_stop(struct nqos_queue *queue);

/* command.c. Bit n of a result is set if cmds[n] may go on. */
u32 nqos_submit(struct nqos_cmd **cmds, unsigned int count);
void nqos_fetched(struct nqos_cmd *cmd);
bool nqos_needs_link(struct nqos_cmd *cmd);
u32 nqos_device_done(struct nqos_cmd **cmds, unsigned int count);
void nqos_responded(struct nqos_cmd *cmd, bool succeeded);
void nqos_wire_done(struct nqos_cmd **cmds, unsigned int count);

/* queue.c. Nothing that waits for a disk may run on @workqueue. */
int nqos_init(struct workqueue_struct *workqueue);
void nqos_exit(void);

/* class_config.c, pool_config.c and netlink.c */
void nqos_classes_config_init(struct config_group *parent);
void nqos_pools_config_init(struct config_group *parent);
int nqos_netlink_init(void);
void nqos_netlink_exit(void);

#endif /* NVMEQOS_QOS_H */
