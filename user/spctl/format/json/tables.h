/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The tables of `report --json`. Each is one object, which begins with what the heading says. */
#pragma once

#include "base/json.h"
#include "format/format.h"

typedef void group_writer(struct json *json, const struct profile *profile,
			  const struct profile_group *group, void *context);

/* Opens the object, and gives it the members that all have. */
struct json json_begin_table(const struct profile *profile, FILE *out);
void json_end_table(struct json *json);

/* "keys": an object with the @values of a group. */
void json_group_keys(struct json *json, const struct profile *profile, const char *const *values);

/* The metric, its unit, the totals and the warnings. */
void json_describe_weights(struct json *json, const struct profile *profile);

/* A whole table of the groups that reach --min-percent. @write adds to each, and may be NULL. */
void json_write_groups(const struct profile *profile, group_writer *write, void *context,
		       FILE *out);

/* As RFC 3339 has it, and --from takes it. */
void json_time(struct json *json, const char *key, uint64_t epoch_ns);

/* The writers of the larger tables. */
void write_tree_json(const struct profile *profile, FILE *out);
void write_requests_json(const struct profile *profile, FILE *out);
void write_spans_json(const struct profile *profile, FILE *out);
void write_log_json(const struct profile *profile, FILE *out);
