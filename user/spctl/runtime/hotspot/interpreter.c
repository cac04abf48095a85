// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "interpreter.h"

#include "arch.h"

/* It has about 300, in 100 KiB. */
#define MAX_CODELETS 512
#define MAX_SIZE (4 << 20)
#define MAX_CODELET_SIZE (64 << 10)
#define MAX_TITLE 48
#define MAX_EXIT_SIZE 40

/* A piece of it: one bytecode, one kind of method's entry, or a helper. These are addresses. */
struct codelet {
	uint64_t start, end;
	uint64_t popped; /* from here on, a register has the return address */
	uint64_t framed; /* from here on, the frame pointer is the new method's */
	uint64_t left;	 /* from here on, it is the caller's again */
	bool is_bytecode, is_entry;
	bool is_last;		     /* of those that the JVM makes */
	uint8_t exit[MAX_EXIT_SIZE]; /* the code at @left */
};

static struct value in_register(uint8_t number)
{
	return (struct value){ VALUE_REGISTER, number, 0 };
}

/* The address after the first @size bytes of the codelet that are @pattern, or 0. */
static uint64_t after(const struct codelet *codelet, const uint8_t *code, const void *pattern,
		      size_t size)
{
	const uint8_t *found = memmem(code, codelet->end - codelet->start, pattern, size);

	return found ? codelet->start + (found - code) + size : 0;
}

#ifdef __x86_64__

/* Each is: leave; pop RETURN; mov SP,%rsp. */
static const struct exit {
	uint8_t code[6];
	uint8_t size, return_register, sp_register;
	uint8_t jump[3]; /* to that return address */
} exits[] = {
	{ { 0xc9, 0x41, 0x5d, 0x48, 0x8b, 0xe3 }, 6, 13, 3, { 0x41, 0xff, 0xe5 } }, /* a return */
	{ { 0xc9, 0x5f, 0x49, 0x8b, 0xe3 }, 5, 5, 11, { 0xff, 0xe7 } }, /* of a native method */
	{ { 0xc9, 0x5a, 0x48, 0x8b, 0xe3 }, 5, 1, 3, { 0 } },		/* an exception */
};

#define MOVE_SIZE 3

static void find_landmarks(struct codelet *codelet, const uint8_t *code)
{
	/* pop %rax; lea -8(%rsp,%rcx,8),%r14; and push %rax; push %rbp; mov %rsp,%rbp */
	static const uint8_t pop[] = { 0x58, 0x4c, 0x8d, 0x74, 0xcc, 0xf8 };
	static const uint8_t enter[] = { 0x50, 0x55, 0x48, 0x8b, 0xec };

	if (codelet->is_entry) {
		codelet->popped = after(codelet, code, pop, sizeof(pop)) - (sizeof(pop) - 1);
		codelet->framed = after(codelet, code, enter, sizeof(enter));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(exits); i++) {
		uint64_t end = after(codelet, code, exits[i].code, exits[i].size);

		codelet->left = end ? MAX(codelet->left, end - exits[i].size + 1) : codelet->left;
	}
}

static struct value return_on_entry(const struct codelet *codelet, uint64_t address)
{
	if (codelet->framed && address >= codelet->popped &&
	    address <= codelet->framed - MOVE_SIZE - 2)
		return in_register(JVM_REGISTER_RETURN);
	return (struct value){ VALUE_SAVED, REGISTER_SP,
			       address == codelet->framed - MOVE_SIZE ? JVM_WORD : 0 };
}

/* False if @offset lies past the exit. */
static bool describe_exit(const struct codelet *codelet, uint64_t offset,
			  struct jvm_handover *handover)
{
	for (const struct exit *exit = exits; exit < exits + G_N_ELEMENTS(exits); exit++) {
		const size_t moved = exit->size - 1;
		const uint8_t *jump = memmem(codelet->exit, MAX_EXIT_SIZE, exit->jump,
					     strnlen((const char *)exit->jump, sizeof(exit->jump)));

		if (memcmp(codelet->exit, exit->code + 1, moved) != 0)
			continue;
		handover->pc = offset ? in_register(exit->return_register)
				      : (struct value){ VALUE_SAVED, REGISTER_SP, 0 };
		handover->sp = in_register(offset < moved ? exit->sp_register : REGISTER_SP);
		return offset <= moved || (jump && offset <= (size_t)(jump - codelet->exit));
	}
	return false;
}

#else

#define LENGTH 4
#define RETURN 0xd65f03c0
#define REGISTER_EXPRESSIONS 20
#define MAX_FRAME_WORDS 16

static void find_landmarks(struct codelet *codelet, const uint8_t *code)
{
	/* mov sp, x29; ldp x29, x30, [sp], #16 */
	static const uint32_t leave[] = { 0x910003bf, 0xa8c17bfd };
	const size_t size = codelet->end - codelet->start;

	/* add x29, sp, #N */
	for (uint32_t words = 2; codelet->is_entry && !codelet->framed && words <= MAX_FRAME_WORDS;
	     words += 2)
		codelet->framed =
			after(codelet, code, &(uint32_t){ 0x910003fd | words * 8 << 10 }, LENGTH);
	/* Barriers make and leave frames of their own. A method's exit then sets SP from x20. */
	for (size_t at = sizeof(leave); at + 2UL * LENGTH <= size; at += LENGTH) {
		uint32_t next[2];

		memcpy(next, code + at, sizeof(next));
		for (size_t i = 0; i < G_N_ELEMENTS(next) &&
				   !memcmp(code + at - sizeof(leave), leave, sizeof(leave));
		     i++)
			if ((next[i] & 0x3ff) == (REGISTER_EXPRESSIONS << 5 | REGISTER_SP))
				codelet->left = codelet->start + at;
	}
}

