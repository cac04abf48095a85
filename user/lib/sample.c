// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "sample.h"

#include <sys/param.h>

#include "common/private_api.h"

struct cursor {
	const uint8_t *next;
	size_t left;
};

/* Returns @size bytes and steps over their padding too, or returns NULL. */
static const void *take(struct cursor *cursor, size_t size, size_t alignment)
{
	const uint8_t *start = cursor->next;
	size_t step = MIN(roundup(size, alignment), cursor->left);

	if (size > cursor->left)
		return NULL;
	cursor->next += step;
	cursor->left -= step;
	return start;
}

/* Without take(), since a sample pays for each label. The last one may lack its padding. */
static bool parse_labels(struct sp_sample *sample, struct cursor contents)
{
	size_t count = sample->public.label_count, offset = 0;

	for (; offset < contents.left; offset = roundup(offset, 4)) {
		const struct stackpulse_label_entry *entry = (const void *)(contents.next + offset);
		const char *key = (const char *)(entry + 1);

		offset += sizeof(*entry);
		if (offset > contents.left || count == STACKPULSE_MAX_LABELS)
			return false;
		offset += entry->key_size + entry->value_size;
		if (offset > contents.left)
			return false;
		sample->labels[count++] =
			(struct stackpulse_label){ key, key + entry->key_size, entry->key_size,
						   entry->value_size };
	}
	sample->public.label_count = count;
	return true;
}

static bool parse_registers(const struct stackpulse_registers **registers, const uint64_t **values,
			    struct cursor contents)
{
	*registers = take(&contents, sizeof(**registers), 8);
	*values = *registers ? take(&contents, (*registers)->count * sizeof(uint64_t), 8) : NULL;
	return *values;
}

static bool parse_segment(struct sp_sample *sample, struct cursor contents)
{
	const uint64_t *address = take(&contents, sizeof(*address), 8);

	if (!address || sample->public.segment_count == SP_MAX_SEGMENTS)
		return false;
	sample->segments[sample->public.segment_count++] =
		(struct stackpulse_segment){ *address, contents.left, contents.next };
	return true;
}

static bool parse_results(struct sp_sample *sample, struct cursor contents)
{
	const uint64_t *tag = take(&contents, sizeof(*tag), 8);

	if (!tag)
		return false;
	sample->results_tag = *tag;
	sample->results.bytes = contents.next;
	sample->results.size = contents.left;
	return true;
}

static bool parse_stack_results(struct sp_sample *sample, struct cursor contents)
{
	size_t at = 0;

	if (!take(&contents, sizeof(uint64_t), 8))
		return false;
	while (sp_next_result(contents.next, contents.left, &at))
		;
	sample->interpreter.results = contents.next;
	sample->interpreter.results_size = contents.left;
	return at == contents.left;
}

static bool parse_section(struct sp_sample *sample, uint32_t type, struct cursor contents)
{
	switch (type) {
	case STACKPULSE_SECTION_KERNEL_FRAMES:
		sample->public.kernel_frames = (const void *)contents.next;
		sample->public.kernel_frame_count = contents.left / sizeof(uint64_t);
		return true;
	case STACKPULSE_SECTION_REGISTERS:
		return parse_registers(&sample->public.registers, &sample->public.register_values,
				       contents);
	case STACKPULSE_SECTION_LEAF_REGISTERS:
		return parse_registers(&sample->public.leaf_registers,
				       &sample->public.leaf_register_values, contents);
	case STACKPULSE_SECTION_USER_FRAMES:
		sample->public.user_frames = (const void *)contents.next;
		sample->public.user_frame_count = contents.left / sizeof(uint64_t);
		return sample->public.user_frame_count <= STACKPULSE_MAX_USER_FRAMES;
	case STACKPULSE_SECTION_LABELS:
		return parse_labels(sample, contents);
	case STACKPULSE_SECTION_RESULTS:
		return parse_results(sample, contents);
	case STACKPULSE_SECTION_STACK_RESULTS:
		return parse_stack_results(sample, contents);
	case STACKPULSE_SECTION_CALLER_SPS:
		sample->interpreter.caller_sps = (const void *)contents.next;
		sample->interpreter.caller_sp_count = contents.left / sizeof(uint64_t);
		return true;
	case STACKPULSE_SECTION_STACK:
		return parse_segment(sample, contents);
	case STACKPULSE_SECTION_RESUME_POINT:
		sample->public.resume_point =
			take(&contents, sizeof(struct stackpulse_resume_point), 8);
		return sample->public.resume_point;
	case STACKPULSE_SECTION_RESUME_LINK:
		sample->resume_link = take(&contents, sizeof(*sample->resume_link), 8);
		return sample->resume_link;
	case STACKPULSE_SECTION_RETURN_PROBES:
		sample->public.return_probes = (const void *)contents.next;
		sample->public.return_probe_count =
			contents.left / sizeof(struct stackpulse_return_probe);
		return true;
	case STACKPULSE_SECTION_OTEL_CONTEXT:
		sample->otel_context = contents.next;
		sample->otel_context_size = contents.left;
		return true;
	case STACKPULSE_SECTION_LABEL_PIECES:
		sample->label_pieces_size = contents.left;
		sample->label_pieces = take(&contents, sizeof(*sample->label_pieces), 8);
		return sample->label_pieces;
	case STACKPULSE_SECTION_HIT:
		sample->raw_hit = take(&contents, sizeof(*sample->raw_hit), 8);
		sample->hit.argument_count = contents.left / sizeof(uint64_t);
		return sample->raw_hit;
	case STACKPULSE_SECTION_CMDLINE:
		sample->cmdline = (const char *)contents.next;
		sample->cmdline_size = contents.left;
		return true;
	default:
		return true;
	}
}

void sp_sample_init(struct sp_sample *sample, const struct stackpulse_sample_record *record)
{
	sample->public = (struct stackpulse_sample){
		.record = record,
		.labels = sample->labels,
		.stack = sample->segments,
		.cgroup = "",
	};
	sample->otel_context = NULL;
	sample->cmdline = NULL;
	sample->raw_hit = NULL;
	sample->resume_link = NULL;
	sample->label_pieces = NULL;
	sample->results_tag = sample->results.size = sample->interpreter.caller_sp_count = 0;
	sample->interpreter.build = sample->interpreter.results = NULL;
}

uint64_t sp_sample_resume_link(const struct stackpulse_sample *sample)
{
	const uint64_t *link = ((const struct sp_sample *)sample)->resume_link;

	return link ? *link : 0;
}

bool sp_sample_parse(struct sp_sample *sample, const struct stackpulse_record *record)
{
	const struct stackpulse_sample_record *fixed = (const void *)record;
	struct cursor rest = { (const void *)record, record->size };

	if (record->size < sizeof(*fixed) || fixed->sections < sizeof(*fixed) ||
	    !take(&rest, fixed->sections, 8))
		return false;
	sp_sample_init(sample, fixed);
	while (rest.left) {
		const struct stackpulse_section *section = take(&rest, sizeof(*section), 8);
		const uint8_t *contents = section ? take(&rest, section->size, 8) : NULL;

		if (!contents || !parse_section(sample, section->type,
						(struct cursor){ contents, section->size }))
			return false;
	}
	return true;
}
