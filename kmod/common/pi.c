// SPDX-License-Identifier: GPL-2.0
/* Translates between a command's PRINFO and the RDMA signature offload. */
#include "pi.h"

/*
 * Fills in @attrs for the read or write @cmd. If the command has PRACT set, the RDMA
 * device inserts or strips the protection information instead of the controller. The
 * function then clears PRACT and returns true.
 */
bool nq_pi_set_sig_attrs(struct nvme_command *cmd, unsigned int block_shift,
			 u8 pi_type, enum nq_pi_absent absent,
			 struct ib_sig_attrs *attrs)
{
	u32 app = le32_to_cpu(cmd->common.cdw15);
	u16 prinfo = le16_to_cpu(cmd->rw.control);
	const struct ib_sig_domain with_pi = {
		.sig_type = IB_SIG_TYPE_T10_DIF,
		.sig.dif = {
			.bg_type = IB_T10DIF_CRC,
			.pi_interval = 1 << block_shift,
			.app_tag = lower_16_bits(app),
			.apptag_check_mask = upper_16_bits(app),
			.app_escape = true,
			.ref_tag = le32_to_cpu(cmd->rw.reftag),
			.ref_remap = prinfo & NVME_RW_PRINFO_PRCHK_REF,
			.ref_escape = pi_type == NVME_NS_DPS_PI_TYPE3,
		},
	};

	*attrs = (struct ib_sig_attrs) {
		.check_mask =
			(prinfo & NVME_RW_PRINFO_PRCHK_GUARD ? IB_SIG_CHECK_GUARD : 0) |
			(prinfo & NVME_RW_PRINFO_PRCHK_APP ? IB_SIG_CHECK_APPTAG : 0) |
			(prinfo & NVME_RW_PRINFO_PRCHK_REF ? IB_SIG_CHECK_REFTAG : 0),
		.mem = with_pi,
		.wire = with_pi,
	};
	if (!(prinfo & NVME_RW_PRINFO_PRACT))
		return false;

	*(absent == NQ_PI_ABSENT_ON_WIRE ? &attrs->wire : &attrs->mem) =
		(struct ib_sig_domain) { .sig_type = IB_SIG_TYPE_NONE };
	cmd->rw.control &= ~cpu_to_le16(NVME_RW_PRINFO_PRACT);
	return true;
}

/* Returns the NVMe status for the device's signature check of a transfer through @mr. */
u16 nq_pi_status(struct ib_mr *mr)
{
	static const u16 status_of[] = {
		[IB_SIG_BAD_GUARD]	= NVME_SC_GUARD_CHECK,
		[IB_SIG_BAD_REFTAG]	= NVME_SC_REFTAG_CHECK,
		[IB_SIG_BAD_APPTAG]	= NVME_SC_APPTAG_CHECK,
	};
	struct ib_mr_status found;

	if (ib_check_mr_status(mr, IB_MR_CHECK_SIG_STATUS, &found))
		return NVME_SC_INVALID_PI;
	if (!(found.fail_status & IB_MR_CHECK_SIG_STATUS))
		return NVME_SC_SUCCESS;

	dev_err_ratelimited(&mr->device->dev,
			    "protection check %d failed at byte %llu: expected %#x, found %#x\n",
			    found.sig_err.err_type, found.sig_err.sig_err_offset,
			    found.sig_err.expected, found.sig_err.actual);
	if (found.sig_err.err_type >= ARRAY_SIZE(status_of))
		return NVME_SC_INVALID_PI;
	return status_of[found.sig_err.err_type];
}
