// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "frames.h"

#include "runtime/runtime.h"

#define ESTIMATE_SUFFIX " [estimate]"

void jvm_frames_begin_spool(struct jvm_frames *frames, struct spool_writer *writer)
{
	frame_names_clear(&frames->names);
	frame_names_init(&frames->names, &runtime_hotspot, writer);
	frames->spool++;
}

static G_GNUC_NO_INLINE uint32_t name_site(struct jvm_frames *frames, struct jvm *jvm,
					   const struct jvm_site *site)
{
	g_autoptr(GPtrArray) estimates = g_ptr_array_new_with_free_func(g_free);
	struct symbol_line lines[JVM_MAX_INLINED];

	lines[0] = (struct symbol_line){ .function = site->name, .file = "" };
	for (size_t i = 0; i < site->place_count; i++) {
		const struct jvm_place *place = &site->places[i];

		lines[i] = (struct symbol_line){ .function = place->method->name,
						 .file = place->method->file,
						 .number = place->line };
		/* In the name, so that no view can show it as certain. */
		if (site->is_estimate && i + 1 < site->place_count) {
			g_ptr_array_add(estimates,
					g_strconcat(place->method->name, ESTIMATE_SUFFIX, NULL));
			lines[i].function = estimates->pdata[i];
		}
	}
	return frame_names_intern(&frames->names, &jvm->base.names_claim, lines,
				  MAX(site->place_count, 1));
}

uint32_t jvm_frames_of_site(struct jvm_frames *frames, struct jvm *jvm, struct jvm_site *site)
{
	if (G_UNLIKELY(site->spool != frames->spool || !site->frame)) {
		site->frame = name_site(frames, jvm, site);
		site->spool = frames->spool;
	}
	return site->frame;
}

uint32_t jvm_frames_marker(struct jvm_frames *frames, const char *name)
{
	return frame_names_intern(&frames->names, NULL,
				  &(struct symbol_line){ .function = name, .file = "" }, 1);
}
