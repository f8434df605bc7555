// SPDX-License-Identifier: GPL-2.0
/*
 * Hosts, a link and a transport around the scheduler. As in kmod/target/rdma, a
 * queue has a worker, which submits what has gathered since it last ran.
 */
#include <math.h>

#include "binding.h"
#include "device.h"
#include "match.h"
#include "topology.h"

#define WAKE_UP		(5 * US)
#define INLINE_BYTES	(4 * KIB)
#define SUBSYSNQN	"subsystem"

struct command {
	struct nqos_cmd qos;
	struct device_io io;	/* its event serves for every wait */
	struct connection *connection;
	struct list_head entry;
	uint64_t sent;
	bool executed;
};

/* Commands that wait for one of a queue's work items. */
struct work {
	struct event event;
	struct list_head commands;
	void (*run)(struct nqos_cmd **cmds, unsigned int count);
};

struct connection {
	struct nqos_queue qos;
	const struct job *job;
	struct work submit, send, end;
	struct event next_arrival;
	struct list_head idle;
	struct command *commands;
	struct dice dice;
	unsigned int sent;
	char hostnqn[16];
} ____cacheline_aligned;

struct latencies {
	double *all;
	size_t count, room;
};

static struct world {
	const struct setup *setup;
	struct result *result;
	uint64_t began;
	bool over;
	long under_way;
	struct dice dice;
	double next_pause;
	double cpu_free_at, link_free_at[NQOS_NO_DATA];
	struct device devices[MAX_DISKS];
	struct nqos_class *classes[MAX_CLASSES];
	struct nqos_pool *pool;
	struct nqos_listing disks[MAX_JOBS];
	struct connection *connections;
	unsigned int nr_connections;
	struct latencies latencies[MAX_JOBS];
} world;

static struct command *to_command(struct nqos_cmd *cmd)
{
	return container_of(cmd, struct command, qos);
}

static struct command *waiter(struct event *event)
{
	return container_of(event, struct command, io.done);
}

static double elapsed(void)
{
	return (double)(sim_now - world.began);
}

static void after(double delay, struct command *command, void (*fire)(struct event *))
{
	command->io.done.fire = fire;
	event_at(&command->io.done, sim_now + (uint64_t)delay);
}

/* As in a guest whose CPU is taken away now and then. */
static void pause_if_due(void)
{
	if (!world.setup->pause || elapsed() < world.next_pause)
		return;
	world.cpu_free_at = (double)sim_now + dice_exponential(&world.dice, world.setup->pause);
	world.next_pause = elapsed() + dice_exponential(&world.dice, 100 * MS);
}

static void work_add(struct work *work, struct command *command)
{
	pause_if_due();
	list_add_tail(&command->entry, &work->commands);
	work->event.cpu = command->io.done.cpu;
	if (!work->event.place)
		event_at(&work->event,
			 (uint64_t)fmax((double)sim_now + (world.setup->wake_up ?: WAKE_UP), world.cpu_free_at));
}

static void work_fire(struct event *event)
{
	struct work *work = container_of(event, struct work, event);
	struct nqos_cmd *cmds[NQOS_BATCH];

	while (!list_empty(&work->commands)) {
		unsigned int count = 0;

		while (count < NQOS_BATCH && !list_empty(&work->commands)) {
			struct command *command = list_first_entry(&work->commands, struct command, entry);

			list_del(&command->entry);
			cmds[count++] = &command->qos;
		}
		work->run(cmds, count);
	}
}

/* How long it takes from now until the command's data has crossed and been acknowledged. */
static double crossing(const struct command *command)
{
	const struct setup *setup = world.setup;
	const struct job *job = command->connection->job;
	double *free_at = &world.link_free_at[command->qos.direction % NQOS_NO_DATA];

	if (job->dies && elapsed() > job->dies)
		return fmax(setup->duration - elapsed(), 0) + 1;
	if (!setup->link_rate || !command->qos.uses_link)
		return setup->round_trip;
	*free_at = fmax(*free_at, (double)sim_now) + (job->bytes + 256.0) * SECOND / setup->link_rate;
	return *free_at - (double)sim_now + setup->round_trip;
}

static void arrived(struct event *event)
{
	struct command *command = waiter(event);

	command->qos.arrived = sim_now;
	command->executed = false;
	work_add(&command->connection->submit, command);
}

