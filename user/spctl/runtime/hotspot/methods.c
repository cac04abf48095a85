// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "methods.h"

#include <string.h>

#define MAX_SYMBOL 1024
/* A byte or so for each line, and a method has at most 64 KiB of code. */
#define MAX_LINES_SIZE (16 << 10)
#define HAS_LINES 1
#define LONG_ENTRY 0xff
#define WORD 8

/* A method with room for all that it points to. */
struct draft {
	struct jvm_method method;
	char name[2 * MAX_SYMBOL], file[2 * MAX_SYMBOL];
	uint8_t lines[MAX_LINES_SIZE];
};

static bool read_symbol(const struct jvm *jvm, uint64_t address, char text[MAX_SYMBOL])
{
	const struct jvm_layout *layout = &jvm->layout;
	struct jvm_object symbol;
	size_t length;

	if (!jvm_read_object(jvm->memory, address, &symbol))
		return false;
	length = MIN((size_t)jvm_get(layout, &symbol, JVM_SYMBOL_LENGTH), MAX_SYMBOL - 1);
	text[length] = '\0';
	return jvm_read(jvm->memory, address + layout->at[JVM_SYMBOL_TEXT], text, length) &&
	       length && strlen(text) == length;
}

static bool read_constant(const struct jvm *jvm, uint64_t pool_address,
			  const struct jvm_object *pool, int64_t index, char text[MAX_SYMBOL])
{
	const struct jvm_layout *layout = &jvm->layout;

	return index > 0 && index < jvm_get(layout, pool, JVM_POOL_LENGTH) &&
	       read_symbol(jvm,
			   jvm_read_word(jvm->memory,
					 pool_address + layout->at[JVM_POOL_SIZE] + index * WORD),
			   text);
}

/* A hidden class's address and a lambda's number differ from run to run. */
static void drop_serial_numbers(char *class)
{
	char *lambda = strstr(class, "$$Lambda$"), *address = strstr(class, "+0x");

	if (address)
		*address = '\0';
	if (lambda)
		lambda[strlen("$$Lambda")] = '\0';
}

static bool read_names(const struct jvm *jvm, const struct jvm_object *body, struct draft *draft)
{
	const struct jvm_layout *layout = &jvm->layout;
	const uint64_t pool_address = jvm_get(layout, body, JVM_BODY_POOL);
	char class[MAX_SYMBOL], name[MAX_SYMBOL];
	struct jvm_object pool, holder;
	const char *slash;

	if (!jvm_read_object(jvm->memory, pool_address, &pool) ||
	    !jvm_read_object(jvm->memory, jvm_get(layout, &pool, JVM_POOL_CLASS), &holder) ||
	    !read_symbol(jvm, jvm_get(layout, &holder, JVM_CLASS_NAME), class) ||
	    !read_constant(jvm, pool_address, &pool, jvm_get(layout, body, JVM_BODY_NAME), name))
		return false;
	drop_serial_numbers(class);
	g_snprintf(draft->name, sizeof(draft->name), "%s.%s", class, name);
	g_strdelimit(draft->name, "/", '.');

	slash = strrchr(class, '/');
	*draft->file = '\0';
	if (read_constant(jvm, pool_address, &pool,
			  jvm_get(layout, &pool, JVM_POOL_SOURCE)
				  ?: jvm_get(layout, &holder, JVM_CLASS_SOURCE),
			  name))
		g_snprintf(draft->file, sizeof(draft->file), "%.*s%s",
			   slash ? (int)(slash + 1 - class) : 0, class, name);
	return true;
}

struct line_table {
	struct jvm_numbers numbers;
	uint32_t bytecode, line;
};

static struct line_table open_lines(const struct jvm *jvm, const uint8_t *bytes, size_t size)
{
	return (struct line_table){ .numbers = { bytes, bytes + size,
						 jvm->layout.version >= JVM_NUMBERS_WITHOUT_ZERO,
						 false } };
}

static uint32_t next_signed(struct jvm_numbers *numbers)
{
	uint32_t number = jvm_next_number(numbers);

	return number >> 1 ^ -(number & 1);
}

static bool next_line(struct line_table *table)
{
	uint8_t byte = jvm_next_byte(&table->numbers);

	table->bytecode += byte == LONG_ENTRY ? next_signed(&table->numbers) : byte >> 3U;
	table->line += byte == LONG_ENTRY ? next_signed(&table->numbers) : byte & 7U;
	return byte && !table->numbers.ran_out;
}

