// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A signal takes about twice as long as a breakpoint's trap, so signals stand in for the traps. */
#include "traps.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>
#include <unistd.h>

#include "common/clock.h"

#define TRIALS 32

#ifdef __x86_64__
#define TRAP_FLAG 0x100

static void on_signal(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void step_once(void)
{
	/* It keeps clear of the red zone. */
	__asm__ volatile("sub $128, %%rsp; pushfq; orq %0, (%%rsp); popfq; nop; add $128, %%rsp"
			 :
			 : "i"(TRAP_FLAG)
			 : "cc", "memory");
}

/* A push, a conditional jump or a no-op. */
static bool is_emulated(const uint8_t code[2])
{
	return (code[code[0] == 0x41] & 0xf8) == 0x50 || (code[0] & 0xf0) == 0x70 ||
	       (code[0] == 0x0f && (code[1] & 0xf0) == 0x80) || code[0] == 0x90;
}
#else
static void on_signal(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *info,
		      G_GNUC_UNUSED void *context)
{
}

/* A program cannot step itself here. */
static void step_once(void)
{
	raise(SIGTRAP);
}

static bool is_emulated(G_GNUC_UNUSED const uint8_t code[2])
{
	return false;
}
#endif

static void signal_once(void)
{
	raise(SIGTRAP);
}

static uint64_t least_time(void (*trap)(void))
{
	uint64_t least_ns = UINT64_MAX;

	for (int i = 0; i < TRIALS; i++) {
		uint64_t start_ns = sp_clock_read(CLOCK_MONOTONIC), spent_ns;

		trap();
		spent_ns = sp_clock_read(CLOCK_MONOTONIC) - start_ns;
		least_ns = MIN(least_ns, spent_ns);
	}
	return MAX(least_ns, 2);
}

static void measure(struct trap_costs *costs)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO }, earlier;
	sigset_t only, blocked;

	sigemptyset(&only);
	sigaddset(&only, SIGTRAP);
	sigaction(SIGTRAP, &action, &earlier);
	pthread_sigmask(SIG_UNBLOCK, &only, &blocked);
	costs->emulated_ns = least_time(signal_once) / 2;
	costs->stepped_ns = least_time(step_once);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGTRAP, &earlier, NULL);
}

uint64_t trap_cost(struct trap_costs *costs, int fd, uint64_t offset)
{
	uint8_t code[2];

	if (!costs->emulated_ns)
		measure(costs);
	if (pread(fd, code, sizeof(code), (off_t)offset) == sizeof(code) && is_emulated(code))
		return costs->emulated_ns;
	return costs->stepped_ns;
}