static void host_send(struct connection *connection)
{
	struct command *command = list_first_entry(&connection->idle, struct command, entry);

	if (connection->job->volumes)
		command->qos.nsid = (connection->job - world.setup->jobs + 1) << 20 |
				    connection->sent++ % connection->job->volumes;
	list_del(&command->entry);
	command->sent = sim_now;
	world.under_way++;
	after(world.setup->round_trip / 2, command, arrived);
}

/* How long it is until the job is at work, or infinity. */
static double until_active(const struct job *job)
{
	double since = elapsed() - job->start;

	if (world.over || (job->stop && elapsed() >= job->stop))
		return INFINITY;
	if (since < 0)
		return -since;
	since = job->burst ? fmod(since, job->burst_every) : 0;
	return since > job->burst ? job->burst_every - since + 1 : 0;
}

static void host_run(struct event *event)
{
	struct connection *connection = container_of(event, struct connection, next_arrival);
	const struct job *job = connection->job;
	double wait = until_active(job);

	if (!wait && job->rate) {
		if (!list_empty(&connection->idle))
			host_send(connection);
		wait = dice_exponential(&connection->dice, SECOND / job->rate) + 1;
	}
	while (!wait && !list_empty(&connection->idle))
		host_send(connection);
	if (wait && wait != INFINITY)
		event_at(event, sim_now + (uint64_t)ceil(wait));
}

static void record(const struct command *command)
{
	long index = command->connection->job - world.setup->jobs;
	struct latencies *latencies = &world.latencies[index];

	if (latencies->count == latencies->room) {
		latencies->room = 2 * latencies->room + 64;
		latencies->all = realloc(latencies->all, latencies->room * sizeof(double));
	}
	latencies->all[latencies->count++] = (double)(sim_now - command->sent);
	world.result->jobs[index].per_second[(int)(elapsed() / SECOND)]++;
}

static void run_end(struct nqos_cmd **cmds, unsigned int count)
{
	struct connection *connection = to_command(cmds[0])->connection;

	nqos_wire_done(cmds, count);
	for (unsigned int i = 0; i < count; i++) {
		if (!world.over)
			record(to_command(cmds[i]));
		list_add_tail(&to_command(cmds[i])->entry, &connection->idle);
		world.under_way--;
	}
	if (!connection->job->rate)
		host_run(&connection->next_arrival);
}

static void acknowledged(struct event *event)
{
	work_add(&waiter(event)->connection->end, waiter(event));
}

static void respond(struct command *command)
{
	nqos_responded(&command->qos, true);
	after(command->qos.direction == NQOS_TO_HOST ? crossing(command) - world.setup->round_trip / 2 :
						       world.setup->round_trip / 2,
	      command, acknowledged);
}

static void run_send(struct nqos_cmd **cmds, unsigned int count)
{
	for (u32 passed = nqos_device_done(cmds, count); passed; passed &= passed - 1)
		respond(to_command(cmds[__ffs(passed)]));
}

static void executed(struct event *event)
{
	struct command *command = waiter(event);

	command->executed = true;
	if (command->qos.direction == NQOS_TO_HOST && nqos_needs_link(&command->qos))
		work_add(&command->connection->send, command);
	else
		respond(command);
}

static void execute(struct event *event)
{
	struct command *command = waiter(event);

	event->fire = executed;
	device_submit(&world.devices[command->connection->job->disk], &command->io);
}

static void fetched(struct event *event)
{
	nqos_fetched(&waiter(event)->qos);
	execute(event);
}

static void run_submit(struct nqos_cmd **cmds, unsigned int count)
{
	u32 passed;

	if (world.over) {
		run_end(cmds, count);
		return;
	}

	passed = nqos_submit(cmds, count);
	if (world.setup->cpu)
		world.cpu_free_at = fmax(world.cpu_free_at, (double)sim_now) +
				    world.setup->cpu * __builtin_popcount(passed);
	for (; passed; passed &= passed - 1) {
		struct command *command = to_command(cmds[__ffs(passed)]);

		if (command->qos.uses_link && command->qos.direction == NQOS_FROM_HOST)
			after(crossing(command), command, fetched);
		else if (world.setup->cpu)
			after(world.cpu_free_at - (double)sim_now, command, execute);
		else
			execute(&command->io.done);
	}
}

static void dispatch(struct nqos_cmd *cmd)
{
	struct command *command = to_command(cmd);

	assert(!spinlock_held);
	if (command->executed)
		respond(command);
	else
		work_add(&command->connection->submit, command);
}

static bool is_stale(struct nqos_cmd *cmd)
{
	return false;
}

static void name_disk(const struct job *job, char *name)
{
	if (world.setup->volumes_are_devices)
		snprintf(name, NQOS_NAME_SIZE, "dm-%u", job->volume);
	else
		snprintf(name, NQOS_NAME_SIZE, "disk%u", job->disk);
}

