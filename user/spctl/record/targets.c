// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/targets.h"

#include "record/heap/preload.h"

const char *target_kind_name(enum stackpulse_target_kind kind)
{
	static const char *const names[] = {
		[STACKPULSE_TARGET_PROCESS] = "process", [STACKPULSE_TARGET_THREAD] = "thread",
		[STACKPULSE_TARGET_CGROUP] = "cgroup",	 [STACKPULSE_TARGET_UNIT] = "unit",
		[STACKPULSE_TARGET_COMM] = "comm",	 [STACKPULSE_TARGET_ALL] = "all",
	};

	return kind && kind < G_N_ELEMENTS(names) ? names[kind] : "unknown";
}

static int attach_name(const struct target *target, uint32_t flags, struct session *session,
		       struct stackpulse_error *cause)
{
	int matches =
		stackpulse_attach_name(session->capture, target->kind, target->name, flags, cause);
	g_autofree char *warning = NULL;

	if (matches)
		return matches;
	warning = g_strdup_printf("no process is %s '%s' yet; any that comes will be profiled",
				  target->kind == STACKPULSE_TARGET_COMM   ? "called"
				  : target->kind == STACKPULSE_TARGET_UNIT ? "in the unit"
									   : "in the cgroup",
				  target->name);
	session_warn(session, warning);
	return 0;
}

static int attach(const struct target *target, uint32_t flags, struct session *session,
		  struct watch *watch, struct stackpulse_error *cause)
{
	switch (target->kind) {
	case STACKPULSE_TARGET_PROCESS:
		watch_add_process(watch, target->id);
		return stackpulse_attach(session->capture, target->id, flags, cause);
	case STACKPULSE_TARGET_THREAD:
		watch_add_thread(watch, target->id);
		return stackpulse_attach_thread(session->capture, target->id, flags, cause);
	default:
		/* What a name stands for may always come back. */
		watch->running++;
		return attach_name(target, flags, session, cause);
	}
}

/* An error if none of them can ever have a block. */
static bool check_heaps(const GArray *targets, struct session *session, GError **error)
{
	g_autofree char *advice = preload_advice();
	size_t lacking = 0;

	for (size_t i = 0; i < targets->len; i++) {
		const struct target *target = &g_array_index(targets, struct target, i);
		g_autofree char *text = NULL;

		if (!target->id || preload_is_in(session->capture, target->id))
			continue;
		text = g_strdup_printf("process %u does not announce its allocations; %s",
				       target->id, advice);
		if (++lacking == targets->len)
			return spool_error(error, "%s", text);
		session_warn(session, text);
	}
	return true;
}

bool targets_attach(const GArray *targets, uint32_t flags, struct session *session,
		    struct watch *watch, GError **error)
{
	struct stackpulse_error cause;
	int result = 0;

	for (size_t i = 0; i < targets->len && result >= 0; i++)
		result = attach(&g_array_index(targets, struct target, i), flags, session, watch,
				&cause);
	if (result >= 0 && session->heap == SPOOL_HEAP_ATTACHED &&
	    !check_heaps(targets, session, error))
		return false;
	if (result >= 0 && session->finder) {
		session_await_variables(session);
		finder_warn_of_missing(session->finder);
	}
	return session_check(result, &cause, error);
}

bool targets_start(const GArray *targets, struct session *session, GError **error)
{
	for (size_t i = 0; i < targets->len; i++) {
		const struct target *target = &g_array_index(targets, struct target, i);

		if (target->kind == STACKPULSE_TARGET_PROCESS ||
		    target->kind == STACKPULSE_TARGET_THREAD)
			spans_add_target(session->spans, target->id,
					 target->kind == STACKPULSE_TARGET_THREAD);
	}
	return session_start(session, error);
}
