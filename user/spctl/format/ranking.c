// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/ranking.h"

#include <string.h>

#include "base/sort.h"
#include "base/table.h"

/* A node, with all that the walk up a stack needs in one place. */
struct rank_step {
	uint32_t parent;
	uint32_t rank; /* of its innermost line */
	uint32_t first_line;
	uint32_t line_count;
};

static void number_ranks(struct ranking *ranking, bool by_line)
{
	const struct profile *profile = ranking->profile;
	g_auto(table_t) ids = { 0 };
	uint32_t count = 0;

	for (uint32_t i = 0; i < profile->lines->len; i++) {
		const struct profile_line *line = profile_line_at(profile, i);
		uint64_t key[] = { (uintptr_t)line->function, by_line ? (uintptr_t)line->file : 0,
				   by_line ? line->number : 0 };
		uint32_t *id = table_id(&ids, key, sizeof(key));

		if (!*id) {
			ranking->ranks[count].line = line;
			*id = ++count;
		}
		ranking->rank_of_line[i] = *id - 1;
	}
}

struct ranking *ranking_new(struct pool *pool, const struct profile *profile, bool by_line)
{
	struct ranking *ranking = pool_new0(pool, struct ranking, 1);

	ranking->profile = profile;
	ranking->by_line = by_line;
	ranking->seen = pool_list(pool, NULL);
	ranking->ranks = pool_new0(pool, struct rank, profile->lines->len);
	ranking->rank_of_line = pool_new0(pool, uint32_t, profile->lines->len);
	ranking->steps = pool_new0(pool, struct rank_step, profile->nodes->len);
	number_ranks(ranking, by_line);
	for (uint32_t id = 1; id < profile->nodes->len; id++) {
		const struct profile_node *node = profile_node_at(profile, id);
		const struct profile_location *at = profile_location_at(profile, node->location);

		ranking->steps[id] =
			(struct rank_step){ node->parent, ranking->rank_of_line[at->first_line],
					    at->first_line, at->line_count };
	}
	return ranking;
}

static inline void add_to_total(struct ranking *ranking, uint32_t index, uint64_t weight)
{
	struct rank *rank = &ranking->ranks[index];

	if (rank->counted == ranking->rows)
		return;
	if (!rank->counted)
		g_ptr_array_add(ranking->seen, rank);
	rank->counted = ranking->rows;
	rank->total += weight;
}

/* Every wait ends in the scheduler, so its line is the one that entered the kernel. */
static uint32_t own_node(const struct ranking *ranking, const struct profile_row *row)
{
	if (!ranking->by_line || row->kind == EVENT_CPU)
		return row->stack;
	for (uint32_t id = row->stack; id; id = ranking->steps[id].parent) {
		uint8_t kind =
			profile_line_at(ranking->profile, ranking->steps[id].first_line)->kind;

		if (kind == FRAME_NATIVE || kind == FRAME_JIT || kind == FRAME_INTERPRETED)
			return id;
	}
	return row->stack;
}

static void add_row(struct ranking *ranking, const struct profile_row *row)
{
	ranking->rows++;
	ranking->ranks[ranking->steps[own_node(ranking, row)].rank].self += row->weight;
	for (uint32_t id = row->stack; id; id = ranking->steps[id].parent) {
		const struct rank_step *step = &ranking->steps[id];

		add_to_total(ranking, step->rank, row->weight);
		for (uint32_t i = 1; i < step->line_count; i++)
			add_to_total(ranking, ranking->rank_of_line[step->first_line + i],
				     row->weight);
	}
}

void ranking_add(struct ranking *ranking, const struct profile_group *group, unsigned kinds)
{
	for (size_t i = 0; i < group->rows->len; i++)
		if (kinds & KIND(profile_row_at(group, i)->kind))
			add_row(ranking, profile_row_at(group, i));
}

void ranking_clear(struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->seen->len; i++) {
		struct rank *rank = ranking->seen->pdata[i];

		*rank = (struct rank){ .line = rank->line };
	}
	g_ptr_array_set_size(ranking->seen, 0);
}

int ranking_compare(const void *left, const void *right)
{
	const struct rank *a = *(struct rank *const *)left, *b = *(struct rank *const *)right;

	if (a->self != b->self || a->total != b->total)
		return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total);
	if (a->line->function != b->line->function)
		return strcmp(a->line->function, b->line->function);
	return strcmp(a->line->file, b->line->file) ?: COMPARE(a->line->number, b->line->number);
}

bool rank_is_start_up(const struct rank *rank)
{
	static const char *const names[] = {
		/* The C and C++ libraries. */
		"_start",
		"_start_c",
		"__libc_start_main",
		"__libc_start_main_impl",
		"__libc_start_call_main",
		"libc_start_main_stage2",
		"start_thread",
		"thread_start",
		"clone",
		"__clone",
		"clone3",
		"__clone3",
		"execute_native_thread_routine",
		"std::execute_native_thread_routine",
		"std::thread::_State_impl<*>::_M_run",
		"std::thread::_Invoker<*",
		"std::__thread_proxy<*",
		/* Go, Rust and Python. */
		"runtime.goexit",
		"runtime.main",
		"runtime.mstart*",
		"std::rt::lang_start*",
		"*::__rust_begin_short_backtrace*",
		"std::sys::*::Thread::new::thread_start",
		"Py_BytesMain",
		"Py_RunMain",
		"pymain_*",
		"Thread._bootstrap",
		"Thread._bootstrap_inner",
		/* The kernel's threads. */
		"ret_from_fork_[k]",
		"ret_from_fork_asm_[k]",
		"kthread_[k]",
	};

	for (size_t i = 0; !rank->self && i < G_N_ELEMENTS(names); i++)
		if (strchr(names[i], '*') ? g_pattern_match_simple(names[i], rank->line->function)
					  : !strcmp(names[i], rank->line->function))
			return true;
	return false;
}