static void disk_name(struct nqos_cmd *cmd, char *name)
{
	name_disk(to_command(cmd)->connection->job, name);
}

static void class_changed(struct nqos_queue *queue, const char *name)
{
}

static void work_init(struct work *work, void (*run)(struct nqos_cmd **, unsigned int))
{
	*work = (struct work) { .event.fire = work_fire, .run = run };
	INIT_LIST_HEAD(&work->commands);
}

static void command_init(struct command *command, struct connection *connection)
{
	const struct job *job = connection->job;
	bool write = job->op == NQOS_WRITE || job->op == NQOS_WRITE_ZEROES;

	command->connection = connection;
	command->io = (struct device_io) { .bytes = job->bytes, .write = write, .cached = job->cached };
	command->io.connection = connection - world.connections;
	command->io.done.cpu = command->io.connection % SIM_CPUS;
	command->qos = (struct nqos_cmd) {
		.bytes = job->bytes,
		.nsid = 1 + job->volume + MAX_JOBS * job->disk,
		.op = job->op,
		.hint = job->hint,
		.direction = write ? NQOS_FROM_HOST : job->bytes ? NQOS_TO_HOST : NQOS_NO_DATA,
		.uses_link = job->op == NQOS_READ || (job->op == NQOS_WRITE && job->bytes > INLINE_BYTES),
	};
	nqos_cmd_init(&command->qos, &connection->qos);
	list_add_tail(&command->entry, &connection->idle);
}

static void connect_job(const struct job *job)
{
	static const struct nqos_ops ops = { dispatch, is_stale, disk_name, class_changed };
	struct connection *connection = &world.connections[world.nr_connections++];

	connection->job = job;
	connection->dice.state = world.setup->seed * 977 + world.nr_connections;
	connection->next_arrival.fire = host_run;
	work_init(&connection->submit, run_submit);
	work_init(&connection->send, run_send);
	work_init(&connection->end, run_end);
	INIT_LIST_HEAD(&connection->idle);

	snprintf(connection->hostnqn, sizeof(connection->hostnqn), "host%u", job->host);
	connection->qos = (struct nqos_queue) {
		.hostnqn = connection->hostnqn, .subsysnqn = SUBSYSNQN, .link_name = "link",
		.dscp = 1 + (int)job->class,
	};
	nqos_queue_init(&connection->qos, &ops);
	connection->commands = sim_alloc(job->depth * sizeof(*connection->commands));
	for (unsigned int i = 0; i < job->depth; i++)
		command_init(&connection->commands[i], connection);
	nqos_queue_start(&connection->qos);
	event_at(&connection->next_arrival, sim_now);
}

static void configure(const struct setup *setup)
{
	mutex_lock(&nqos_lock);
	for (int i = 0; i < MAX_CLASSES && !setup->no_classes; i++) {
		world.classes[i] = nqos_class_new("class");
		nqos_match_add_class(world.classes[i]);
		assert(!nqos_match_set_dscp(world.classes[i], 1 + i));
		for (int setting = 0; setting < NQOS_SETTINGS; setting++)
			if (setup->classes[i][setting])
				assert(!nqos_class_set(world.classes[i], setting, setup->classes[i][setting]));
	}

	if (setup->volumes_are_devices) {
		world.pool = nqos_pool_new("pool");
		world.pool->costs[NQOS_WRITE_COST] = setup->write_cost ?: 100;
		for (int i = 0; i < MAX_JOBS; i++) {
			char name[NQOS_NAME_SIZE];

			name_disk(&(struct job) { .volume = i }, name);
			assert(!nqos_listing_add(&world.disks[i], world.pool, NQOS_LISTED_DISK, name, 0));
		}
	}
	mutex_unlock(&nqos_lock);
}

