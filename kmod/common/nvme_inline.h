/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of the NVMe core that we use and BTF does not record: variables, macros and
 * inline functions. tests/build/drift.sh extracts each name from this file, and checks
 * that it compiles to the same code as with the kernel's own headers.
 */
#ifndef NVMEQOS_NVME_INLINE_H
#define NVMEQOS_NVME_INLINE_H

/* The host. */

extern const struct attribute_group nvme_dev_attrs_group;
#if NQ_HAS_DIAG
extern const struct attribute_group nvme_dev_diag_attrs_group;
#endif
extern struct workqueue_struct *nvme_delete_wq;
extern struct workqueue_struct *nvme_reset_wq;
extern struct workqueue_struct *nvme_wq;
extern unsigned int nvme_io_timeout;

#define NVME_CTRL_PAGE_SIZE		SZ_4K
#define NVME_F_FABRICS			BIT(0)
#define NVME_F_METADATA_SUPPORTED	BIT(1)
#define NVME_INLINE_METADATA_SG_CNT	(IS_ENABLED(CONFIG_ARCH_NO_SG_CHAIN) ? 0 : 1)
#define NVME_INLINE_SG_CNT		(IS_ENABLED(CONFIG_ARCH_NO_SG_CHAIN) ? 0 : 2)

/* In jiffies. The module parameter is clamped, because the conversion could overflow. */
#define NVME_IO_TIMEOUT			(min(nvme_io_timeout, UINT_MAX / HZ) * HZ)

static inline struct nvme_request *nvme_req(struct request *rq)
{
	return blk_mq_rq_to_pdu(rq);
}

/* A command ID has the tag in its low 12 bits, and a generation counter above them. */
#define nvme_tag_from_cid(cid)		((cid) & 0xfff)

static inline u16 nvme_cid(struct request *rq)
{
	return nvme_req(rq)->genctr << 12 | rq->tag;
}

static inline enum nvme_ctrl_state nvme_ctrl_state(struct nvme_ctrl *nvme)
{
	return READ_ONCE(nvme->state);
}

static inline void nvme_put_ctrl(struct nvme_ctrl *nvme)
{
	put_device(nvme->device);
}

static inline bool nvme_ns_has_pi(struct nvme_ns_format *format)
{
	return format->pi_type && format->ms == format->pi_size;
}

/* Returns true if @rq may be sent now. @connected is the state of its queue. */
static inline bool nvme_check_ready(struct nvme_ctrl *nvme, struct request *rq, bool connected)
{
	enum nvme_ctrl_state now = nvme_ctrl_state(nvme);

	if (likely(now == NVME_CTRL_LIVE))
		return true;
	/* Namespaces that are being removed still write back. */
	if ((nvme->ops->flags & NVME_F_FABRICS) && now == NVME_CTRL_DELETING)
		return connected;
	return __nvme_check_ready(nvme, rq, connected, now);
}

#ifndef nvme_start_request
static inline void nvme_start_request(struct request *rq)
{
	/* Multipath marks its requests with the driver's flag, and accounts for them. */
	if (rq->cmd_flags & REQ_DRV)
		nvme_mpath_start_request(rq);
	blk_mq_start_request(rq);
}
#endif

/* Records a response. If this returns false, the caller is to complete @rq. */
static inline bool nvme_try_complete_req(struct request *rq, __le16 status_and_phase,
					 union nvme_result result)
{
	struct nvme_request *core = nvme_req(rq);

	if (!(core->ctrl->quirks & NVME_QUIRK_SKIP_CID_GEN))
		core->genctr++;
	core->status = le16_to_cpu(status_and_phase) >> 1;
	core->result = result;

	/* Fault injection may change the status, or drop the response. */
	nvme_should_fail(rq);
	return unlikely(blk_should_fake_timeout(rq->q)) || blk_mq_complete_request_remote(rq);
}

/*
 * Returns the NQN that the subsystem reported. Before it has reported one, and for a
 * discovery controller, this is the NQN from the connect options.
 */
static inline char *nvmf_ctrl_subsysnqn(struct nvme_ctrl *nvme)
{
	char *asked = nvme->opts->subsysnqn;

	return !nvme->subsys || !strcmp(asked, NVME_DISC_SUBSYS_NAME) ? nvme->opts->subsysnqn :
									nvme->subsys->subnqn;
}

/* Returns how many I/O queues to request: at most one of each type for each CPU. */
static inline unsigned int nvmf_nr_io_queues(struct nvmf_ctrl_options *options)
{
	unsigned int count = min(options->nr_io_queues, num_online_cpus());

	count += min(options->nr_write_queues, num_online_cpus());
	return count + min(options->nr_poll_queues, num_online_cpus());
}

/* The target. */

extern struct workqueue_struct *nvmet_wq;

#define NVMF_KEYED_SGLS			BIT(0)
#define NVMF_METADATA_SUPPORTED		BIT(1)

/*
 * The result of a failed Connect: the invalid parameter's offset (IPO), with bit 16
 * (IATTR) set to say that it is in the data.
 */
#define IPO_IATTR_CONNECT_DATA(field) \
	cpu_to_le32(BIT(16) | offsetof(struct nvmf_connect_data, field))

static inline enum dma_data_direction nvmet_data_dir(struct nvmet_req *req)
{
	return nvme_is_write(req->cmd) ? DMA_FROM_DEVICE : DMA_TO_DEVICE;
}

static inline bool nvmet_is_disc_subsys(struct nvmet_subsys *subsys)
{
	return subsys->type != NVME_NQN_NVME;
}

static inline bool nvmet_is_passthru_req(struct nvmet_req *req)
{
	return nq_has_passthru_ctrl(req->sq->ctrl->subsys);
}

#endif /* NVMEQOS_NVME_INLINE_H */
