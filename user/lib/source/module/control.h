/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The module's netlink commands, for one capture. Most are operations of source.h. */
#pragma once

#include "lib/source/source.h"

struct sp_control {
	struct nl_sock *socket;
	struct nl_msg *message; /* of the request in hand */
	int version;		/* of the last answer */
	int family;
	int device;
};

struct nlattr;

int sp_control_open(struct sp_control *control, struct stackpulse_error *error);
void sp_control_close(struct sp_control *control);
int sp_control_configure(struct stackpulse *capture, struct stackpulse_error *error);
void sp_control_parse_counters(struct nlattr *attribute, void *counters);

int sp_control_attach(struct stackpulse *capture, const struct sp_target *target,
		      struct stackpulse_error *error);
int sp_control_detach(void *control, uint32_t pid, struct stackpulse_error *error);
int sp_control_set_running(struct stackpulse *capture, bool running,
			   struct stackpulse_error *error);
int sp_control_cut_waits(void *control, uint64_t time, struct stackpulse_error *error);
int sp_control_read_counters(struct stackpulse *capture, struct stackpulse_error *error);
int sp_control_identify(void *control, uint32_t pid, struct sp_identity *identity);
int sp_control_each_member(void *control, void (*visit)(void *data, uint32_t pid), void *data,
			   struct stackpulse_error *error);

/* In labels.c. */
int sp_control_set_labels(void *control, const struct sp_identity *identity,
			  const struct sp_label_sources *sources, uint64_t tag);
int sp_control_set_recipes(void *control, const struct sp_identity *identity,
			   const struct sp_recipes *recipes, uint64_t tag);
int sp_control_set_stack_recipes(void *control, const struct sp_identity *identity,
				 const struct sp_recipes *recipes);
int sp_control_set_executable_labels(void *control, int fd, const struct sp_label_sources *sources,
				     uint64_t tag);

/* In probes.c. */
int sp_control_add_probe(void *control, int fd, const struct stackpulse_probe *probe,
			 struct stackpulse_error *error);
int sp_control_switch_probe(void *control, uint32_t id, int on,
			    struct stackpulse_probe_counts *counts, struct stackpulse_error *error);
int sp_control_set_gate(void *control, const struct stackpulse_gate *request,
			struct stackpulse_gate_state *state, struct stackpulse_error *error);
int sp_control_remove_probe(void *control, uint32_t id, struct stackpulse_probe_counts *counts);

/* In walk.c. */
int sp_control_add_rules(void *control, const struct stackpulse_range *ranges, size_t count,
			 struct stackpulse_error *error);
void sp_control_on_walk_miss(struct stackpulse *capture, struct sp_process *process);
