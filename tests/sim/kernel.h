/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kmod/target/qos needs of the kernel, for one CPU at a time and a simulated clock.
 * It is included ahead of each source file, and the kernel's headers are empty.
 */
#ifndef SIM_KERNEL_H
#define SIM_KERNEL_H

#define NVMEQOS_COMPAT_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "containers.h"
#include "events.h"

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

enum { ENOENT = 2, E2BIG = 7, ENOMEM = 12, EEXIST = 17, EINVAL = 22, ERANGE = 34, ENAMETOOLONG = 36 };

#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX
#define S64_MAX INT64_MAX
#define USEC_PER_SEC 1000000L
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L
#define SZ_4K (1 << 12)
#define SZ_32K (1 << 15)
#define SZ_256K (1 << 18)
#define SZ_1M (1 << 20)
#define SZ_1G (1 << 30)
#define SZ_4G (1ULL << 32)

#define __percpu
#define CACHE_LINE 64
#define ____cacheline_aligned __attribute__((aligned(CACHE_LINE)))
#define __acquires(lock)
#define __releases(lock)
#define likely(x) (x)
#define unlikely(x) (x)
#define READ_ONCE(x) (x)
#define WRITE_ONCE(x, value) ((x) = (value))
#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof(*(array))))

/* As in the kernel, arguments are evaluated once. */
#define min(a, b) ({ __auto_type min_a = (a); __auto_type min_b = (b); min_a < min_b ? min_a : min_b; })
#define max(a, b) ({ __auto_type max_a = (a); __auto_type max_b = (b); max_a > max_b ? max_a : max_b; })
#define swap(a, b) do { __auto_type swap_a = (a); (a) = (b); (b) = swap_a; } while (0)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, value, least, most) min_t(type, max_t(type, value, least), most)

#define BIT(n) (1UL << (n))
#define BIT_ULL BIT
#define GENMASK(high, low) ((2UL << (high)) - (1UL << (low)))
#define __ffs(x) __builtin_ctzl(x)
#define fls64(x) (64 - __builtin_clzll(x))
#define div_u64(a, b) ((u64)(a) / (u32)(b))
#define div64_u64(a, b) ((u64)(a) / (u64)(b))
#define DIV_ROUND_UP_ULL(a, b) (((u64)(a) + (b) - 1) / (b))

#define int_sqrt64(x) ((u32)__builtin_sqrt((double)(x)))

static inline u64 div64_u64_rem(u64 a, u64 b, u64 *remainder)
{
	*remainder = a % b;
	return a / b;
}

/* On x86 the kernel's traps if the quotient does not fit. */
static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 c)
{
	unsigned __int128 quotient = (unsigned __int128)a * b / c;

	assert(quotient <= U64_MAX);
	return quotient;
}

static inline long strscpy(char *to, const char *from, size_t size)
{
	return (size_t)snprintf(to, size, "%s", from) < size ? (long)strlen(to) : -E2BIG;
}

static inline u32 jhash(const void *key, size_t length, u32 hash)
{
	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + ((const u8 *)key)[i];
	return hash;
}

/* Memory, of which the tests see every allocation and can fail any. */
extern long live_allocations, live_bytes;
extern long allocations_to_failure;	/* none fails while this is 0 */
void *sim_alloc(size_t size);
void kfree(void *memory);
#define kzalloc(size, flags) sim_alloc(size)

#ifndef SIM_CPUS
#define SIM_CPUS 1
#endif
#define PER_CPU_BYTES 4096UL
#define alloc_percpu(type) (assert(sizeof(type) <= PER_CPU_BYTES), (type *)sim_alloc(SIM_CPUS * PER_CPU_BYTES))
#define free_percpu kfree
#define per_cpu_ptr(pointer, cpu) ((typeof(pointer))((char *)(pointer) + (cpu) % SIM_CPUS * PER_CPU_BYTES))
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < SIM_CPUS; (cpu)++)
#define this_cpu_add(x, amount) (*per_cpu_ptr(&(x), sim_cpu) += (amount))

typedef int atomic_t;
typedef s64 atomic64_t;
#define atomic_read(a) (*(a))
#define atomic_read_acquire(a) ((unsigned int)*(a))
#define atomic_inc(a) (++*(a))
#define atomic64_read(a) (*(a))
#define atomic64_add(amount, a) (*(a) += (amount))
#define smp_load_acquire(a) (*(a))
#define smp_store_release(a, value) (*(a) = (value))
#define smp_mb__before_atomic()

/* Locks check that none is taken twice, and that no spinlock is held with another. */
typedef struct { bool held; } spinlock_t;
struct mutex { bool held; };
extern bool spinlock_held;
#define DEFINE_MUTEX(name) struct mutex name
#define mutex_init(lock) ((lock)->held = false)
#define mutex_lock(lock) (assert(!(lock)->held && !spinlock_held), (lock)->held = true)
#define mutex_unlock(lock) (assert((lock)->held), (lock)->held = false)
#define spin_lock_init mutex_init
#define spin_lock_bh(lock) (mutex_lock(lock), spinlock_held = true)
#define spin_unlock_bh(lock) (mutex_unlock(lock), spinlock_held = false)
#define lockdep_assert_held(lock) assert((lock)->held)

/* A test reaches a module parameter through a pointer of its name. */
#define module_param(name, type, mode) unsigned int *param_##name = &(name)
#define MODULE_PARM_DESC(name, text) extern unsigned int *param_##name

#define ktime_get_ns() sim_now

enum hrtimer_restart { HRTIMER_NORESTART };
struct hrtimer {
	struct event event;
	enum hrtimer_restart (*function)(struct hrtimer *timer);
};
void sim_timer_setup(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *));
#define hrtimer_setup(timer, function, clock, mode) sim_timer_setup(timer, function)
#define event_here_at(event, due) ((event)->cpu = sim_cpu, event_at(event, due))
#define hrtimer_start(timer, due, mode) event_here_at(&(timer)->event, due)
#define hrtimer_cancel(timer) event_cancel(&(timer)->event)

struct workqueue_struct;
struct work_struct {
	struct event event;
	void (*function)(struct work_struct *work);
};
struct delayed_work { struct work_struct work; };
void sim_work_setup(struct delayed_work *work, void (*function)(struct work_struct *));
#define INIT_DELAYED_WORK sim_work_setup
#define to_delayed_work(w) container_of(w, struct delayed_work, work)
#define msecs_to_jiffies(ms) ((ms) * NSEC_PER_MSEC)
#define queue_delayed_work(queue, w, delay) ((void)(queue), event_here_at(&(w)->work.event, sim_now + (delay)))
#define mod_delayed_work queue_delayed_work
#define cancel_delayed_work_sync(w) event_cancel(&(w)->work.event)

#endif
