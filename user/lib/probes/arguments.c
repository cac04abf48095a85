// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "arguments.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define ARM64_SP 31
#define ARM64_ARGUMENT_REGISTERS 8

void sp_arguments_of_function(struct stackpulse_probe *probe, enum stackpulse_arch arch)
{
	static const uint8_t x86_64[] = { 5, 4, 1, 2, 8, 9 };
	bool is_x86_64 = arch == STACKPULSE_ARCH_X86_64;

	probe->argument_count = is_x86_64 ? COUNT(x86_64) : ARM64_ARGUMENT_REGISTERS;
	for (unsigned int i = 0; i < probe->argument_count; i++)
		probe->arguments[i] =
			(struct stackpulse_argument){ .kind = STACKPULSE_ARGUMENT_REGISTER,
						      .size = sizeof(uint64_t),
						      .base = is_x86_64 ? x86_64[i] : i };
}

/* Each of these steps over what it finds, and leaves *@text alone otherwise. */

static bool take(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(*text, word, length) != 0)
		return false;
	*text += length;
	return true;
}

static bool take_word(const char **text, const char *word)
{
	const char *rest = *text;

	if (!take(&rest, word) || isalnum((unsigned char)*rest))
		return false;
	*text = rest;
	return true;
}

static bool take_number(const char **text, __s64 *number)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-']))
		return false;
	*number = (__s64)strtoull(*text, &end, 0);
	*text = end;
	return true;
}

static bool take_numbered(const char **text, const char *prefixes, const char *suffixes,
			  unsigned int last, __u8 *number)
{
	unsigned long found;
	char *end;

	if (!**text || !strchr(prefixes, **text) || !isdigit((unsigned char)(*text)[1]))
		return false;
	found = strtoul(*text + 1, &end, 10);
	if (found > last)
		return false;
	*number = found;
	*text = end + (*end && strchr(suffixes, *end));
	return true;
}

static bool take_x86_64_register(const char **text, __u8 *number)
{
	static const char names[][4][4] = {
		{ "rax", "eax", "ax", "al" },  { "rdx", "edx", "dx", "dl" },
		{ "rcx", "ecx", "cx", "cl" },  { "rbx", "ebx", "bx", "bl" },
		{ "rsi", "esi", "si", "sil" }, { "rdi", "edi", "di", "dil" },
		{ "rbp", "ebp", "bp", "bpl" }, { "rsp", "esp", "sp", "spl" },
	};
	const char *rest = *text;
	bool found;

	if (!take(&rest, "%"))
		return false;
	found = take_numbered(&rest, "r", "dwb", 15, number);
	for (size_t i = 0; !found && i < COUNT(names); i++) {
		for (size_t width = 0; !found && width < COUNT(*names); width++)
			found = take_word(&rest, names[i][width]);
		*number = i;
	}
	if (found)
		*text = rest;
	return found;
}

static bool take_arm64_register(const char **text, __u8 *number)
{
	*number = ARM64_SP;
	return take_word(text, "sp") || take_numbered(text, "xw", "", ARM64_SP - 1, number);
}

/* These two return the kind. */

static enum stackpulse_argument_kind take_x86_64(const char **text,
						 struct stackpulse_argument *argument)
{
	__s64 scale = 1;

	if (take(text, "$"))
		return take_number(text, &argument->offset) ? STACKPULSE_ARGUMENT_CONSTANT
							    : STACKPULSE_ARGUMENT_UNKNOWN;
	if (take_x86_64_register(text, &argument->base))
		return STACKPULSE_ARGUMENT_REGISTER;
	take_number(text, &argument->offset);
	if (!take(text, "(") || !take_x86_64_register(text, &argument->base))
		return STACKPULSE_ARGUMENT_UNKNOWN;
	if (take(text, ",")) {
		if (!take_x86_64_register(text, &argument->index) ||
		    (take(text, ",") && !take_number(text, &scale)) || scale < 1 || scale > 8)
			return STACKPULSE_ARGUMENT_UNKNOWN;
		argument->scale = scale;
	}
	return take(text, ")") ? STACKPULSE_ARGUMENT_MEMORY : STACKPULSE_ARGUMENT_UNKNOWN;
}

static enum stackpulse_argument_kind take_arm64(const char **text,
						struct stackpulse_argument *argument)
{
	if (take_word(text, "xzr") || take_word(text, "wzr"))
		return STACKPULSE_ARGUMENT_CONSTANT;
	if (take_arm64_register(text, &argument->base))
		return STACKPULSE_ARGUMENT_REGISTER;
	argument->base = 0;
	take(text, "#");
	if (take_number(text, &argument->offset))
		return STACKPULSE_ARGUMENT_CONSTANT;
	if (!take(text, "[") || !take_arm64_register(text, &argument->base))
		return STACKPULSE_ARGUMENT_UNKNOWN;
	if (take(text, ",")) {
		take(text, " ");
		take(text, "#");
		if (take_numbered(text, "x", "", ARM64_SP - 1, &argument->index))
			argument->scale = 1;
		else if (!take_number(text, &argument->offset))
			return STACKPULSE_ARGUMENT_UNKNOWN;
	}
	return take(text, "]") ? STACKPULSE_ARGUMENT_MEMORY : STACKPULSE_ARGUMENT_UNKNOWN;
}

/* Spaces separate the arguments, except inside arm64's brackets. */
static const char *end_of_argument(const char *text)
{
	bool in_brackets = false;

	for (; *text && (*text != ' ' || in_brackets); text++)
		in_brackets = *text == '[' || (in_brackets && *text != ']');
	return text;
}

static struct stackpulse_argument parse(enum stackpulse_arch arch, const char *text,
					const char *end)
{
	struct stackpulse_argument argument = { .size = sizeof(uint64_t) };

	/* The first version of the notes had no sizes. */
	if (memchr(text, '@', end - text)) {
		argument.is_signed = take(&text, "-");
		if (!strchr("1248", *text) || text[1] != '@')
			return (struct stackpulse_argument){ 0 };
		argument.size = *text - '0';
		text += 2;
	}
	argument.kind =
		(arch == STACKPULSE_ARCH_X86_64 ? take_x86_64 : take_arm64)(&text, &argument);
	return argument.kind && text == end ? argument : (struct stackpulse_argument){ 0 };
}

void sp_arguments_parse(struct stackpulse_probe *probe, enum stackpulse_arch arch, const char *text)
{
	probe->argument_count = 0;
	while (*(text += strspn(text, " ")) && probe->argument_count < STACKPULSE_MAX_ARGUMENTS) {
		const char *end = end_of_argument(text);

		probe->arguments[probe->argument_count++] = parse(arch, text, end);
		text = end;
	}
}
