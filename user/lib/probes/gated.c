// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gated.h"

#include "lib/source/source.h"

#define IS_GATED (1U << 31)

static uint32_t id_of(uint32_t gate, unsigned int index)
{
	return IS_GATED | ((gate - 1) * SP_MAX_GATED + index);
}

bool sp_gated_describe(const struct sp_probes *probes, uint32_t id, struct sp_probe_hit *hit)
{
	const struct sp_probed_file *file =
		probes->by_gate[id / SP_MAX_GATED % STACKPULSE_MAX_GATES];

	hit->is_gated = id & IS_GATED;
	hit->owner = hit->is_gated && file ? file->owner : NULL;
	if (hit->owner)
		hit->probe = file->gated_ids[id % SP_MAX_GATED];
	return hit->is_gated;
}

static void remove_probes(struct sp_probes *probes, struct sp_probed_file *file)
{
	const struct sp_source *source = probes->source;
	struct stackpulse_probe_counts counts;

	while (file->gated_count)
		source->ops->remove_probe(source->state, id_of(file->gate, --file->gated_count),
					  &counts);
	if (file->gate)
		probes->by_gate[file->gate - 1] = NULL;
	file->gate = 0;
}

/* Returns NULL, or the problem. */
static const char *add_probes(struct sp_probes *probes, struct sp_probed_file *file, int fd,
			      const struct sp_gated_probes *found, struct stackpulse_error *error)
{
	const struct sp_source *source = probes->source;
	uint32_t gate = 1;

	while (gate <= STACKPULSE_MAX_GATES && probes->by_gate[gate - 1])
		gate++;
	if (gate > STACKPULSE_MAX_GATES)
		return "64 other files are probed already; attach to fewer programs";
	probes->by_gate[gate - 1] = file;
	file->gate = gate;
	for (; file->gated_count < found->count; file->gated_count++) {
		struct stackpulse_probe request = found->probe[file->gated_count];

		file->gated_ids[file->gated_count] = request.id;
		request.gate = found->ungated >> request.id & 1 ? 0 : gate;
		request.id = id_of(gate, file->gated_count);
		if (source->ops->add_probe(source->state, fd, &request, error)) {
			remove_probes(probes, file);
			return error->message;
		}
	}
	return NULL;
}

void sp_gated_add(struct sp_probes *probes, struct sp_probed_file *file, int fd, const char *path)
{
	const struct sp_gate_client *client = probes->gated;
	struct sp_gated_probes found = { .count = 0 };
	struct stackpulse_error error;
	const char *problem;

	if (!client || file->was_examined)
		return;
	file->was_examined = true;
	file->owner = client->examine(client->data, fd, path, &found);
	if (!file->owner || !found.count)
		return;
	problem = add_probes(probes, file, fd, &found, &error);
	client->placed(file->owner, file->gate, problem);
}

void sp_gated_remove(struct sp_probes *probes, struct sp_probed_file *file)
{
	remove_probes(probes, file);
	if (file->owner)
		probes->gated->release(file->owner);
	file->owner = NULL;
	file->was_examined = false;
}
