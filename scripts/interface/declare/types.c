// SPDX-License-Identifier: GPL-2.0
/*
 * C declarations for BTF's types.
 *
 * libbpf's btf_dump prints every type that another depends on, which would clash
 * with the kernel's public headers. Here a type that those define is only named.
 * Of the others, the wanted ones are defined, and the rest become plain bytes or
 * incomplete types, so that a header included later cannot clash either.
 */
#include "declare.h"

static char *declarator(const struct btf *btf, __u32 id, const char *inner);

const char *name_of(const struct btf *btf, const struct btf_type *type)
{
	return btf__name_by_offset(btf, type->name_off);
}

char *tag_of(const struct btf *btf, const struct btf_type *type)
{
	bool is_union = btf_is_union(type) || (btf_is_fwd(type) && btf_kflag(type));

	return text("%s %s", btf_is_any_enum(type) ? "enum" : is_union ? "union" : "struct",
		    name_of(btf, type));
}

const char *enum_name(const struct btf *btf, const struct btf_type *type, int index)
{
	return btf__name_by_offset(btf, btf_is_enum(type) ? btf_enum(type)[index].name_off :
							    btf_enum64(type)[index].name_off);
}

long long enum_value(const struct btf_type *type, int index)
{
	return btf_is_enum(type) ? btf_enum(type)[index].val :
				   (long long)btf_enum64_value(btf_enum64(type) + index);
}

/* What a member of type @id holds in place, unless the headers have a name for that. */
static const struct btf_type *held_type(const struct btf *btf, __u32 id)
{
	for (;;) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_array(type))
			id = btf_array(type)->type;
		else if (btf_is_mod(type) ||
			 (btf_is_typedef(type) && !names_have(&known, name_of(btf, type))))
			id = type->type;
		else
			return type;
	}
}

/*
 * BTF has offsets but no attributes. This gives the least alignment that moves
 * @end to @offset, if the @natural one does not.
 */
static const char *alignment(unsigned int end, unsigned int offset, unsigned int natural)
{
	for (unsigned int bytes = natural; bytes && bytes <= offset; bytes *= 2)
		if ((end + bytes - 1) / bytes * bytes == offset)
			return bytes == natural ? "" : text(" __attribute__((aligned(%u)))", bytes);
	return "";
}

static char *member_declarator(const struct btf *btf, const struct btf_member *member, bool last)
{
	const struct btf_type *type = btf__type_by_id(btf, member->type);
	const struct btf_type *held = held_type(btf, member->type);
	const char *name = btf__name_by_offset(btf, member->name_off);

	if (btf_is_composite(held) && held->name_off) {
		if (is_wanted(name_of(btf, held)))
			print_struct(btf, held);
		/* Such a member has no name if it was declared with -fms-extensions. */
		if (!names_have(&known, tag_of(btf, held)))
			return text("char %s[%lld] __attribute__((aligned(%d)))",
				    *name ? name : name_of(btf, held),
				    (long long)btf__resolve_size(btf, member->type),
				    btf__align_of(btf, member->type));
	}
	if (last && btf_is_array(type) && !btf_array(type)->nelems)
		return declarator(btf, btf_array(type)->type, text("%s[]", name));
	return declarator(btf, member->type, name);
}

static bool is_packed(const struct btf *btf, const struct btf_type *type)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		int natural = btf__align_of(btf, btf_members(type)[i].type);

		if (type->size % natural || (!btf_member_bitfield_size(type, i) &&
					     btf_member_bit_offset(type, i) / 8 % natural))
			return true;
	}
	return false;
}

static char *struct_body(const struct btf *btf, const struct btf_type *type)
{
	bool packed = is_packed(btf, type);
	unsigned int end = 0, strictest = 1;
	char *body = "";

	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		unsigned int bits = btf_member_bitfield_size(type, i);
		unsigned int at = btf_member_bit_offset(type, i);
		unsigned int natural = packed ? 1 : btf__align_of(btf, member->type);
		bool last = i && i == btf_vlen(type) - 1 && btf_is_struct(type);

		body = text("%s\t%s%s;\n", body, member_declarator(btf, member, last),
			    bits ? text(":%u", bits) : alignment(end, at / 8, natural));
		at += bits ? bits : 8 * btf__resolve_size(btf, member->type);
		if (end < (at + 7) / 8)
			end = (at + 7) / 8;
		if (strictest < natural)
			strictest = natural;
	}
	return text("{\n%s}%s%s", body, packed ? " __attribute__((packed))" : "",
		    alignment(end, type->size, strictest));
}

