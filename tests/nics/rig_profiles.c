// SPDX-License-Identifier: GPL-2.0
/* Each driver's limits, from its query_device() in Linux 6.12. */
#include "rig.h"

static const struct rig_profile profiles[] = {
	{
		.name = "mlx5", .driver = "mlx5_core", .max_qp_wr = 8192,
		.max_send_sge = 30, .max_recv_sge = 32, .max_sge_rd = 30, .max_rd_atom = 16,
		.max_srq = 1 << 23, .mr_pages = 65536, .max_sgl_rd = 3, .keys_per_pi_mr = 3,
		.key_per_pd = true, .sg_gaps = true, .multicast = true,
	}, {
		.name = "bnxt_re", .driver = "bnxt_en", .max_qp_wr = 65535,
		.max_send_sge = 6, .max_recv_sge = 6, .max_sge_rd = 6, .max_rd_atom = 126,
		.max_srq = 65536, .mr_pages = 512,
	}, {
		.name = "irdma", .driver = "ice", .max_qp_wr = 4063,
		.max_send_sge = 13, .max_recv_sge = 13, .max_sge_rd = 13, .max_rd_atom = 127,
		.mr_pages = 262144, .multicast = true,
	}, {
		.name = "hns", .driver = "hns3", .max_qp_wr = 32768,
		.max_send_sge = 32, .max_recv_sge = 32, .max_sge_rd = 32, .max_rd_atom = 128,
		.max_srq = 1 << 20, .mr_pages = 512, .key_per_pd = true,
	}, {
		.name = "qedr", .driver = "qede", .max_qp_wr = 32767,
		.max_send_sge = 4, .max_recv_sge = 4, .max_sge_rd = 4, .max_rd_atom = 32,
		.max_srq = 8192, .mr_pages = 16383,
	}, {
		/* For siw. The card sends more SGEs, but libibverbs reports only these. */
		.name = "cxgb4", .driver = "cxgb4", .max_qp_wr = 8192,
		.max_send_sge = 4, .max_recv_sge = 4, .max_sge_rd = 1, .max_rd_atom = 32,
		.max_srq = 256, .mr_pages = 128,
	},
};

const struct rig_profile *rig_find_profile(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return &profiles[i];
	return NULL;
}
