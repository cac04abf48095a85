// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "probes.h"

#include <unistd.h>

#include "elf/image.h"
#include "labels/contract.h"

#ifdef __x86_64__
#define FIRST_ARGUMENT 5
#else
#define FIRST_ARGUMENT 0
#endif

/* As both of Rust's manglings spell it. Its functions are in a table, so none is inlined. */
#define TOKIO_WAKER "5tokio7runtime4task5waker11"
#define NAME_LENGTH 11
#define LOCK_PREFIX 0xf0 /* on x86-64, where the kernel cannot probe it */

struct search {
	int fd;
	struct sp_gated_probes *found;
	struct sp_places places;
	struct elf_image *image;
	bool overflowed;
};

static void add_place(struct search *search, enum set_probe id, uint64_t offset, uint8_t set,
		      bool is_ours)
{
	uint32_t flags = id == SET_SWAP	  ? STACKPULSE_PROBE_LABELS
			 : id == SET_WAKE ? STACKPULSE_PROBE_STACK
					  : 0;
	struct stackpulse_probe *probe = task_probe_add(search->found, id, offset, flags);

	search->overflowed |= !probe;
	if (!probe)
		return;
	task_probe_register(probe, set);
	if (id == SET_SWAP)
		task_probe_memory(probe, set, SP_LABELS_COUNT_OFFSET, sizeof(uint64_t));
	if (id == SET_SWAP && is_ours) {
		task_probe_memory(probe, set, SP_LABELS_OUTER_OFFSET, sizeof(uint64_t));
		task_probe_memory(probe, set, SP_LABELS_LEFT_OFFSET, sizeof(uint64_t));
	}
}

/* Whether it has all of that probe's places, and any. */
static bool add_named(struct search *search, enum set_probe id, const char *provider,
		      const char *name)
{
	const struct sp_places *places = &search->places;

	sp_places_find(&search->places, search->fd,
		       &(struct sp_probe){ .provider = provider, .name = name });
	for (unsigned int i = 0; i < places->count; i++) {
		if (places->place[i].arguments->kind != STACKPULSE_ARGUMENT_REGISTER)
			return false;
		add_place(search, id, places->place[i].offset, places->place[i].arguments->base,
			  provider);
	}
	return places->count && !places->problem && !search->overflowed;
}

/* With only some of its places, the sets would be timed and yet their suspensions be missed. */
static void add_resumed(struct search *search)
{
	struct sp_gated_probes *found = search->found;
	const struct sp_places *places = &search->places;

	sp_places_find(
		&search->places, search->fd,
		&(struct sp_probe){ .provider = SP_LABELS_PROVIDER, .name = SP_LABELS_RESUMED });
	if (places->problem || found->count + places->count > SP_MAX_GATED)
		return;
	found->ungated = 1U << SET_RESUMED;
	for (unsigned int i = 0; i < places->count; i++) {
		struct stackpulse_probe *probe = &found->probe[found->count++];

		*probe = places->place[i];
		probe->id = SET_RESUMED;
		probe->flags = STACKPULSE_PROBE_LABELS;
	}
}

/* A closure or a cold part has a name that goes on otherwise. */
static bool is_whole_function(const char *name, const char *rest)
{
	if (g_str_has_prefix(name, "_ZN"))
		return g_regex_match_simple("^17h[0-9a-f]{16}E(\\.llvm\\.\\d+)?$", rest,
					    G_REGEX_RAW, 0);
	return g_str_has_prefix(name, "_RNv") && (!*rest || g_str_has_prefix(rest, ".llvm."));
}

static void add_waker_function(void *data, const char *name, const Elf64_Sym *symbol)
{
	const char *function = strstr(name, TOKIO_WAKER) + strlen(TOKIO_WAKER);
	bool wakes = g_str_has_prefix(function, "wake_by_val") ||
		     g_str_has_prefix(function, "wake_by_ref");
	struct search *search = data;
	uint64_t offset;
	uint8_t first;

	if ((wakes || g_str_has_prefix(function, "clone_waker")) &&
	    ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
	    is_whole_function(name, function + NAME_LENGTH) &&
	    elf_image_locate(search->image, symbol->st_value, &offset) &&
	    pread(search->fd, &first, 1, (off_t)offset) == 1 && first != LOCK_PREFIX)
		add_place(search, wakes ? SET_WAKE : SET_REGISTER, offset, FIRST_ARGUMENT, false);
}

/* With only some of them, a wake could go unseen and another take the blame. */
static void add_tokio(struct search *search, struct sp_elf *elf)
{
	unsigned int count = search->found->count;

	search->image = elf_image_open(search->fd);
	if (!search->image)
		return;
	sp_elf_each_symbol_with(elf, TOKIO_WAKER, add_waker_function, search);
	if (search->overflowed || elf->gave_up || (search->found->count - count) % 3)
		search->found->count = count;
	elf_image_close(search->image);
}

void *set_probes_examine(int fd, struct sp_gated_probes *found, const char **problem)
{
	g_autofree struct search *search = NULL;
	struct set_writer writer = { 0 };
	struct sp_elf elf;
	Elf64_Sym symbol;

	if (!sp_elf_open(&elf, fd) ||
	    !sp_elf_defines(&elf, SHT_DYNSYM, "custom_labels_current_set", &symbol))
		return NULL;
	search = g_new0(struct search, 1);
	search->fd = fd;
	search->found = found;
	writer.is_ours = add_named(search, SET_FREE, SP_LABELS_PROVIDER, SP_LABELS_FREE) &&
			 add_named(search, SET_SWAP, SP_LABELS_PROVIDER, SP_LABELS_SWAP);
	if (writer.is_ours) {
		add_resumed(search);
		return g_memdup2(&writer, sizeof(writer));
	}
	found->count = 0;
	if (!add_named(search, SET_FREE, NULL, "custom_labels_free") ||
	    !add_named(search, SET_SWAP, NULL, "custom_labels_replace")) {
		*problem =
			"the place where it swaps its labels is not found; if it has tasks, leave "
			"its symbols in, or link it with this release's libstackpulse-labels";
		return NULL;
	}
	add_tokio(search, &elf);
	return g_memdup2(&writer, sizeof(writer));
}
