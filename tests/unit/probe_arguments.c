// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The arguments in USDT notes, as compilers write them for both architectures. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/probes/arguments.h"

#define REGISTER(bytes, sign, number)                                                       \
	{                                                                                   \
		.kind = STACKPULSE_ARGUMENT_REGISTER, .size = (bytes), .is_signed = (sign), \
		.base = (number)                                                            \
	}
#define CONSTANT(bytes, sign, value)                                                        \
	{                                                                                   \
		.kind = STACKPULSE_ARGUMENT_CONSTANT, .size = (bytes), .is_signed = (sign), \
		.offset = (value)                                                           \
	}
#define MEMORY(bytes, ...)                                                       \
	{                                                                        \
		.kind = STACKPULSE_ARGUMENT_MEMORY, .size = (bytes), __VA_ARGS__ \
	}
#define UNKNOWN                                     \
	{                                           \
		.kind = STACKPULSE_ARGUMENT_UNKNOWN \
	}

#define assert_parsed(arch, text, ...)                                                        \
	do {                                                                                  \
		const struct stackpulse_argument expected[] = { __VA_ARGS__ };                \
		struct stackpulse_probe probe = { 0 };                                        \
                                                                                              \
		sp_arguments_parse(&probe, STACKPULSE_ARCH_##arch, text);                     \
		assert_int_equal(probe.argument_count, sizeof(expected) / sizeof(*expected)); \
		assert_memory_equal(probe.arguments, expected, sizeof(expected));             \
	} while (0)

static void x86_64(void **state)
{
	(void)state;
	assert_parsed(X86_64, "-4@%edi 8@%r12 1@%sil 2@%r9w %rax", REGISTER(4, 1, 5),
		      REGISTER(8, 0, 12), REGISTER(1, 0, 4), REGISTER(2, 0, 9), REGISTER(8, 0, 0));
	assert_parsed(X86_64, "-4@$-1 8@$0x10", CONSTANT(4, 1, -1), CONSTANT(8, 0, 16));
	assert_parsed(X86_64, "8@-24(%rbp) 4@(%rsp) 2@8(%rbx,%r8,4) 1@(%rdx,%rcx)",
		      MEMORY(8, .base = 6, .offset = -24), MEMORY(4, .base = 7),
		      MEMORY(2, .base = 3, .index = 8, .scale = 4, .offset = 8),
		      MEMORY(1, .base = 1, .index = 2, .scale = 1));
}

static void arm64(void **state)
{
	(void)state;
	assert_parsed(ARM64, "8@x0 -4@w19 8@sp 4@5 -4@-2 8@xzr", REGISTER(8, 0, 0),
		      REGISTER(4, 1, 19), REGISTER(8, 0, 31), CONSTANT(4, 0, 5), CONSTANT(4, 1, -2),
		      CONSTANT(8, 0, 0));
	assert_parsed(ARM64, "8@[sp, 16] 4@[x1] 8@[x29, #-8] 1@[x0, x2]",
		      MEMORY(8, .base = 31, .offset = 16), MEMORY(4, .base = 1),
		      MEMORY(8, .base = 29, .offset = -8), MEMORY(1, .index = 2, .scale = 1));
}

static void what_cannot_be_followed_keeps_its_place(void **state)
{
	(void)state;
	assert_parsed(X86_64, "4@count(%rip) 8f@%xmm0 1@%ah 16@%rax 8@%r16 8@8(%rax 8@ -@ 8@%rsi",
		      UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
		      REGISTER(8, 0, 4));
	assert_parsed(ARM64, "8@[x0, x1, lsl 3] 8@x31 8@x1 8@[x0,", UNKNOWN, UNKNOWN,
		      REGISTER(8, 0, 1), UNKNOWN);
}

static void there_are_at_most_twelve(void **state)
{
	struct stackpulse_probe probe;

	(void)state;
	sp_arguments_parse(&probe, STACKPULSE_ARCH_ARM64, "1 2 3 4 5 6 7 8 9 10 11 12 13");
	assert_int_equal(probe.argument_count, STACKPULSE_MAX_ARGUMENTS);
	sp_arguments_parse(&probe, STACKPULSE_ARCH_ARM64, "");
	assert_int_equal(probe.argument_count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_64),
		cmocka_unit_test(arm64),
		cmocka_unit_test(what_cannot_be_followed_keeps_its_place),
		cmocka_unit_test(there_are_at_most_twelve),
	};

	return cmocka_run_group_tests_name("probe_arguments", tests, NULL, NULL);
}
