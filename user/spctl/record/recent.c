// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/recent.h"

#include <string.h>

size_t recent_stack_match(const struct recent_stack *recent, const struct stackpulse_sample *sample)
{
	const uint64_t *old = recent->addresses + STACKPULSE_MAX_USER_FRAMES;
	const uint64_t *new = sample->user_frames + sample->user_frame_count;
	size_t most =
		sample->user_frame_count < recent->count ? sample->user_frame_count : recent->count;
	size_t same = 0;

	if (recent->image != sample->process->image || recent->layout != sample->layout || !most)
		return 0;
	/* A leaf's address means another place than the same return address does. */
	most--;
	if (!memcmp(old - most, new - most, most * sizeof(*old)))
		return most;
	while (*--old == *--new)
		same++;
	return same;
}

void recent_stack_set(struct recent_stack *recent, const struct stackpulse_sample *sample,
		      size_t fresh)
{
	recent->image = sample->process->image;
	recent->layout = sample->layout;
	recent->count = sample->user_frame_count;
	memcpy(recent->addresses + STACKPULSE_MAX_USER_FRAMES - recent->count, sample->user_frames,
	       fresh * sizeof(*sample->user_frames));
}
