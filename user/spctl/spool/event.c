// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/event.h"

#include "spool/reader.h"

const char *const event_kind_names[EVENT_KIND_COUNT] = {
	[EVENT_CPU] = "running",	 [EVENT_BLOCKED] = "blocked",
	[EVENT_RUNNABLE] = "runnable",	 [EVENT_SUSPENDED] = "suspended",
	[EVENT_ALLOCATED] = "allocated", [EVENT_ALLOCATED_OBJECTS] = "allocated-objects",
	[EVENT_LIVE] = "live",		 [EVENT_LIVE_OBJECTS] = "live-objects",
};

const struct event_codec *const event_codecs[CODEC_COUNT] = {
	[CODEC_SAMPLES] = &sample_codec,
	[CODEC_WAITS] = &wait_codec,
	[CODEC_BLOCKS] = &block_codec,
};

unsigned spool_kinds(const struct spool *spool)
{
	unsigned kinds = 0;

	for (enum codec_id id = 0; id < CODEC_COUNT; id++)
		if (event_codecs[id]->counts(spool).recorded)
			kinds |= event_codecs[id]->kinds;
	return kinds;
}

struct spool_event spool_weigh(const struct spool *spool, enum codec_id codec, size_t i,
			       struct time_range range)
{
	struct spool_event event = { 0 };

	event_codecs[codec]->weigh(spool, spool_event_at(spool, codec, i), range, &event);
	return event;
}
