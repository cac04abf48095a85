/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The processes that tests profile, or misbehave in. */
#pragma once

#include "test.h"

/* Shared by a test and all its children. Cleared by spawn(). */
struct board {
	bool ready;
	bool go;
	uint64_t value;
};

extern volatile struct board *board;

/* A child that dies with its parent, and in which a failed assertion aborts. */
pid_t fork_child(void);

/* Runs @body in a child, which with its descendants lives until the test's end at most. */
pid_t spawn(void (*body)(void *), void *argument);
/* The same, but returns once the child has set board->ready. */
pid_t spawn_ready(void (*body)(void *), void *argument);
/* The same, but returns once @body has, and fails if it failed. */
void run_in_child(void (*body)(void *), void *argument);

void await_success(pid_t child);
void end_child(pid_t child);
void end_all_children(void);
/* Whether it is among the last few that were reaped. */
bool was_ended(pid_t child);

/* Bodies. They set board->ready, and from then on change nothing in their memory. */
_Noreturn void spin(void *unused);
_Noreturn void doze(void *unused);

/* In a child: sets board->ready, then sleeps until board->go. */
void await_go(void);
/* In a child: runs @body in a second thread, while the first sleeps. */
_Noreturn void continue_in_thread(void (*body)(void *));

/* A busy non-member whose stack and labels lie where a target's do, but hold other bytes. */
pid_t spawn_bystander(void);
