// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How a function's name is spelt, and which of several is chosen. */
#include <dwarf.h>
#include <setjmp.h>
#include <string.h>

/* Or libiberty declares basename() in a way that clashes with glibc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "symbol/internal.h"

#define ORIGIN_HOPS_MAX 16
#define MANGLED_MAX (16 << 10) /* the demangler's stack grows with the name */
#define DEMANGLED_MAX (64 << 10)

/* An old Rust name is also a valid C++ name; only its closing hash tells the two apart. */
static bool is_rust(const char *name)
{
	const char *hash = g_strrstr(name, "17h");

	return g_str_has_prefix(name, "_R") ||
	       (hash && strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E');
}

struct spelling {
	GString *text;
	jmp_buf too_long;
};

static void append_piece(const char *piece, size_t size, void *context)
{
	struct spelling *spelling = context;

	/* References to earlier parts let a short name stand for gigabytes. */
	if (spelling->text->len + size > DEMANGLED_MAX)
		longjmp(spelling->too_long, 1);
	g_string_append_len(spelling->text, piece, size);
}

static bool spell(const char *name, struct spelling *spelling)
{
	if (setjmp(spelling->too_long))
		return false;
	if (is_rust(name) && rust_demangle_callback(name, DMGL_NO_OPTS, append_piece, spelling))
		return true;
	g_string_truncate(spelling->text, 0);
	/* Its own limit refuses any name over 1,024 bytes, which templates easily reach. */
	return cplus_demangle_v3_callback(name, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append_piece,
					  spelling);
}

char *name_demangle(const char *name)
{
	struct spelling spelling = { .text = g_string_new(NULL) };

	if (strlen(name) > MANGLED_MAX || !spell(name, &spelling))
		g_string_assign(spelling.text, name);
	return g_string_free(spelling.text, FALSE);
}

char *name_of_symbol(const struct elf_symbol *symbol)
{
	g_autofree char *unversioned = g_strndup(symbol->name, strcspn(symbol->name + 1, "@") + 1);

	return name_demangle(unversioned);
}

bool name_is_better(const char *name, bool global, const char *other, bool other_global)
{
	size_t underscores = strspn(name, "_"), other_underscores = strspn(other, "_");
	size_t length = strcspn(name, "@"), other_length = strcspn(other, "@");

	if (global != other_global)
		return global;
	if (underscores != other_underscores)
		return underscores < other_underscores;
	if (length != other_length)
		return length < other_length;
	return strcmp(name, other) < 0;
}

static const char *inherited_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The DIE that stands where the source declared the function. */
static Dwarf_Die find_declaration(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int hops = 0; hops < ORIGIN_HOPS_MAX; hops++) {
		if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		    !dwarf_attr(&die, DW_AT_specification, &link))
			break;
		if (!dwarf_formref_die(&link, &next))
			break;
		die = next;
	}
	return die;
}

/* Moves @scope to its child that is, or holds, the DIE at @target. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Off target)
{
	Dwarf_Die next;

	if (dwarf_child(scope, &next) != 0 || dwarf_dieoffset(&next) > target)
		return false;
	do
		*scope = next;
	while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= target);
	return true;
}

static void append_scopes(GString *name, Dwarf_Die *declaration)
{
	Dwarf_Off target = dwarf_dieoffset(declaration);
	Dwarf_Die scope;

	if (!dwarf_diecu(declaration, &scope, NULL, NULL))
		return;
	while (step_towards(&scope, target) && dwarf_dieoffset(&scope) != target) {
		const char *part = dwarf_diename(&scope);

		if (!part && dwarf_tag(&scope) == DW_TAG_namespace)
			part = "(anonymous namespace)";
		if (part)
			g_string_append_printf(name, "%s::", part);
	}
}

static bool is_cplusplus(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char *linkage_name(Dwarf_Die *die)
{
	const char *name = inherited_string(die, DW_AT_linkage_name);

	return name ? name : inherited_string(die, DW_AT_MIPS_linkage_name);
}

char *name_of_die(Dwarf_Die *die)
{
	const char *linkage = linkage_name(die);
	const char *plain = inherited_string(die, DW_AT_name);
	GString *name;

	/* In C a linkage name is an internal alias, such as glibc's __GI_memcpy. */
	if (linkage &&
	    (!plain || g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
		return name_demangle(linkage);
	if (!plain)
		return NULL;
	name = g_string_new(NULL);
	/* gcc gives no linkage name to what only one file can see. */
	if (is_cplusplus(die)) {
		Dwarf_Die declaration = find_declaration(*die);

		append_scopes(name, &declaration);
	}
	return g_string_free(g_string_append(name, plain), FALSE);
}
