/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DECLARE_H
#define DECLARE_H

#include <stdbool.h>
#include <stdio.h>

#include <bpf/btf.h>

/* names.c: sets of names. A tag is held with its keyword, as in "struct request". */
struct names {
	void *root;
};

bool names_have(const struct names *set, const char *name);
bool names_add(struct names *set, const char *name);
void names_read(struct names *set, const char *path);

/* main.c */
extern struct names known;	/* what the headers define, and what has been printed */

__attribute__((format(printf, 1, 2), noreturn)) void die(const char *format, ...);
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
bool is_wanted(const char *name);

/* types.c */
const char *name_of(const struct btf *btf, const struct btf_type *type);
char *tag_of(const struct btf *btf, const struct btf_type *type);
long long enum_value(const struct btf_type *type, int index);
const char *enum_name(const struct btf *btf, const struct btf_type *type, int index);
void print_enum(const struct btf *btf, const struct btf_type *type);
void print_struct(const struct btf *btf, const struct btf_type *type);
void print_function(const struct btf *btf, const struct btf_type *type);

/* asserts.c */
void assert_enum(const struct btf *btf, const struct btf_type *type);
void assert_struct(const struct btf *btf, const struct btf_type *type);

#endif
