/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's containers, by their interfaces. All are built on one circular list. */
#ifndef SIM_CONTAINERS_H
#define SIM_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD(name) struct list_head name = { &(name), &(name) }
#define INIT_LIST_HEAD(head) (*(head) = (struct list_head) { (head), (head) })
#define list_empty(head) ((head)->next == (head))
#define list_add_tail(node, head) list_add(node, (head)->prev)
#define list_first_entry(head, type, member) container_of((head)->next, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))

/* Through void *, since the head is no entry and need not be aligned as one. */
#define list_step(at, item, member) \
	((typeof(item))(void *)((char *)(at)->next - offsetof(typeof(*(item)), member)))
#define list_node(item, member) \
	((struct list_head *)(void *)((char *)(item) + offsetof(typeof(*(item)), member)))
#define list_for_each_entry(item, head, member) \
	for ((item) = list_step(head, item, member); list_node(item, member) != (head); \
	     (item) = list_step(list_node(item, member), item, member))
#define list_for_each_entry_safe(item, following, head, member) \
	for ((item) = list_step(head, item, member); \
	     (following) = list_step(list_node(item, member), item, member), list_node(item, member) != (head); \
	     (item) = (following))

static inline void list_add(struct list_head *node, struct list_head *after)
{
	*node = (struct list_head) { after->next, after };
	after->next->prev = node;
	after->next = node;
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	*node = (struct list_head) { NULL, NULL };
}

static inline void list_del_init(struct list_head *node)
{
	list_del(node);
	INIT_LIST_HEAD(node);
}

static inline void list_splice_tail(struct list_head *from, struct list_head *to)
{
	while (!list_empty(from)) {
		struct list_head *node = from->next;

		list_del(node);
		list_add_tail(node, to);
	}
}

/* The heads below are valid when zeroed. */
static inline struct list_head *list_ready(struct list_head *head)
{
	if (!head->next)
		INIT_LIST_HEAD(head);
	return head;
}

#define hlist_node list_head
#define DECLARE_HASHTABLE(name, bits) struct list_head name[1 << (bits)]
#define DEFINE_HASHTABLE DECLARE_HASHTABLE
#define hash_chain(table, key) list_ready(&(table)[(key) % (sizeof(table) / sizeof(*(table)))])
#define hash_init(table) memset(table, 0, sizeof(table))
#define hash_add(table, node, key) list_add(node, hash_chain(table, key))
#define hash_del list_del
#define hash_for_each_possible(table, item, member, key) \
	list_for_each_entry(item, hash_chain(table, key), member)
#define hash_for_each_safe(table, bucket, following, item, member) \
	for ((bucket) = 0; (bucket) < ARRAY_SIZE(table); (bucket)++) \
		for ((following) = hash_chain(table, bucket)->next; \
		     (following) != &(table)[bucket] && \
		     ((item) = container_of(following, typeof(*(item)), member), (following) = (following)->next);)
#define hash_empty(table) ({ \
	bool none = true; \
	for (int chain = 0; chain < ARRAY_SIZE(table); chain++) \
		none &= list_empty(hash_chain(table, chain)); \
	none; })

/* A sorted list: the same order as a red-black tree, equal keys included. */
struct rb_node {
	struct list_head link;
};
struct rb_root_cached {
	struct list_head sorted;
};
#define rb_entry container_of
#define rb_erase_cached(node, root) list_del(&(node)->link)

static inline struct rb_node *rb_first_cached(struct rb_root_cached *root)
{
	return list_first_entry_or_null(list_ready(&root->sorted), struct rb_node, link);
}

static inline void rb_add_cached(struct rb_node *node, struct rb_root_cached *root,
				 bool (*before)(struct rb_node *, const struct rb_node *))
{
	struct list_head *after = list_ready(&root->sorted)->prev;

	while (after != &root->sorted && before(node, container_of(after, struct rb_node, link)))
		after = after->prev;
	list_add(&node->link, after);
}

/* Only dumps look anything up by its id, and they are not simulated. */
struct xarray {
	unsigned int last_id;
};
#define DEFINE_XARRAY_ALLOC1(name) struct xarray name
#define xa_alloc(array, id, entry, limit, flags) (*(id) = ++(array)->last_id, 0)
#define xa_erase(array, id) ((void)(id))

#endif
