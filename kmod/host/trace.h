/* SPDX-License-Identifier: GPL-2.0 */
/* The host's tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nvmeqos_host

#if !defined(NVMEQOS_HOST_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define NVMEQOS_HOST_TRACE_H

#include <linux/nvme.h>
#include <linux/tracepoint.h>

#include "../common/netlink.h"

TRACE_EVENT(nqh_ctrl_connect,
	    TP_PROTO(int instance, int result),
	    TP_ARGS(instance, result),
	    TP_STRUCT__entry(__field(int, instance) __field(int, result)),
	    TP_fast_assign(__entry->instance = instance; __entry->result = result;),
	    TP_printk("nvme%d result=%d", __entry->instance, __entry->result)
);

DECLARE_EVENT_CLASS(nqh_link_class,
		    TP_PROTO(const struct nq_queue_info *queue, int result),
		    TP_ARGS(queue, result),
		    TP_STRUCT__entry(__field(int, instance) __field(u16, qid)
				     __field(int, tos) __field(int, result)),
		    TP_fast_assign(__entry->instance = queue->instance;
				   __entry->qid = queue->qid;
				   __entry->tos = queue->tos_asked;
				   __entry->result = result;),
		    TP_printk("nvme%d qid=%u tos=%d result=%d", __entry->instance,
			      __entry->qid, __entry->tos, __entry->result)
);

DEFINE_EVENT(nqh_link_class, nqh_link_open,
	     TP_PROTO(const struct nq_queue_info *queue, int result),
	     TP_ARGS(queue, result)
);

DEFINE_EVENT(nqh_link_class, nqh_link_fail,
	     TP_PROTO(const struct nq_queue_info *queue, int result),
	     TP_ARGS(queue, result)
);

TRACE_EVENT(nqh_cm_event,
	    TP_PROTO(const struct nq_queue_info *queue, int event, int status),
	    TP_ARGS(queue, event, status),
	    TP_STRUCT__entry(__field(int, instance) __field(u16, qid)
			     __field(int, event) __field(int, status)),
	    TP_fast_assign(__entry->instance = queue->instance;
			   __entry->qid = queue->qid;
			   __entry->event = event;
			   __entry->status = status;),
	    TP_printk("nvme%d qid=%u event=\"%s\" status=%d", __entry->instance,
		      __entry->qid, rdma_event_msg(__entry->event), __entry->status)
);

TRACE_EVENT(nqh_submit,
	    TP_PROTO(const struct nq_queue_info *queue, const struct nvme_command *cmd),
	    TP_ARGS(queue, cmd),
	    TP_STRUCT__entry(__field(int, instance) __field(u16, qid) __field(u16, cid)
			     __field(u8, opcode) __field(u8, sgl)),
	    TP_fast_assign(__entry->instance = queue->instance;
			   __entry->qid = queue->qid;
			   __entry->cid = cmd->common.command_id;
			   __entry->opcode = cmd->common.opcode;
			   __entry->sgl = cmd->common.dptr.sgl.type;),
	    TP_printk("nvme%d qid=%u cid=%#x opcode=%#x sgl=%#x", __entry->instance,
		      __entry->qid, __entry->cid, __entry->opcode, __entry->sgl)
);

TRACE_EVENT(nqh_complete,
	    TP_PROTO(const struct nq_queue_info *queue, u16 cid, u16 status),
	    TP_ARGS(queue, cid, status),
	    TP_STRUCT__entry(__field(int, instance) __field(u16, qid)
			     __field(u16, cid) __field(u16, status)),
	    TP_fast_assign(__entry->instance = queue->instance;
			   __entry->qid = queue->qid;
			   __entry->cid = cid;
			   __entry->status = status;),
	    TP_printk("nvme%d qid=%u cid=%#x status=%#x", __entry->instance,
		      __entry->qid, __entry->cid, __entry->status)
);

#endif /* NVMEQOS_HOST_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH host
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