static void unconfigure(void)
{
	mutex_lock(&nqos_lock);
	for (int i = 0; i < MAX_CLASSES && world.classes[i]; i++) {
		nqos_match_remove_class(world.classes[i]);
		nqos_flows_prune();
		nqos_class_put(world.classes[i]);
	}
	for (int i = 0; i < MAX_JOBS && world.pool; i++)
		nqos_listing_remove(&world.disks[i]);
	nqos_pool_put(world.pool);
	mutex_unlock(&nqos_lock);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* As the tool reads a histogram: the values in a bucket are taken to be evenly spread. */
static double reported(const struct nqos_stats *stats, double fraction)
{
	double rank = 0, start = 0;

	for (int i = 0; i < NQOS_LATENCY_BUCKETS; i++)
		rank += fraction * (double)stats->histogram[i];
	for (int i = 0; i < NQOS_LATENCY_BUCKETS - 1; i++) {
		double count = (double)stats->histogram[i], end = nqos_bucket_end_us(i) * US;

		if (count && rank <= count)
			return start + (end - start) * rank / count;
		rank -= count;
		start = end;
	}
	return start;
}

static void conclude_job(int index)
{
	struct job_result *job = &world.result->jobs[index];
	struct latencies *latencies = &world.latencies[index];
	struct nqos_stats stats;

	job->ios = (double)latencies->count;
	if (latencies->count) {
		qsort(latencies->all, latencies->count, sizeof(double), by_value);
		job->p50 = latencies->all[latencies->count / 2];
		job->p99 = latencies->all[latencies->count * 99 / 100];
		job->longest = latencies->all[latencies->count - 1];
	}
	free(latencies->all);

	nqos_class_stats(world.classes[world.setup->jobs[index].class] ?: nqos_default_class, &stats);
	job->reported_p50 = reported(&stats, 0.5);
	job->reported_p99 = reported(&stats, 0.99);
}

static void conclude(void)
{
	struct nqos_binding *binding;

	for (int i = 0; i < MAX_JOBS && world.setup->jobs[i].depth; i++)
		conclude_job(i);

	hash_for_each_possible(world.connections->qos.bindings, binding, hash,
			       world.connections->commands->qos.nsid) {
		world.result->lockings = (double)binding->pool->stage.lock_count;
		world.result->commands = (double)binding->pool->commands;
	}
	for (int i = 0; i < MAX_CLASSES && world.classes[i]; i++) {
		struct nqos_stats stats;

		nqos_class_stats(world.classes[i], &stats);
		world.result->overdue += (double)stats.counter[NQOS_OVERDUE_IOS];
	}
}

/* Every connection closes with whatever it has under way, which must all come back. */
static void disconnect_all(void)
{
	world.over = true;
	for (unsigned int i = 0; i < world.nr_connections; i++) {
		event_cancel(&world.connections[i].next_arrival);
		nqos_queue_cancel(&world.connections[i].qos);
	}
	for (int waited = 0; world.under_way; waited++) {
		assert(waited < 6000);
		events_run_until(sim_now + (uint64_t)(100 * MS));
	}
	for (unsigned int i = 0; i < world.nr_connections; i++) {
		nqos_queue_stop(&world.connections[i].qos);
		kfree(world.connections[i].commands);
	}
	for (int i = 0; i < MAX_CLASSES && world.classes[i]; i++) {
		struct nqos_stats stats;

		nqos_class_stats(world.classes[i], &stats);
		assert(!stats.counter[NQOS_QUEUED] && !stats.counter[NQOS_IN_FLIGHT]);
	}
	for (int i = 0; i < MAX_DISKS; i++)
		event_cancel(&world.devices[i].head_free);
	kfree(world.connections);
}

void simulate(const struct setup *setup, struct result *result)
{
	struct dice dice = { setup->seed };
	unsigned int connections = 0;

	assert(setup->duration < MAX_SECONDS * SECOND);
	*result = (struct result) {};
	/* The result of a seed must not depend on what ran before it. */
	sim_now = (uint64_t)dice_uniform(&dice, 100 * SECOND, 200 * SECOND);
	world = (struct world) { .setup = setup, .result = result, .began = sim_now, .dice = dice };
	assert(!nqos_init(NULL));
	configure(setup);

	for (int i = 0; i < MAX_DISKS; i++)
		device_init(&world.devices[i], &setup->disks[i], setup->seed + i);
	for (int i = 0; i < MAX_JOBS && setup->jobs[i].depth; i++)
		connections += setup->jobs[i].connections ?: 1;
	world.connections = sim_alloc((connections + 1) * sizeof(*world.connections));
	for (int i = 0; i < MAX_JOBS && setup->jobs[i].depth; i++)
		for (unsigned int made = 0; made < (setup->jobs[i].connections ?: 1); made++)
			connect_job(&setup->jobs[i]);

	while (elapsed() < setup->duration) {
		events_run_until(min(sim_now + (uint64_t)(100 * MS), world.began + (uint64_t)setup->duration + 1));
		if (setup->meddle)
			setup->meddle(world.classes, &dice);
	}
	allocations_to_failure = 0;
	conclude();
	disconnect_all();
	unconfigure();
	nqos_exit();
	assert(!live_allocations);
}
