// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Node exports V8's v8dbg_ constants for debuggers. They have gaps, and their names drift. */
#include "layout.h"

#include <glib.h>

#include "common/host/tls.h"

#define PREFIX "v8dbg_"
#define MAX_NAME 128
#define MAX_CONSTANTS 2048
#define MIN_TEXT_SIZE (8 << 20)
#define OLDEST_MAJOR 10
#define MAX_OFFSET 160

/* Each is what v8dbg_ is followed by, without the type that ends a field's name. */
static const struct {
	const char *name;
	int32_t value;
} expected[] = {
	{ "HeapObjectTag", 1 },
	{ "SmiShiftSize", 31 },
	{ "FirstNonstringType", 128 },
	{ "StringRepresentationMask", 7 },
	{ "OneByteStringTag", 8 },
	{ "ConsStringTag", 1 },
	{ "ExternalStringTag", 2 },
	{ "SlicedStringTag", 3 },
	{ "ThinStringTag", 5 },
	{ "CodeKindFieldMask", 15 },
	{ "off_fp_context", V8_FRAME_CONTEXT },
	{ "off_fp_function", V8_FRAME_FUNCTION },
	{ "off_fp_bytecode_array", V8_FRAME_BYTECODE },
	{ "off_fp_bytecode_offset", V8_FRAME_BYTECODE_OFFSET },
	{ "scopeinfo_idx_ncontextlocals", 2 },
	{ "class_Map__instance_type", V8_MAP_TYPE },
	{ "class_FixedArrayBase__length", V8_ARRAY_LENGTH },
	{ "class_FixedArray__data", V8_ARRAY_DATA },
	{ "class_String__length", 12 },
	{ "class_SeqOneByteString__chars", 16 },
	{ "class_ExternalString__resource", 16 },
	{ "class_Script__source", V8_SCRIPT_SOURCE },
	{ "class_Script__name", V8_SCRIPT_NAME },
	/* The id lies between these two. */
	{ "class_Script__line_ends", V8_SCRIPT_ID - V8_WORD },
	{ "class_Script__eval_from_position", V8_SCRIPT_ID + 2 * V8_WORD },
};

static void add_constant(GHashTable *constants, char *name, int32_t value)
{
	char *end = strstr(name, "__");

	if (end && g_str_has_prefix(name, "class_"))
		end = strstr(end + 2, "__");
	if (end)
		*end = '\0';
	g_hash_table_insert(constants, g_strdup(name), GINT_TO_POINTER(value));
}

/* In one pass, since looking up each would read all the names each time. */
static GHashTable *read_constants(struct sp_elf *elf)
{
	GHashTable *constants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Elf64_Shdr symbols, strings;
	Elf64_Sym symbol;
	size_t seen = 0;

	if (!sp_elf_next_section(elf, 0, SHT_DYNSYM, &symbols) ||
	    !sp_elf_section(elf, symbols.sh_link, &strings))
		return constants;
	for (uint64_t i = 1;
	     seen < MAX_CONSTANTS && sp_elf_entry(elf, &symbols, i, &symbol, sizeof(symbol)); i++) {
		char name[MAX_NAME + 1] = { 0 };
		int32_t value = 0;

		if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT ||
		    symbol.st_size != sizeof(value) ||
		    !sp_elf_copy(elf, strings.sh_offset + symbol.st_name, name, MAX_NAME))
			continue;
		/* One that is 0 lies in .bss, and so not in the file. */
		if (g_str_has_prefix(name, PREFIX) || strstr(name, "v88internal7Version6m")) {
			sp_elf_read(elf, symbol.st_value, &value, sizeof(value));
			add_constant(constants, name + (*name == 'v' ? strlen(PREFIX) : 0), value);
			seen++;
		}
	}
	return constants;
}

static int32_t get(GHashTable *constants, const char *name)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(constants, name));
}

static struct v8_types find_types(GHashTable *constants)
{
	const int32_t function = get(constants, "type_JSFunction");

	return (struct v8_types){
		.first_function = function,
		/* Classes and some built-in constructors have types of their own. */
		.last_function = get(constants, "LastJSFunctionType") ?: function + 15,
		.shared = get(constants, "type_SharedFunctionInfo"),
		.shared_wrapper = get(constants, "type_SharedFunctionInfoWrapper"),
		.scope = get(constants, "type_ScopeInfo"),
		.script = get(constants, "type_Script"),
		.debug_info = get(constants, "type_DebugInfo"),
		.bytecode = get(constants, "type_BytecodeArray"),
		.interpreter_data = get(constants, "type_InterpreterData"),
		.code = get(constants, "type_Code"),
		.bytes = get(constants, "type_ByteArray"),
		.trusted_bytes = get(constants, "type_TrustedByteArray"),
	};
}

static void find_functions(GHashTable *constants, struct v8_layout *layout)
{
	layout->function_shared = get(constants, "class_JSFunction__shared");
	layout->shared_name = get(constants, "class_SharedFunctionInfo__name_or_scope_info");
	layout->shared_script =
		get(constants, "class_SharedFunctionInfo__script")
			?: get(constants, "class_SharedFunctionInfo__script_or_debug_info");
	layout->shared_flags = get(constants, "class_SharedFunctionInfo__flags");
	layout->scope_locals = get(constants, "scopeinfo_idx_first_vars");
	layout->script_url =
		(get(constants, "class_Script__compiled_lazy_function_positions") ?: 88) + 16;
	layout->bytecode_start = get(constants, "class_BytecodeArray__data");
	layout->bytecode_positions = get(constants, "class_BytecodeArray__wrapper") ? 24 : 32;
	layout->position_flags = layout->major >= 14 ? 2 : 1;
	layout->bytecode_register = get(constants, "InterpreterBytecodeArrayRegister");
	layout->offset_register = get(constants, "InterpreterBytecodeOffsetRegister");
}

