// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_sources.h"

#include "process.h"

#define TAG 0x1122334455667788

struct source_attributes source_through_pointer(enum stackpulse_label_format format)
{
	return (struct source_attributes){
		WITH(FORMAT) = format,
		WITH(ACCESS) = STACKPULSE_ACCESS_STATIC_TLS,
		WITH(OFFSET) = (uintptr_t)&pointer_v1 - (uintptr_t)__builtin_thread_pointer(),
	};
}

static void put_attribute(struct nl_msg *request, int type, uint64_t value)
{
	if (type >= STACKPULSE_SOURCE_A_GO_CURG)
		nla_put_u16(request, type, value);
	else if (type < STACKPULSE_SOURCE_A_OFFSET || type == STACKPULSE_SOURCE_A_MODULE)
		nla_put_u32(request, type, value);
	else
		nla_put_u64(request, type, value);
}

int submit_with_source(struct nl_msg *request, const struct source_attributes *source, uint64_t tag)
{
	struct nlattr *list = begin_nest(request, STACKPULSE_A_LABEL_SOURCES);
	struct nlattr *nest = begin_nest(request, 1);

	for (int type = 1; type < __STACKPULSE_SOURCE_A_END; type++)
		if (source->value[type] || type == STACKPULSE_SOURCE_A_OFFSET)
			put_attribute(request, type, source->value[type]);
	nla_nest_end(request, nest);
	nla_nest_end(request, list);
	nla_put_u64(request, STACKPULSE_A_LABEL_TAG, tag);
	return submit(request);
}

const struct sample *sample_through(int capture, const struct source_attributes *source,
				    void (*body)(void *), void *argument)
{
	pid_t target = spawn_ready(body, argument);
	const struct sample *sample;

	assert_int_equal(attach(capture, target, 0), 0);
	assert_int_equal(
		submit_with_source(labels_request(capture, identify(capture, target), NULL, 0),
				   source, TAG),
		0);
	sample = next_sample_after(capture, settle(capture));
	assert_int_equal(sample->record->pid, target);
	assert_int_equal(sample->record->label_tag, TAG);
	end_child(target);
	return sample;
}

void assert_labels(const struct sample *sample, enum stackpulse_label_state state, size_t count)
{
	assert_int_equal(sample->record->label_state, state);
	assert_int_equal(sample->label_count, count);
}