static char *parameters(const struct btf *btf, const struct btf_type *type)
{
	char *list = "void";

	for (int i = 0; i < btf_vlen(type); i++) {
		__u32 id = btf_params(type)[i].type;
		char *one = id ? declarator(btf, id, "") : "...";

		list = i ? text("%s, %s", list, one) : one;
	}
	return list;
}

static const char *integer_of_size(unsigned int size)
{
	return size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long long";
}

/* Declares @inner to be of type @id. What that needs is printed ahead of it. */
static char *declarator(const struct btf *btf, __u32 id, const char *inner)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *bound = *inner == '*' ? text("(%s)", inner) : inner;
	static struct names announced;
	const char *base;

	switch (btf_kind(type)) {
	case BTF_KIND_PTR:
		return declarator(btf, type->type, text("*%s", inner));
	case BTF_KIND_ARRAY:
		return declarator(btf, btf_array(type)->type,
				  text("%s[%u]", bound, btf_array(type)->nelems));
	case BTF_KIND_FUNC_PROTO:
		return declarator(btf, type->type, text("%s(%s)", bound, parameters(btf, type)));
	case BTF_KIND_CONST:
	case BTF_KIND_VOLATILE:
		/* The elements of an array carry its qualifier too. */
		if (!btf_is_array(btf__type_by_id(btf, type->type)))
			inner = text("%s %s", btf_is_const(type) ? "const" : "volatile", inner);
		return declarator(btf, type->type, inner);
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		return declarator(btf, type->type, inner);
	case BTF_KIND_TYPEDEF:
		if (!names_have(&known, name_of(btf, type)))
			return declarator(btf, type->type, inner);
		base = name_of(btf, type);
		break;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		base = tag_of(btf, type);
		if (!names_have(&known, base))
			base = text("%s %s", btf_kflag(type) ? "signed" : "unsigned",
				    integer_of_size(type->size));
		break;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		base = tag_of(btf, type);
		if (!type->name_off)
			base = text("%s%s", base, struct_body(btf, type));
		else if (!names_have(&known, base) && names_add(&announced, base))
			printf("%s;\n", base);
		break;
	default:
		base = id ? name_of(btf, type) : "void";
	}
	return text("%s%s%s", base, *inner ? " " : "", inner);
}

/* An enum without a name may be one of the public headers', so each value counts by itself. */
void print_enum(const struct btf *btf, const struct btf_type *type)
{
	char *body = "";

	if (type->name_off && !names_add(&known, tag_of(btf, type)))
		return;
	for (int i = 0; i < btf_vlen(type); i++) {
		long long value = enum_value(type, i);

		/* Without the sign, which older BTF lacks, only a small negative number is one. */
		if (btf_is_enum(type) && !btf_kflag(type) && value < -4095)
			value = (__u32)value;
		if (names_add(&known, enum_name(btf, type, i)) || type->name_off)
			body = text("%s\t%s = %lld,\n", body, enum_name(btf, type, i), value);
	}
	if (*body)
		printf("%s {\n%s}%s;\n", tag_of(btf, type), body,
		       type->size < 4 ? " __attribute__((packed))" : "");
}

void print_struct(const struct btf *btf, const struct btf_type *type)
{
	static struct names printed, sizes;
	char *tag = tag_of(btf, type);
	char *size = text("%s %u", tag, type->size);

	if (names_have(&printed, tag) && !names_have(&sizes, size))
		die("the kernel has two different types named %s", tag);
	if (names_have(&known, tag))
		return;
	printf("%s %s;\n", tag, struct_body(btf, type));
	names_add(&known, tag);
	names_add(&printed, tag);
	names_add(&sizes, size);
}

void print_function(const struct btf *btf, const struct btf_type *type)
{
	printf("%s;\n", declarator(btf, type->type, name_of(btf, type)));
}
