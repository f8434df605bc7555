// SPDX-License-Identifier: GPL-2.0
/* Assertions that hold only where the compiler sees a type as the kernel's BTF has it. */
#include "declare.h"

static void print_assert(const char *tag, const char *what, const char *expression, long long value)
{
	printf("_Static_assert(%s == %lldLL, \"%s differs from the kernel in %s\");\n",
	       expression, value, tag, what);
}

void assert_enum(const struct btf *btf, const struct btf_type *type)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		const char *name = enum_name(btf, type, i);
		long long value = enum_value(type, i);

		if (!type->name_off && !names_have(&known, name))
			continue;
		/* Older BTF does not say whether an enum is signed. */
		if (btf_is_enum(type))
			print_assert(type->name_off ? tag_of(btf, type) : name, name,
				     text("(int)%s", name), (int)value);
		else
			print_assert(type->name_off ? tag_of(btf, type) : name, name,
				     text("(long long)%s", name), value);
	}
}

/* @type lies @base bytes into @tag, where its members are reached through @path. */
static void assert_members(const struct btf *btf, const struct btf_type *type, const char *tag,
			   const char *path, unsigned int base)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		const struct btf_type *inner = btf__type_by_id(btf, member->type);
		char *name = text("%s%s", path, btf__name_by_offset(btf, member->name_off));
		unsigned int offset = base + btf_member_bit_offset(type, i) / 8;
		long long size = btf__resolve_size(btf, member->type);

		/* C can take neither the offset nor the size of a bit-field. */
		if (btf_member_bitfield_size(type, i))
			continue;
		if (member->name_off)
			print_assert(tag, name, text("__builtin_offsetof(%s, %s)", tag, name), offset);
		if (member->name_off && size)
			print_assert(tag, name, text("sizeof(((%s *)0)->%s)", tag, name), size);
		if (btf_is_composite(inner) && !inner->name_off)
			assert_members(btf, inner, tag, member->name_off ? text("%s.", name) : path,
				       offset);
	}
}

void assert_struct(const struct btf *btf, const struct btf_type *type)
{
	char *tag = tag_of(btf, type);

	print_assert(tag, "its size", text("sizeof(%s)", tag), type->size);
	assert_members(btf, type, tag, "", 0);
}
