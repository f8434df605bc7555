// SPDX-License-Identifier: GPL-2.0
/* Sets of names. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "declare.h"

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

bool names_have(const struct names *set, const char *name)
{
	return tfind(name, &set->root, compare);
}

/* Returns false if @name was there already. */
bool names_add(struct names *set, const char *name)
{
	if (names_have(set, name))
		return false;
	if (!tsearch(text("%s", name), &set->root, compare))
		die("out of memory");
	return true;
}

/* Adds each line of a file. */
void names_read(struct names *set, const char *path)
{
	FILE *file = fopen(path, "r");
	char *line = NULL;
	size_t size;

	if (!file)
		die("%s: %s", path, strerror(errno));
	while (getline(&line, &size, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		names_add(set, line);
	}
	free(line);
	fclose(file);
}