static struct value return_on_entry(G_GNUC_UNUSED const struct codelet *codelet,
				    G_GNUC_UNUSED uint64_t address)
{
	return in_register(REGISTER_RETURN);
}

static bool describe_exit(const struct codelet *codelet, uint64_t offset,
			  struct jvm_handover *handover)
{
	const uint8_t *end = memmem(codelet->exit, MAX_EXIT_SIZE, &(uint32_t){ RETURN }, LENGTH);

	*handover = (struct jvm_handover){ in_register(REGISTER_RETURN),
					   in_register(REGISTER_EXPRESSIONS) };
	return offset <= (end ? (size_t)(end - codelet->exit) : 0);
}

#endif

static bool read_codelet(struct jvm *jvm, uint64_t start, uint8_t *code, struct codelet *codelet)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct unwind_text window;
	struct jvm_object header;
	char title[MAX_TITLE];
	uint64_t size;

	jvm_read_object(jvm->memory, start, &header);
	size = jvm_get(layout, &header, JVM_CODELET_SIZE);
	if (!size || size > MAX_CODELET_SIZE || !jvm_read(jvm->memory, start, code, size))
		return false;
	jvm_open_window(&window, jvm->memory, 0, UINT64_MAX);
	jvm_read_string(&window, jvm_get(layout, &header, JVM_CODELET_TITLE), title, sizeof(title));
	*codelet = (struct codelet){ .start = start,
				     .end = start + size,
				     .is_bytecode =
					     jvm_get(layout, &header, JVM_CODELET_BYTECODE) >= 0,
				     .is_entry = strstr(title, "method entry point"),
				     .is_last = !strcmp(title, "deoptimization entry points") };
	find_landmarks(codelet, code);
	if (codelet->left)
		memcpy(codelet->exit, code + (codelet->left - start),
		       MIN(MAX_EXIT_SIZE, codelet->end - codelet->left));
	if (codelet->left && !strcmp(title, "exception handling")) {
		jvm->unwinding = codelet->left;
		jvm->unwinding_size = codelet->end - codelet->left;
	}
	return true;
}

bool jvm_find_interpreter(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	g_autofree uint8_t *code = g_malloc(MAX_CODELET_SIZE);
	struct codelet codelet = { 0 };
	struct jvm_object queue;

	jvm_read_object(jvm->memory, jvm_get_static(layout, jvm->memory, JVM_INTERPRETER), &queue);
	jvm->interpreter = codelet.end = jvm_get(layout, &queue, JVM_QUEUE_START);
	jvm->interpreter_size = MIN((uint64_t)jvm_get(layout, &queue, JVM_QUEUE_SIZE), MAX_SIZE);
	g_clear_pointer(&jvm->codelets, g_array_unref);
	jvm->codelets = g_array_new(FALSE, FALSE, sizeof(codelet));
	while (jvm_is_in_interpreter(jvm, codelet.end)) {
		if (jvm->codelets->len == MAX_CODELETS ||
		    !read_codelet(jvm, codelet.end, code, &codelet))
			return false;
		g_array_append_val(jvm->codelets, codelet);
	}
	return codelet.is_last;
}

static int compare_with_codelet(const void *key, const void *element)
{
	const struct codelet *codelet = element;
	const uint64_t address = *(const uint64_t *)key;

	return address < codelet->start ? -1 : address >= codelet->end;
}

enum jvm_phase jvm_phase_at(const struct jvm *jvm, uint64_t address, struct jvm_handover *handover)
{
	const struct codelet *codelet = bsearch(&address, jvm->codelets->data, jvm->codelets->len,
						sizeof(*codelet), compare_with_codelet);

	if (codelet && codelet->left && address >= codelet->left &&
	    describe_exit(codelet, address - codelet->left, handover))
		return JVM_BETWEEN;
	*handover = (struct jvm_handover){ 0 };
	if (!codelet || address - jvm->unwinding < jvm->unwinding_size)
		return JVM_BETWEEN;
	if (!codelet->is_entry)
		return codelet->is_bytecode ? JVM_IN_BYTECODE : JVM_IN_FRAME;
	if (codelet->framed && address >= codelet->framed)
		return address == codelet->framed ? JVM_BUILDING : JVM_IN_FRAME;
	*handover =
		(struct jvm_handover){ return_on_entry(codelet, address),
				       in_register(JVM_REGISTER_CALLER_SP(jvm->layout.version)) };
	/* An intrinsic, such as Math.sin(), never makes a frame, and keeps no method. */
	return codelet->framed ? JVM_ENTERING : JVM_BETWEEN;
}
