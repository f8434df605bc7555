/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little of NVMe over RDMA that the broken peer speaks. It shares no header
 * with the modules, so that a mistake in one cannot hide in both.
 */
#ifndef PEER_WIRE_H
#define PEER_WIRE_H

#include <assert.h>
#include <linux/types.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the structs are the wire's bytes");

#define BLOCK		512

struct cm_request {
	__u16 format;
	__u16 qid;
	__u16 hrqsize;
	__u16 hsqsize;
	__u8 reserved[24];
};

/* An accept carries the queue's size in @value, and a reject one of these. */
struct cm_reply {
	__u16 format;
	__u16 value;
};

enum {
	CM_BAD_FORMAT		= 2,
	CM_BAD_HSQSIZE		= 4,
	CM_BAD_HRQSIZE		= 5,
	CM_NO_RESOURCES		= 6,
};

struct sgl {
	__u64 addr;
	union {
		struct {
			__u64 length:24;
			__u64 key:32;
			__u64 type:8;
		};
		__u32 capsule_length;
	};
};

enum {
	SGL_IN_CAPSULE		= 0x01,
	SGL_KEYED		= 0x40,
	SGL_KEYED_INVALIDATE	= 0x4f,
};

struct command {
	__u8 opcode;
	__u8 flags;
	__u16 id;
	__u32 nsid;		/* or a fabrics command's type */
	__u64 reserved[2];
	struct sgl sgl;
	__u32 dw10, dw11, dw12, dw13, dw14, dw15;
};

static_assert(sizeof(struct command) == 64, "a submission queue entry");

#define FLAGS_SGL	0x40

enum {
	OP_FLUSH		= 0x00,
	OP_WRITE		= 0x01,
	OP_READ			= 0x02,
	OP_IDENTIFY		= 0x06,
	OP_SET_FEATURES		= 0x09,
	OP_AWAIT_EVENT		= 0x0c,
	OP_FIRMWARE_COMMIT	= 0x10,
	OP_KEEP_ALIVE		= 0x18,
	OP_FABRICS		= 0x7f,
};

enum {
	FABRICS_SET		= 0,
	FABRICS_CONNECT		= 1,
	FABRICS_GET		= 4,
};

enum {
	PROPERTY_CAP		= 0x00,
	PROPERTY_VS		= 0x08,
	PROPERTY_CC		= 0x14,
	PROPERTY_CSTS		= 0x1c,
	PROPERTY_NSSR		= 0x20,
};

struct connect_data {
	__u8 hostid[16];
	__u16 cntlid;
	__u8 reserved[238];
	char subsysnqn[256];
	char hostnqn[256];
	__u8 reserved2[256];
};

struct response {
	__u64 result;
	__u16 sq_head;
	__u16 sq_id;
	__u16 id;
	__u16 phase:1;
	__u16 status:11;
	__u16 retry_delay:2;
	__u16 more:1;
	__u16 do_not_retry:1;
};

static_assert(sizeof(struct response) == 16, "a completion queue entry");

enum {
	SC_SUCCESS		= 0x00,
	SC_BAD_OPCODE		= 0x01,
	SC_BAD_FIELD		= 0x02,
	SC_BAD_SGL_LENGTH	= 0x0f,
	SC_BAD_SGL_TYPE		= 0x11,
	SC_BAD_SGL_OFFSET	= 0x16,
	SC_BUSY			= 0x181,
	SC_BAD_CONNECT		= 0x182,
};

#endif /* PEER_WIRE_H */
