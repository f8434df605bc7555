// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: every-size DISK BACKING [huge]
 *
 * Writes to DISK and reads from it, with lengths and buffer offsets on both sides
 * of every boundary, and compares each transfer with the target's own BACKING.
 * With "huge", the buffer is a huge page, so that a request is one long segment.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/types.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define AREA_BYTES	(2 << 20)
#define PAGE_BYTES	4096
#define MARGIN		PAGE_BYTES
#define UNTOUCHED	0xa5

static const size_t lengths[] = {
	512, 3584, 4096, 4608, 8192, 12800, 16384, 16896, 33280, 131584, 1 << 20
};

static const size_t offsets[] = { 0, 512, 3584 };

static int disk, backing;
static char *area, *sample;

static char *map_area(int flags)
{
	char *memory = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");

	/* Pages that are first touched in order tend to be neighbours, and one segment. */
	madvise(memory, AREA_BYTES, MADV_NOHUGEPAGE);
	for (size_t first = 0; first < 2 * PAGE_BYTES; first += PAGE_BYTES)
		for (size_t at = first; at < AREA_BYTES; at += 2 * PAGE_BYTES)
			memory[at] = 0;
	return memory;
}

static int open_disk(const char *path)
{
	int fd = open(path, O_RDWR | O_DIRECT);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* No word repeats within a run, so stale or misplaced data cannot compare equal. */
static void fill(char *buffer, size_t length)
{
	static __u64 next;

	for (size_t i = 0; i < length / sizeof(next); i++)
		((__u64 *)buffer)[i] = ++next * 0x9e3779b97f4a7c15;
}

static void check_write(size_t length, size_t offset)
{
	char *buffer = area + MARGIN + offset;

	fill(buffer, length);
	if (pwrite(disk, buffer, length, 0) != (ssize_t)length ||
	    pread(backing, sample, length, 0) != (ssize_t)length)
		err(1, "a write of %zu bytes at page offset %zu", length, offset);
	if (memcmp(buffer, sample, length))
		errx(1, "a write of %zu bytes at page offset %zu left wrong data", length, offset);
}

static void check_read(size_t length, size_t offset)
{
	char *buffer = area + MARGIN + offset;

	fill(sample, length);
	memset(buffer - MARGIN, UNTOUCHED, MARGIN + length + MARGIN);
	if (pwrite(backing, sample, length, 0) != (ssize_t)length ||
	    pread(disk, buffer, length, 0) != (ssize_t)length)
		err(1, "a read of %zu bytes at page offset %zu", length, offset);
	if (memcmp(buffer, sample, length))
		errx(1, "a read of %zu bytes at page offset %zu got wrong data", length, offset);

	memset(sample, UNTOUCHED, MARGIN);
	if (memcmp(buffer - MARGIN, sample, MARGIN) || memcmp(buffer + length, sample, MARGIN))
		errx(1, "a read of %zu bytes at page offset %zu overran", length, offset);
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4 || (argc == 4 && strcmp(argv[3], "huge")))
		errx(2, "usage: every-size DISK BACKING [huge]");

	disk = open_disk(argv[1]);
	backing = open_disk(argv[2]);
	area = map_area(argc == 4 ? MAP_HUGETLB : 0);
	sample = map_area(0);

	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		for (size_t j = 0; j < sizeof(offsets) / sizeof(*offsets); j++) {
			check_write(lengths[i], offsets[j]);
			check_read(lengths[i], offsets[j]);
		}
	}
	return 0;
}
