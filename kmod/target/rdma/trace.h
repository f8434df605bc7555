/* SPDX-License-Identifier: GPL-2.0 */
/* The target's tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nvmeqos_target

#if !defined(NVMEQOS_TARGET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define NVMEQOS_TARGET_TRACE_H

#include <linux/nvme.h>
#include <linux/tracepoint.h>

#include "../../common/netlink.h"

TRACE_EVENT(nqt_reject,
	    TP_PROTO(int status),
	    TP_ARGS(status),
	    TP_STRUCT__entry(__field(int, status)),
	    TP_fast_assign(__entry->status = status;),
	    TP_printk("status=%d", __entry->status)
);

DECLARE_EVENT_CLASS(nqt_queue_class,
		    TP_PROTO(const struct nq_queue_info *queue, int error),
		    TP_ARGS(queue, error),
		    TP_STRUCT__entry(__field(u16, portid) __field(u16, qid) __field(int, host_tos)
				     __field(int, tos) __field(int, error)),
		    TP_fast_assign(__entry->portid = queue->portid;
				   __entry->qid = queue->qid;
				   __entry->host_tos = queue->tos_peer;
				   __entry->tos = queue->tos_asked;
				   __entry->error = error;),
		    TP_printk("port=%u qid=%u host_tos=%d tos=%d error=%d", __entry->portid,
			      __entry->qid, __entry->host_tos, __entry->tos, __entry->error)
);

DEFINE_EVENT(nqt_queue_class, nqt_accept,
	     TP_PROTO(const struct nq_queue_info *queue, int error),
	     TP_ARGS(queue, error)
);

DEFINE_EVENT(nqt_queue_class, nqt_close,
	     TP_PROTO(const struct nq_queue_info *queue, int error),
	     TP_ARGS(queue, error)
);

TRACE_EVENT(nqt_cm_event,
	    TP_PROTO(const struct nq_queue_info *queue, int event, int status),
	    TP_ARGS(queue, event, status),
	    TP_STRUCT__entry(__field(u16, cntlid) __field(u16, qid)
			     __field(int, event) __field(int, status)),
	    TP_fast_assign(__entry->cntlid = queue->cntlid;
			   __entry->qid = queue->qid;
			   __entry->event = event;
			   __entry->status = status;),
	    TP_printk("cntlid=%u qid=%u event=\"%s\" status=%d", __entry->cntlid,
		      __entry->qid, rdma_event_msg(__entry->event), __entry->status)
);

DECLARE_EVENT_CLASS(nqt_cmd_class,
		    TP_PROTO(const struct nq_queue_info *queue, const struct nvme_command *sqe,
			     u32 bytes),
		    TP_ARGS(queue, sqe, bytes),
		    TP_STRUCT__entry(__field(u16, cntlid) __field(u16, qid) __field(u16, cid)
				     __field(u8, opcode) __field(u32, bytes)),
		    TP_fast_assign(__entry->cntlid = queue->cntlid;
				   __entry->qid = queue->qid;
				   __entry->cid = sqe->common.command_id;
				   __entry->opcode = sqe->common.opcode;
				   __entry->bytes = bytes;),
		    TP_printk("cntlid=%u qid=%u cid=%#x opcode=%#x bytes=%u", __entry->cntlid,
			      __entry->qid, __entry->cid, __entry->opcode, __entry->bytes)
);

DEFINE_EVENT(nqt_cmd_class, nqt_receive,
	     TP_PROTO(const struct nq_queue_info *queue, const struct nvme_command *sqe, u32 bytes),
	     TP_ARGS(queue, sqe, bytes)
);

DEFINE_EVENT(nqt_cmd_class, nqt_hold,
	     TP_PROTO(const struct nq_queue_info *queue, const struct nvme_command *sqe, u32 bytes),
	     TP_ARGS(queue, sqe, bytes)
);

DEFINE_EVENT(nqt_cmd_class, nqt_execute,
	     TP_PROTO(const struct nq_queue_info *queue, const struct nvme_command *sqe, u32 bytes),
	     TP_ARGS(queue, sqe, bytes)
);

TRACE_EVENT(nqt_respond,
	    TP_PROTO(const struct nq_queue_info *queue, const struct nvme_completion *cqe),
	    TP_ARGS(queue, cqe),
	    TP_STRUCT__entry(__field(u16, cntlid) __field(u16, qid)
			     __field(u16, cid) __field(u16, status)),
	    TP_fast_assign(__entry->cntlid = queue->cntlid;
			   __entry->qid = queue->qid;
			   __entry->cid = cqe->command_id;
			   __entry->status = le16_to_cpu(cqe->status) >> 1;),
	    TP_printk("cntlid=%u qid=%u cid=%#x status=%#x", __entry->cntlid,
		      __entry->qid, __entry->cid, __entry->status)
);

#endif /* NVMEQOS_TARGET_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
