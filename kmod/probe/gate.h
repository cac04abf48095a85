/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_GATE_H
#define STACKPULSE_GATE_H

/* The allowance of time that some probes share. Its requests are serialised by their lock. */

#include <linux/atomic.h>
#include <stackpulse/abi.h>

struct sp_gate {
	atomic64_t allowance_ns;
	atomic64_t shut_ns;   /* 0 while its probes are to have their breakpoints */
	atomic64_t opened_ns; /* 0 while those are being put back */
	u64 until_ns;
	bool was_seen_shut;
	unsigned long grace_period; /* that began then */
};

static inline bool sp_gate_is_shut(const struct sp_gate *gate)
{
	return atomic64_read_acquire(&gate->shut_ns);
}

void sp_gate_init(struct sp_gate *gate);
bool sp_gate_request_is_valid(const struct stackpulse_gate *request);
void sp_gate_credit(struct sp_gate *gate, const struct stackpulse_gate *request);

/* For one that was read as shut. The breakpoints are put back between these two. */
void sp_gate_begin_opening(struct sp_gate *gate);
void sp_gate_finish_opening(struct sp_gate *gate, const struct stackpulse_gate *request);
/* Only the first time counts. */
void sp_gate_shut(struct sp_gate *gate, u64 time_ns);
void sp_gate_read(struct sp_gate *gate, struct stackpulse_gate_state *state);

/* Charges for a trap. Returns whether its hit is to be recorded. */
bool sp_gate_pass(struct sp_gate *gate, u64 trap_ns);
/* Charges for the recording of a hit, which began at @start_ns. */
void sp_gate_charge(struct sp_gate *gate, u64 start_ns);

#endif
