// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the frames that are an interpreter's own, which its language's frames stand in for. */
#include "builder.h"
#include "runtime/runtime.h"

static bool has_own_prefix(const struct runtime *runtime, const char *function)
{
	for (const char *const *prefix = runtime->own_prefixes; *prefix; prefix++)
		if (g_str_has_prefix(function, *prefix))
			return true;
	return false;
}

/* A program that has it linked in has code of its own too, so there only the names tell. */
static bool is_embedded_frame(const struct spool *spool, const struct spool_frame *frame,
			      const struct runtime *runtime)
{
	return frame->line_count &&
	       has_own_prefix(
		       runtime,
		       spool_line_at(spool, frame->first_line + frame->line_count - 1)->function);
}

static void find_own(const struct spool *spool, const struct runtime *runtime, uint8_t *roles)
{
	g_autofree bool *is_own = g_new0(bool, spool->files->len);
	g_autofree bool *is_host = g_new0(bool, spool->files->len);
	const bool is_apart = !runtime->interpreter->is_on_native_stack;

	for (uint32_t id = 1; id < spool->files->len && is_apart; id++)
		is_own[id] = runtime_of_file(spool_file_at(spool, id)->file.path) == runtime;
	for (uint32_t id = 1; id < spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(spool, id), *host, *caller;

		if (node->depth < 2 || roles[node->frame] != ROLE_INTERPRETED)
			continue;
		host = spool_node_at(spool, node->parent);
		is_host[spool_frame_at(spool, host->frame)->file] = true;
		caller = spool_node_at(spool, host->parent);
		/* The trampolines of a perf map would show each function a second time. */
		if (is_apart && caller->depth && roles[host->frame] != ROLE_INTERPRETED &&
		    spool_file_is_generated(
			    &spool_file_at(spool, spool_frame_at(spool, caller->frame)->file)
				     ->file))
			roles[caller->frame] = ROLE_INTERPRETER;
	}
	for (uint32_t id = 1; id < spool->frames->len; id++) {
		const struct spool_frame *frame = spool_frame_at(spool, id);

		if (!roles[id] &&
		    (is_own[frame->file] ||
		     (is_host[frame->file] && is_embedded_frame(spool, frame, runtime))))
			roles[id] = ROLE_INTERPRETER;
	}
}

uint8_t *builder_find_roles(const struct spool *spool)
{
	g_autofree const struct runtime **languages =
		g_new0(const struct runtime *, spool->files->len);
	g_autoptr(GPtrArray) seen = g_ptr_array_new();
	uint8_t *roles;

	for (uint32_t id = 1; id < spool->files->len; id++) {
		const struct spool_file *file = &spool_file_at(spool, id)->file;

		if (file->kind == SPOOL_FILE_ANONYMOUS)
			languages[id] = runtime_of_frames(file->path);
		/* A VM that runs beneath its language's frames, and not between them, stays. */
		if (languages[id] && !languages[id]->interpreter)
			languages[id] = NULL;
		if (languages[id] && !g_ptr_array_find(seen, languages[id], NULL))
			g_ptr_array_add(seen, (void *)languages[id]);
	}
	if (!seen->len)
		return NULL;
	roles = g_new0(uint8_t, spool->frames->len);
	for (uint32_t id = 1; id < spool->frames->len; id++)
		roles[id] =
			languages[spool_frame_at(spool, id)->file] ? ROLE_INTERPRETED : ROLE_OTHER;
	for (size_t i = 0; i < seen->len; i++)
		find_own(spool, seen->pdata[i], roles);
	return roles;
}