/* The table follows the bytecodes, and only its last byte tells its size. One that is cut is
 * useless. */
static size_t read_lines(const struct jvm *jvm, uint64_t start, uint64_t end, uint8_t *lines)
{
	size_t size = MIN(end - start, MAX_LINES_SIZE);
	struct line_table table = open_lines(jvm, lines, size);

	if (end <= start || !jvm_read(jvm->memory, start, lines, size))
		return 0;
	while (next_line(&table))
		;
	return table.numbers.ran_out ? 0 : table.numbers.next - lines;
}

static bool read_method(const struct jvm *jvm, uint64_t address, struct draft *draft)
{
	const struct jvm_layout *layout = &jvm->layout;
	const uint64_t body_address =
		jvm_read_word(jvm->memory, address + layout->at[JVM_METHOD_BODY]);
	struct jvm_method *method = &draft->method;
	struct jvm_object body;

	if (!body_address || !jvm_read_object(jvm->memory, body_address, &body) ||
	    !read_names(jvm, &body, draft))
		return false;
	*method = (struct jvm_method){ .address = address,
				       .code = body_address + layout->at[JVM_BODY_SIZE],
				       .code_size = jvm_get(layout, &body, JVM_BODY_CODE_SIZE) };
	if (jvm_get(layout, &body, JVM_BODY_FLAGS) & HAS_LINES)
		method->lines_size = read_lines(
			jvm, method->code + method->code_size,
			body_address + (uint64_t)jvm_get(layout, &body, JVM_BODY_WORDS) * WORD,
			draft->lines);
	return !sp_work_was_refused();
}

static struct jvm_method *keep(struct jvm *jvm, const struct draft *draft)
{
	struct jvm_method *method =
		jvm_allocate(jvm, sizeof(*method) + draft->method.lines_size + strlen(draft->name) +
					  strlen(draft->file) + 2);
	char *next;

	if (!method)
		return NULL;
	*method = draft->method;
	method->lines = (uint8_t *)(method + 1);
	method->name = next = mempcpy(method + 1, draft->lines, method->lines_size);
	method->file = next = stpcpy(next, draft->name) + 1;
	stpcpy(next, draft->file);
	g_hash_table_insert(jvm->methods, GSIZE_TO_POINTER(method->address), method);
	return method;
}

static G_GNUC_NO_INLINE bool is_unchanged(const struct jvm *jvm, const struct jvm_method *method)
{
	struct draft draft;

	return read_method(jvm, method->address, &draft) && draft.method.code == method->code &&
	       draft.method.code_size == method->code_size &&
	       draft.method.lines_size == method->lines_size && !strcmp(draft.name, method->name) &&
	       !strcmp(draft.file, method->file) &&
	       !memcmp(draft.lines, method->lines, method->lines_size);
}

bool jvm_method_is_there(struct jvm *jvm, struct jvm_method *method)
{
	struct jvm_tenure *tenure = &method->tenure;

	if (tenure->is_over || !jvm_tenure_is_due(tenure, &jvm->turnover))
		return !tenure->is_over;
	return jvm_tenure_renew(tenure, &jvm->turnover, is_unchanged(jvm, method));
}

struct jvm_method *jvm_method_at(struct jvm *jvm, uint64_t address)
{
	struct jvm_method *known = g_hash_table_lookup(jvm->methods, GSIZE_TO_POINTER(address));
	struct draft draft;

	if (known && jvm_method_is_there(jvm, known))
		return known;
	if (jvm->turnover.has_ended || !read_method(jvm, address, &draft) ||
	    !jvm_tenure_begin(&draft.method.tenure, JVM_CLASSES, &jvm->turnover))
		return NULL;
	return keep(jvm, &draft);
}

/* The entries need not be in order. This chooses among them as the JVM does. */
uint32_t jvm_method_line(const struct jvm *jvm, const struct jvm_method *method, uint32_t bytecode)
{
	struct line_table table = open_lines(jvm, method->lines, method->lines_size), best = { 0 };

	while (next_line(&table)) {
		if (table.bytecode == bytecode)
			return table.line;
		if (table.bytecode < bytecode && table.bytecode >= best.bytecode)
			best = table;
	}
	return best.line;
}
