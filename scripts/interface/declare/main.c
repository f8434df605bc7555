// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the NVMe core's private interface as C, from the BTF of a kernel.
 *
 * Usage: declare [-w WANTED] declarations|assertions KNOWN FUNCTIONS VMLINUX [MODULE...]
 *
 * KNOWN, FUNCTIONS and WANTED are files of names, one a line: what the headers
 * define already, the functions to declare, and types to print besides NVMe's.
 * The declarations are of what the headers lack. The assertions compile only if
 * what the headers have agrees with the kernel.
 *
 * The program runs for an instant, so it frees nothing.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "declare.h"

#define USAGE "usage: declare [-w WANTED] declarations|assertions KNOWN FUNCTIONS VMLINUX [MODULE...]"

struct names known;
static struct names functions, wanted;

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(1);
}

char *text(const char *format, ...)
{
	va_list arguments;
	char *result;

	va_start(arguments, format);
	if (vasprintf(&result, format, arguments) < 0)
		die("out of memory");
	va_end(arguments);
	return result;
}

bool is_wanted(const char *name)
{
	return !strncasecmp(name, "nvme_", 5) || !strncasecmp(name, "nvmet_", 6) ||
	       !strncasecmp(name, "nvmf_", 5) || names_have(&wanted, name);
}

static bool is_wanted_enum(const struct btf *btf, const struct btf_type *type)
{
	if (!btf_is_any_enum(type))
		return false;
	for (int i = 0; i < btf_vlen(type); i++)
		if (is_wanted(enum_name(btf, type, i)))
			return true;
	return false;
}

static bool is_wanted_struct(const struct btf *btf, const struct btf_type *type)
{
	return btf_is_composite(type) && is_wanted(name_of(btf, type));
}

static void declare_enum(const struct btf *btf, const struct btf_type *type)
{
	if (is_wanted_enum(btf, type))
		print_enum(btf, type);
}

static void declare_struct(const struct btf *btf, const struct btf_type *type)
{
	if (is_wanted_struct(btf, type))
		print_struct(btf, type);
}

static void declare_function(const struct btf *btf, const struct btf_type *type)
{
	static struct names printed;

	if (btf_is_func(type) && names_have(&functions, name_of(btf, type)) &&
	    names_add(&printed, name_of(btf, type)))
		print_function(btf, type);
}

static void assert_type(const struct btf *btf, const struct btf_type *type)
{
	static struct names checked;
	bool is_enum = is_wanted_enum(btf, type);

	if (!is_enum && !is_wanted_struct(btf, type))
		return;
	if (type->name_off && !(names_have(&known, tag_of(btf, type)) &&
				names_add(&checked, tag_of(btf, type))))
		return;
	if (is_enum)
		assert_enum(btf, type);
	else
		assert_struct(btf, type);
}

/* A module's BTF continues the numbering of the kernel's. */
static void for_each_type(struct btf **all,
			  void (*visit)(const struct btf *btf, const struct btf_type *type))
{
	for (; *all; all++) {
		const struct btf *base = btf__base_btf(*all);

		for (__u32 id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(*all); id++)
			visit(*all, btf__type_by_id(*all, id));
	}
}

/* An arm64 image is not ELF, so libbpf is offered each place where BTF may begin. */
static struct btf *search_image(const char *path)
{
	const struct btf_header start = { .magic = BTF_MAGIC, .version = BTF_VERSION };
	int file = open(path, O_RDONLY);
	struct stat status;
	char *at, *end;

	if (file < 0 || fstat(file, &status))
		die("%s: %s", path, strerror(errno));
	at = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
	if (at == MAP_FAILED)
		return NULL;
	for (end = at + status.st_size; (at = memmem(at, end - at, &start, 4)); at++) {
		struct btf *btf = btf__new(at, end - at);

		/* BPF programs that are built in have some of their own. */
		if (btf && btf__find_by_name_kind(btf, "start_kernel", BTF_KIND_FUNC) > 0)
			return btf;
		btf__free(btf);
	}
	return NULL;
}

static struct btf **load(char **paths, int count)
{
	struct btf **all = calloc(count + 1, sizeof(*all));

	if (!all)
		die("out of memory");
	libbpf_set_print(NULL);
	all[0] = btf__parse(paths[0], NULL) ?: search_image(paths[0]);
	for (int i = 0; i < count; i++) {
		if (i)
			all[i] = btf__parse_split(paths[i], all[0]);
		if (!all[i])
			die("libbpf %s can read no BTF in %s", libbpf_version_string(), paths[i]);
	}
	return all;
}

int main(int argc, char **argv)
{
	struct btf **all;
	int option;

	while ((option = getopt(argc, argv, "w:")) != -1) {
		if (option != 'w')
			die(USAGE);
		names_read(&wanted, optarg);
	}
	argc -= optind;
	argv += optind;
	if (argc < 4)
		die(USAGE);
	names_read(&known, argv[1]);
	names_read(&functions, argv[2]);
	all = load(argv + 3, argc - 3);

	if (!strcmp(argv[0], "declarations")) {
		for_each_type(all, declare_enum);
		for_each_type(all, declare_struct);
	} else if (!strcmp(argv[0], "assertions")) {
		for_each_type(all, assert_type);
	} else {
		die(USAGE);
	}
	/* A prototype that differs from that of the headers does not compile either. */
	for_each_type(all, declare_function);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write: %s", strerror(errno));
	return 0;
}
