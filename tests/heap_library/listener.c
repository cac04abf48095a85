// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "listener.h"

#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define NOP 0x90
#define INT3 0xcc
#define MAX_LIVE 4096

enum {
	ALLOC,
	FREE,
	PROBES
};

static struct probe {
	uint8_t *code;
	uint16_t *semaphore;
	int registers[3];
} probes[PROBES];

volatile struct heard heard;
static uintptr_t live[MAX_LIVE];
static size_t live_count;
static bool is_locked;

static size_t find_live(uintptr_t block)
{
	size_t index = 0;

	while (index < live_count && live[index] != block)
		index++;
	return index;
}

static void lock(void)
{
	while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
		sched_yield();
}

static void unlock(void)
{
	__atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	const greg_t *values = ((ucontext_t *)context)->uc_mcontext.gregs;
	bool is_alloc = (uintptr_t)values[REG_RIP] - 1 == (uintptr_t)probes[ALLOC].code;
	const int *registers = probes[is_alloc ? ALLOC : FREE].registers;
	uintptr_t block = values[registers[0]];
	size_t index;

	(void)number, (void)info;
	lock();
	index = find_live(block);
	if (is_alloc) {
		CHECK(index == live_count && live_count < MAX_LIVE);
		heard.block = live[live_count++] = block;
		heard.size = values[registers[1]];
		heard.weight = values[registers[2]];
		heard.weighted_bytes += heard.weight;
		heard.allocations++;
	} else if (index < live_count) {
		live[index] = live[--live_count];
		heard.freed = block;
		heard.frees++;
	} else {
		heard.unknown_frees++;
	}
	unlock();
}

static int find_library(struct dl_phdr_info *file, size_t size, void *base)
{
	(void)size;
	*(uintptr_t *)base = file->dlpi_addr;
	return !!strstr(file->dlpi_name, "libstackpulse-heap");
}

static int register_named(const char *name)
{
	/* In the order of gregs. */
	static const char *const names[] = { "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
					     "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx" };

	for (int i = 0; i < (int)(sizeof(names) / sizeof(*names)); i++)
		if (!strcmp(name, names[i]))
			return i;
	abort();
}

static void find_probes(void)
{
	char *words = getenv("PROBES");
	uintptr_t base;

	CHECK(words && dl_iterate_phdr(find_library, &base));
	for (int i = 0; i < PROBES; i++) {
		probes[i].code = (uint8_t *)base + strtoull(strsep(&words, " "), NULL, 0);
		probes[i].semaphore = (uint16_t *)(base + strtoull(strsep(&words, " "), NULL, 0));
		for (int j = 0; j < (i == ALLOC ? 3 : 1); j++)
			probes[i].registers[j] = register_named(strsep(&words, " "));
		CHECK(*probes[i].code == NOP);
		CHECK(!mprotect((void *)((uintptr_t)probes[i].code & -(uintptr_t)getpagesize()), 1,
				PROT_READ | PROT_WRITE | PROT_EXEC));
	}
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
		  NULL);
	pthread_atfork(lock, unlock, unlock);
}

static void set_probes(bool on)
{
	for (int i = PROBES; i--;) {
		*probes[i].code = on ? INT3 : NOP;
		*probes[i].semaphore = on;
	}
}

void listener_attach(void)
{
	if (!probes[ALLOC].code)
		find_probes();
	live_count = 0;
	set_probes(true);
}

void listener_detach(void)
{
	set_probes(false);
}
