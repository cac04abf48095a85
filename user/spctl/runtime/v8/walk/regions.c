// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "regions.h"

#include "runtime/v8/build.h"

static G_GNUC_NO_INLINE const struct v8_region *
add_region(struct v8_regions *regions, const struct stackpulse_sample *sample, uint64_t address)
{
	const struct stackpulse_mapping *mapping =
		stackpulse_find_mapping(sample->process, address);
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	struct v8_region *region = &regions->known[regions->added++ % V8_REGIONS];

	*region = (struct v8_region){ .origin = V8_ORIGIN_NATIVE };
	if (!mapping)
		return region;
	region->whole = (struct v8_range){ mapping->start, mapping->end - mapping->start };
	if (mapping->file == interpreter->file) {
		region->builtins = ((const struct v8_build *)interpreter->build)->builtins;
		region->builtins.start += mapping->start - mapping->offset;
	} else if (mapping->file->anonymous) {
		region->origin = V8_ORIGIN_UNREAD;
	}
	return region;
}

const struct v8_region *v8_find_region(struct v8_regions *regions,
				       const struct stackpulse_sample *sample, uint64_t address)
{
	if (regions->layout != sample->layout)
		*regions = (struct v8_regions){ .layout = sample->layout };
	for (size_t i = 0; i < V8_REGIONS; i++)
		if (v8_range_holds(regions->known[i].whole, address))
			return &regions->known[i];
	return add_region(regions, sample, address);
}
