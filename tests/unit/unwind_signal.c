// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Mixes the registers of a true signal's two contexts, in each way that the kernel may. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <signal.h>
#include <ucontext.h>

#include "unwind/instructions/arch.h"
#include "unwind/signal.h"

#define CALL_SIZE (HAS_LINK_REGISTER ? 0 : 8)

static uint8_t bytes[64 << 10];
static struct stackpulse_segment copy = { .bytes = bytes };
static const struct unwind_stack stack = { &copy, 1 };
static struct unwind_registers interrupted, entered, returned;
static uint64_t top;

__attribute__((no_sanitize_address)) static void take_copy(int signal, siginfo_t *info,
							   void *context)
{
	const uint64_t frame = HAS_LINK_REGISTER ? (uint64_t)info : (uint64_t)context;

	copy.address = frame - CALL_SIZE;
	copy.size = MIN(sizeof(bytes), top - copy.address);
	/* Not memcpy(), which a sanitiser would stop at the edges of variables. */
	for (size_t i = 0; i < copy.size; i++)
		bytes[i] = ((const volatile uint8_t *)copy.address)[i];
	interrupted.value[REGISTER_SP] = frame;
	unwind_arch_step_signal(&stack, &interrupted);

	entered = interrupted;
	entered.value[REGISTER_RETURN] = (uint64_t)__builtin_return_address(0);
	entered.value[REGISTER_PC] = (uint64_t)take_copy;
	entered.value[REGISTER_SP] = copy.address;
	entered.value[0] = HAS_LINK_REGISTER ? signal : 0;
	entered.value[HAS_LINK_REGISTER ? 1 : 4] = (uint64_t)info;
	entered.value[HAS_LINK_REGISTER ? 2 : 1] = (uint64_t)context;

	returned = interrupted;
	returned.value[REGISTER_PC] = (uint64_t)__builtin_return_address(0);
	returned.value[REGISTER_SP] = frame;
}

static int take_signal(void **state)
{
	(void)state;
	top = (uint64_t)__builtin_frame_address(0) + 1024;
	return sigaction(SIGUSR1,
			 &(struct sigaction){ .sa_sigaction = take_copy, .sa_flags = SA_SIGINFO },
			 NULL) ||
	       raise(SIGUSR1);
}

static bool is_between(struct unwind_registers registers)
{
	return unwind_is_between_contexts(
		&registers, &stack, registers.value[REGISTER_PC] == returned.value[REGISTER_PC]);
}

static struct unwind_registers with_interrupted(struct unwind_registers registers, int number)
{
	registers.value[number] = interrupted.value[number];
	return registers;
}

static void whole_contexts_pass(void **state)
{
	(void)state;
	assert_false(is_between(interrupted));
	assert_false(is_between(entered));
	assert_false(is_between(returned));
}

static void a_handler_that_is_half_entered_is_seen(void **state)
{
	(void)state;
	assert_true(is_between(with_interrupted(entered, REGISTER_PC)));
	assert_true(is_between(
		with_interrupted(entered, HAS_LINK_REGISTER ? REGISTER_RETURN : REGISTER_SP)));
}

static void a_return_that_is_half_done_is_seen(void **state)
{
	(void)state;
	assert_true(is_between(with_interrupted(returned, REGISTER_PC)));
	assert_true(is_between(with_interrupted(returned, REGISTER_SP)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_contexts_pass),
		cmocka_unit_test(a_handler_that_is_half_entered_is_seen),
		cmocka_unit_test(a_return_that_is_half_done_is_seen),
	};

	return cmocka_run_group_tests(tests, take_signal, NULL);
}
