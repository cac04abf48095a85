// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* shapes MILLISECONDS [LEFT-OUT-SHAPE...]: runs under each kind of frame, and prints the chains. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "corpus.h"

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define TIMES_4(text) text text text text
#define DEPTH 256

void bare_leaf(long steps), bare_caller(void (*callee)(void)), bare_realigned(void (*callee)(void));
void cfa_in_scratch(long steps), cfa_in_saved(void (*callee)(void));
void cfa_in_memory(void (*callee)(void));

static volatile int size = 24, fired;

static DISTINCT void recurse(int left)
{
	if (left > 1)
		recurse(left - 1);
	else
		spin();
	KEEP_FRAME();
}

static DISTINCT void run_recursion(void)
{
	recurse(DEPTH);
	KEEP_FRAME();
}

/* Only some of the samples fall in the inner ones of these, so they get more time. */
#define BRIEF_TURNS 3

/* These three are nearly all prologue and epilogue. */
static DISTINCT long brief_leaf(long a)
{
	return a + 1;
}

static DISTINCT long brief_saver(long a, long b)
{
	return brief_leaf(a) * a + brief_leaf(b) * b;
}

static DISTINCT long brief_realigned(long a)
{
	char aligned[64] __attribute__((aligned(64)));

	USE(aligned);
	USE(alloca(size));
	return brief_saver(a, 2) + a;
}

/* Their caller's frame is found by FP, so a wrong FP shows. */
static DISTINCT void run_prologues(void)
{
	USE(alloca(size));
	time_left_ns *= BRIEF_TURNS;
	while (busy())
		for (int i = 0; i < STEPS / 10; i++)
			USE(brief_saver(i, 1));
}

static DISTINCT void run_realigned(void)
{
	USE(alloca(size));
	time_left_ns *= BRIEF_TURNS;
	while (busy())
		for (int i = 0; i < STEPS / 10; i++)
			USE(brief_realigned(i));
}

static DISTINCT void run_large(void)
{
	char large[40000];

	memset(large, size, sizeof(large));
	USE(large);
	spin();
	KEEP_FRAME();
}

/* The array's pages are never touched. */
static DISTINCT void run_huge(void)
{
	char untouched[100000];

	USE(untouched);
	spin();
	KEEP_FRAME();
}

static DISTINCT __attribute__((noreturn)) void never_returns(void)
{
	spin();
	pthread_exit(NULL);
}

static DISTINCT void *ends_in_call(void *unused)
{
	USE(unused);
	never_returns();
}

static DISTINCT void *in_thread(void *unused)
{
	spin();
	KEEP_FRAME();
	return unused;
}

static void start_thread(void *(*function)(void *))
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, function, NULL))
		pthread_join(thread, NULL);
}

static void run_thread(void)
{
	start_thread(in_thread);
}

static void run_last_call(void)
{
	start_thread(ends_in_call);
}

static DISTINCT void run_plt(void)
{
	while (busy())
		for (int i = 0; i < STEPS / 50; i++)
			USE((long)rand_r(&(unsigned int){ 0 }));
}

static DISTINCT void run_vdso(void)
{
	while (busy())
		USE(time(NULL));
}

static DISTINCT void run_system_calls(void)
{
	while (busy())
		for (int i = 0; i < 20; i++)
			syscall(SYS_getppid);
}

static void handle(int signal, void (*handler)(int), int flags)
{
	sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

static DISTINCT void inner_handler(int signal)
{
	spin();
	USE((long)signal);
}

static DISTINCT void outer_handler(int signal)
{
	raise(SIGUSR2);
	USE((long)signal);
}

static DISTINCT void run_signals(void)
{
	handle(SIGUSR1, outer_handler, 0);
	handle(SIGUSR2, inner_handler, 0);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static DISTINCT void run_signal_stack(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	handle(SIGUSR1, outer_handler, SA_ONSTACK);
	handle(SIGUSR2, inner_handler, SA_ONSTACK);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static DISTINCT void on_timer(int signal)
{
	burn(100UL * STEPS);
	fired = signal;
}

/* The signal comes at any instruction of the loop. */
static DISTINCT void run_interrupted(void)
{
	handle(SIGALRM, on_timer, 0);
	while (busy()) {
		fired = 0;
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 100 }, NULL);
		while (!fired)
			burn(1);
	}
}

#ifdef __GLIBC__
static DISTINCT void in_coroutine(void)
{
	spin();
	KEEP_FRAME();
}

static DISTINCT void run_coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, in_coroutine, 0);
	swapcontext(&here, &there);
}
#endif

#define LEAF_SHAPE(name)                      \
	static DISTINCT void run_##name(void) \
	{                                     \
		while (busy())                \
			name(STEPS);          \
	}
#define CALLER_SHAPE(name)                    \
	static DISTINCT void run_##name(void) \
	{                                     \
		name(spin);                   \
		KEEP_FRAME();                 \
	}
LEAF_SHAPE(bare_leaf)
LEAF_SHAPE(cfa_in_scratch)
CALLER_SHAPE(bare_caller)
CALLER_SHAPE(bare_realigned)
CALLER_SHAPE(cfa_in_saved)
CALLER_SHAPE(cfa_in_memory)

#define SHAPE(name, chain)                                 \
	{                                                  \
#name, run_##name, "main;run_" #name chain \
	}

static const struct {
	const char *name;
	void (*run)(void);
	const char *chain;
} shapes[] = {
	SHAPE(recursion, TIMES_4(TIMES_4(TIMES_4(TIMES_4(";recurse")))) ";spin"),
	SHAPE(prologues, ";brief_saver;brief_leaf?"),
	SHAPE(realigned, ";brief_realigned;brief_saver;brief_leaf?"),
	SHAPE(large, ";spin"),
	SHAPE(huge, ";spin"),
	SHAPE(plt, ""),
	SHAPE(vdso, ""),
	SHAPE(system_calls, ""),
	SHAPE(signals, ";*;outer_handler;*;inner_handler;spin"),
	SHAPE(signal_stack, ";*;outer_handler;*;inner_handler;spin"),
	SHAPE(interrupted, ";*;on_timer"),
	SHAPE(bare_leaf, ";bare_leaf"),
	SHAPE(bare_caller, ";bare_caller;spin"),
	SHAPE(bare_realigned, ";bare_realigned;spin"),
	SHAPE(cfa_in_scratch, ";cfa_in_scratch"),
	SHAPE(cfa_in_saved, ";cfa_in_saved;spin"),
	SHAPE(cfa_in_memory, ";cfa_in_memory;spin"),
	{ "thread", run_thread, "in_thread;spin" },
	{ "last_call", run_last_call, "ends_in_call;never_returns;spin" },
#ifdef __GLIBC__
	{ "coroutine", run_coroutine, "in_coroutine;spin" },
#endif
};

static bool is_among(const char *name, char **names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (is_among(shapes[i].name, argv + 2))
			continue;
		puts(shapes[i].chain);
		allow(strtoull(argv[1], NULL, 10));
		shapes[i].run();
	}
	return argc < 2;
}