static void find_code(GHashTable *constants, struct v8_layout *layout)
{
	const int32_t stream_header = get(constants, "class_InstructionStream__instruction_start");
	const int32_t wrapper = get(constants, "class_Code__wrapper");

	layout->has_streams = stream_header;
	layout->code_start = get(constants, "class_Code__instruction_start");
	layout->code_flags = get(constants, "class_Code__flags");
	layout->code_size = get(constants, "class_Code__instruction_size");
	layout->header_size = stream_header ?: layout->code_start;
	layout->code_data = wrapper ? wrapper - 2 * V8_WORD : 2 * V8_WORD;
	layout->code_positions = layout->code_data + V8_WORD;
	/* 11.3 describes none of these. */
	if (stream_header && !layout->code_size && layout->major == 11) {
		layout->code_start = 40;
		layout->code_flags = 48;
		layout->code_size = 56;
	}
	layout->baseline_kind = get(constants, "CodeKindBaseline");
	/* Version 14 gained a kind for tests before it. */
	layout->regexp_kind = layout->major >= 14 ? layout->baseline_kind - 7 : 3;

	layout->deopt_literals = get(constants, "DeoptimizationDataLiteralArrayIndex") ?: 2;
	layout->deopt_id = get(constants, "DeoptimizationDataOptimizationIdIndex") ?: 5;
	layout->deopt_inlinings = get(constants, "DeoptimizationDataInliningPositionsIndex") ?: 7;
	layout->deopt_shared = layout->deopt_inlinings - 1;
}

static bool are_within(const int32_t *values, size_t count, int32_t most)
{
	while (count--)
		if (values[count] <= 0 || values[count] > most)
			return false;
	return true;
}

static bool is_sound(GHashTable *constants, const struct v8_layout *layout)
{
	const struct v8_types *types = &layout->types;
	const int32_t needed[] = { types->first_function, types->shared,   types->scope,
				   types->script,	  types->bytecode, types->code,
				   types->bytes };
	const int32_t offsets[] = { layout->function_shared, layout->shared_name,
				    layout->shared_script,   layout->shared_flags,
				    layout->script_url,	     layout->bytecode_start,
				    layout->header_size,     layout->code_data,
				    layout->code_positions,  layout->code_start,
				    layout->code_flags,	     layout->code_size };
	const int32_t indexes[] = { layout->scope_locals,   layout->baseline_kind,
				    layout->deopt_literals, layout->deopt_id,
				    layout->deopt_shared,   layout->deopt_inlinings };

	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
		if (get(constants, expected[i].name) != expected[i].value)
			return false;
	return are_within(needed, G_N_ELEMENTS(needed), UINT16_MAX) &&
	       are_within(offsets, G_N_ELEMENTS(offsets), MAX_OFFSET) &&
	       are_within(indexes, G_N_ELEMENTS(indexes), 15) &&
	       layout->shared_flags % V8_WORD == 0 && layout->header_size % V8_WORD == 0;
}

/* Those of Node 19, 21 and 23 came in the midst of changes that no constant tells of. */
static bool is_known(const struct v8_layout *layout)
{
	static const int32_t minors[] = { 2, 3, 4, 6 };
	const uint32_t index = layout->major - OLDEST_MAJOR;

	return layout->major && (index >= G_N_ELEMENTS(minors) || layout->minor == minors[index]);
}

/* Few files are this large, so the others' symbols are not searched. */
static bool has_room_for_v8(struct sp_elf *elf)
{
	Elf64_Phdr segment;

	for (uint64_t i = 0; sp_elf_segment(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    segment.p_filesz >= MIN_TEXT_SIZE)
			return true;
	return false;
}

enum v8_support v8_read_layout(struct sp_elf *elf, struct v8_layout *layout)
{
	g_autoptr(GHashTable) constants = NULL;
	Elf64_Sym symbol;

	if (elf->header.e_machine != SP_ELF_MACHINE || !has_room_for_v8(elf) ||
	    !sp_elf_defines(elf, SHT_DYNSYM, PREFIX "SmiTag", &symbol))
		return V8_ABSENT;
	constants = read_constants(elf);
	*layout = (struct v8_layout){ .major = get(constants, "_ZN2v88internal7Version6major_E"),
				      .minor = get(constants, "_ZN2v88internal7Version6minor_E"),
				      .types = find_types(constants) };
	if (layout->major && layout->major < OLDEST_MAJOR)
		return V8_TOO_OLD;
	if (get(constants, "TaggedSize") == V8_WORD / 2)
		return V8_COMPRESSED;
	find_functions(constants, layout);
	find_code(constants, layout);
	return is_known(layout) && is_sound(constants, layout) ? V8_SUPPORTED : V8_DIFFERENT;
}

void v8_read_bytecode_sizes(struct sp_elf *elf, struct v8_layout *layout)
{
	static const char name[] = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";
	const size_t scales = G_N_ELEMENTS(layout->bytecode_sizes);
	Elf64_Sym symbol;

	if ((!sp_elf_defines(elf, SHT_DYNSYM, name, &symbol) &&
	     !sp_elf_defines(elf, SHT_SYMTAB, name, &symbol)) ||
	    symbol.st_size > sizeof(layout->bytecode_sizes))
		return;
	for (size_t i = 0, count = symbol.st_size / scales; i < scales; i++)
		sp_elf_read(elf, symbol.st_value + i * count, layout->bytecode_sizes[i], count);
}
