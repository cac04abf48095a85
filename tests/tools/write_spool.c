// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Writes a spool of known samples in BINARY. Each line of input is
 *
 *	COUNT|ROOT|LABEL STATE|TID|KEY=VALUE,...|FRAME;...
 *
 * Labels are percent-encoded. Frames are outermost first: a symbol, a hexadecimal address,
 * kernel:ADDRESS, vdso:SYMBOL, lib1:SYMBOL and so on for each --library, jit:NAME, or
 *jit:NAME@FILE@LINE. A sample stands for 1 ms, or for --period of --event, and is on CPU TID % 2.
 *Thread N has the Nth --cgroup and the Nth --cmdline.
 *
 * In place of COUNT, a wait has these words, of which all but the first are optional:
 *
 *	wait blocked=US runnable=US weight=2.5 at=US
 *	waker=TID waker-state=N waker-labels=KEY=VALUE,...
 *	before-attach unfinished interrupt preempted
 *
 * A heap block has these, and its times may lie before the spool's start if it is carried:
 *
 *	block size=BYTES weight=BYTES at=US freed=US doubted=US carried
 *
 * Each starts at that time, or else when the line before ended. So do samples, with `COUNT at=US`.
 * The line `flush` ends a chunk, and `resident at=US anonymous=BYTES shared=BYTES` is a reading.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spool/writer.h"
#include "symbol/symbol.h"

struct binary {
	struct symbol_source source;
	uint32_t id;
	struct elf_image *image;
};

static gboolean no_names, unfinished, estimated, other_boot, off_cpu, heap, attached;
static int lost, lost_waits, lost_frees;
static gint64 period = 1000000, start, from_us, until_us;
static char *host, *tag, *event, *source, *command, **cgroups, **cmdlines, **library_paths;
static const char *exe;
static struct symbol_batch *jit_names;
static struct spool_writer *writer;
static struct binary program, vdso, libraries[9];
static uint32_t kernel, anonymous;
static uint64_t now, latest;
static GPtrArray *lines;

static struct binary add_binary(const char *path, int fd)
{
	struct elf_image *image = elf_image_open(fd);
	struct spool_file file;

	g_assert(image);
	file = (struct spool_file){ SPOOL_FILE_ELF,
				    path,
				    image->build_id,
				    image->build_id_size,
				    image->segments,
				    image->segment_count,
				    0,
				    0 };
	return (struct binary){ { .fd = fd,
				  .debug_fd = -1,
				  .supplement_fd = -1,
				  .path = path,
				  .id = symbol_build_id(image->build_id, image->build_id_size) },
				spool_add_file(writer, &file),
				image };
}

static struct binary add_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	ssize_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	int fd = memfd_create("vdso", 0);

	if (write(fd, header, size) != size)
		g_error("cannot copy the vDSO");
	return add_binary("[vdso]", fd);
}

static uint64_t symbol_address(const struct elf_image *image, const char *name)
{
	Elf_Scn *section = elf_image_section(image, ".symtab");
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!section)
		section = elf_image_section(image, ".dynsym");
	gelf_getshdr(section, &header);
	for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
		if (!strcmp(elf_strptr(elf_image_libelf(image), header.sh_link, symbol.st_name),
			    name))
			return symbol.st_value;
	g_error("no symbol %s", name);
}

static uint32_t add_jit_frame(const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "@", 3);
	bool has_place = g_strv_length(parts) == 3;
	struct symbol_line line = { batch_string(jit_names, has_place ? parts[0] : text),
				    batch_string(jit_names, has_place ? parts[1] : ""),
				    .number = has_place ? strtoul(parts[2], NULL, 10) : 0 };
	uint32_t id = spool_add_frame(writer, anonymous, 0x7000);
	struct symbol_query *query;

	symbol_batch_add(jit_names, 0x7000, id);
	query = symbol_query(jit_names, jit_names->queries->len - 1);
	query->lines = g_array_new(FALSE, FALSE, sizeof(line));
	g_array_append_val(query->lines, line);
	return id;
}

static const struct binary *binary_of(const char *text)
{
	if (g_pattern_match_simple("lib?:*", text))
		return &libraries[text[3] - '1'];
	return g_str_has_prefix(text, "vdso:") ? &vdso : &program;
}

static uint32_t intern_frame(const char *text)
{
	const struct binary *binary = binary_of(text);
	const struct elf_segment *code = binary->image->segments;
	const char *place = strchr(text, ':') ? strchr(text, ':') + 1 : text;
	uint64_t address = g_str_has_prefix(place, "0x") ? strtoull(place, NULL, 16)
							 : symbol_address(binary->image, place);

	if (g_str_has_prefix(text, "kernel:"))
		return spool_intern_frame(writer, kernel, address);
	return spool_intern_frame(writer, binary->id, address - code->address + code->offset);
}

static uint32_t intern_stack(enum spool_root root, const char *text)
{
	g_auto(GStrv) names = g_strsplit(text, ";", 0);
	size_t count = g_strv_length(names);
	g_autofree uint32_t *frames = g_new(uint32_t, count);

	for (size_t i = 0; i < count; i++) {
		const char *name = names[count - 1 - i];

		frames[i] = g_str_has_prefix(name, "jit:") ? add_jit_frame(name + 4)
							   : intern_frame(name);
	}
	return spool_intern_stack(writer, root, frames, count);
}

static uint32_t decode_in_place(char *text)
{
	g_autoptr(GBytes) bytes = g_uri_unescape_bytes(text, -1, NULL, NULL);
	size_t size = g_bytes_get_size(bytes);

	if (size)
		memcpy(text, g_bytes_get_data(bytes, NULL), size);
	return size;
}

static uint32_t intern_labels(enum spool_label_state state, const char *text)
{
	g_auto(GStrv) pairs = g_strsplit(text, ",", 0);
	size_t count = g_strv_length(pairs);
	g_autofree struct spool_label *labels = g_new(struct spool_label, count);

	for (size_t i = 0; i < count; i++) {
		char *value = pairs[i], *key = strsep(&value, "=");

		labels[i] = (struct spool_label){ key, value, decode_in_place(key),
						  decode_in_place(value) };
	}
	return spool_intern_labels(writer, state, labels, count);
}

static const char *nth(char **list, uint32_t n, const char *otherwise)
{
	return list && n - 1 < g_strv_length(list) ? list[n - 1] : otherwise;
}

static uint32_t intern_thread(uint32_t tid)
{
	struct spool_process process = { 100, exe, nth(cmdlines, tid, "program") };
	struct spool_thread thread = { spool_add_process(writer, &process), tid, "worker",
				       nth(cgroups, tid, NULL), tid };

	return spool_intern_thread(writer, &thread);
}

/* What follows @prefix in the word that starts with it. */
static const char *word(char **words, const char *prefix, const char *otherwise)
{
	for (; *words; words++)
		if (g_str_has_prefix(*words, prefix))
			return *words + strlen(prefix);
	return otherwise;
}

static double number(char **words, const char *prefix, const char *otherwise)
{
	return g_ascii_strtod(word(words, prefix, otherwise), NULL);
}

static void add_wait(char **words, const struct spool_sample *sample)
{
	static const char *const flags[] = { "before-attach", "unfinished", "interrupt",
					     "preempted" };
	struct spool_wait wait = {
		.sample = { now, sample->cpu, sample->thread, sample->stack, sample->labels },
		.blocked_ns = number(words, "blocked=", "0") * 1000,
		.runnable_ns = number(words, "runnable=", "0") * 1000,
		.weight = number(words, "weight=", "1") * SPOOL_WEIGHT_ONE,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		wait.flags |= (word(words, flags[i], NULL) != NULL) << i;
	if (word(words, "waker=", NULL)) {
		wait.waker_thread = intern_thread(number(words, "waker=", NULL));
		wait.waker_labels = intern_labels(number(words, "waker-state=", "0"),
						  word(words, "waker-labels=", ""));
	}
	spool_add_wait(writer, &wait);
	now += wait.blocked_ns + wait.runnable_ns;
}

static void add_block(char **words, const struct spool_sample *sample)
{
	struct spool_block block = {
		.sample = { now, sample->cpu, sample->thread, sample->stack, sample->labels },
		.size = number(words, "size=", "1"),
		.weight = number(words, "weight=", word(words, "size=", "1")),
		.is_carried = word(words, "carried", NULL),
	};
	uint64_t id = spool_add_block(writer, &block);

	if (word(words, "doubted=", NULL))
		spool_end_block(writer, id, number(words, "doubted=", NULL) * 1000,
				SPOOL_BLOCK_IN_DOUBT);
	if (word(words, "freed=", NULL))
		spool_end_block(writer, id, number(words, "freed=", NULL) * 1000,
				SPOOL_BLOCK_FREED);
}

static void add_resident(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);

	spool_add_resident(writer, &(struct spool_resident){ number(words, "at=", "0") * 1000,
							     number(words, "anonymous=", "0"),
							     number(words, "shared=", "0") });
}

static void add_line(const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, "|", 6);
	g_auto(GStrv) words = g_strsplit(fields[0], " ", 0);
	uint32_t tid = strtol(fields[3], NULL, 10);
	struct spool_sample sample = {
		.cpu = tid % 2,
		.thread = intern_thread(tid),
		.stack = intern_stack(strtol(fields[1], NULL, 10), fields[5]),
		.labels = intern_labels(strtol(fields[2], NULL, 10), fields[4]),
	};

	if (word(words, "at=", NULL))
		now = number(words, "at=", NULL) * 1000;
	if (g_str_has_prefix(line, "wait"))
		add_wait(words, &sample);
	if (g_str_has_prefix(line, "block"))
		add_block(words, &sample);
	for (int left = strtol(fields[0], NULL, 10); left; left--) {
		sample.time_ns = now += 1000000;
		spool_add_sample(writer, &sample);
	}
	latest = MAX(latest, now);
}

static void begin(const char *path, const char *binary)
{
	struct spool_info info = {
		.source = source ? source : "module",
		.event = event ? event : "cpu-clock",
		.period = period,
		.sample_ns = event ? 0 : period,
		.time_estimated = estimated,
		.stack_size = 131072,
		.command = command ?: "spctl record -- program",
		.unwind = "auto",
		.off_cpu = off_cpu,
		.host = host,
		.heap = attached ? SPOOL_HEAP_ATTACHED
			: heap	 ? SPOOL_HEAP_FROM_START
				 : SPOOL_HEAP_NONE,
		.start_ns = from_us * 1000,
		.start_epoch_ns = start * 1000000000 + from_us * 1000,
		.tags = &(struct spool_tag){ "region", tag },
		.tag_count = tag != NULL,
	};
	g_autofree char *boot_id = NULL;

	g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL);
	info.boot_id = other_boot ? "another" : g_strchomp(boot_id);
	writer = spool_writer_new(creat(path, 0600), path, &info, NULL);
	g_assert(writer);
	kernel = spool_add_file(writer,
				&(struct spool_file){ SPOOL_FILE_KERNEL, .path = "[kernel]" });
	vdso = add_vdso();
	program = add_binary(binary, open(binary, O_RDONLY));
	for (size_t i = 0; library_paths && library_paths[i]; i++)
		libraries[i] = add_binary(library_paths[i], open(library_paths[i], O_RDONLY));
	anonymous = spool_add_file(writer,
				   &(struct spool_file){ SPOOL_FILE_ANONYMOUS, .path = "[anon]" });
	jit_names = symbol_batch_new();
	exe = binary;
}

/* @binary is NULL for the kernel. */
static bool name_file(uint32_t id, const struct symbol_source *binary)
{
	g_autoptr(symbol_batch) batch = spool_frames_of(writer, id);

	if (!batch->queries->len ||
	    !(binary ? symbol_name_fds(batch, binary) : symbol_name_kernel(batch, SYMBOL_KALLSYMS)))
		return spool_flush(writer, NULL, NULL);
	return spool_write_batch(writer, id, batch, NULL);
}

static bool end(void)
{
	struct spool_counters counters = { .time_ns = MAX(latest, (uint64_t)until_us * 1000),
					   .lost_ring_full = lost,
					   .lost_waits = lost_waits,
					   .lost_frees = lost_frees };

	for (size_t i = 0; libraries[i].image && !no_names; i++)
		name_file(libraries[i].id, &libraries[i].source);
	return spool_flush(writer, &counters, NULL) &&
	       spool_write_batch(writer, anonymous, jit_names, NULL) &&
	       (no_names || (name_file(program.id, &program.source) &&
			     name_file(vdso.id, &vdso.source) && name_file(kernel, NULL))) &&
	       (unfinished || spool_finish(writer, NULL));
}

int main(int argc, char **argv)
{
	const GOptionEntry entries[] = {
		{ "no-names", .arg_data = &no_names },
		{ "unfinished", .arg_data = &unfinished },
		{ "estimated", .arg_data = &estimated },
		{ "other-boot", .arg_data = &other_boot },
		{ "lost", .arg = G_OPTION_ARG_INT, .arg_data = &lost },
		{ "lost-waits", .arg = G_OPTION_ARG_INT, .arg_data = &lost_waits },
		{ "lost-frees", .arg = G_OPTION_ARG_INT, .arg_data = &lost_frees },
		{ "attached", .arg_data = &attached },
		{ "from", .arg = G_OPTION_ARG_INT64, .arg_data = &from_us }, /* after --start */
		{ "until", .arg = G_OPTION_ARG_INT64, .arg_data = &until_us },
		{ "off-cpu", .arg_data = &off_cpu },
		{ "period", .arg = G_OPTION_ARG_INT64, .arg_data = &period },
		{ "start", .arg = G_OPTION_ARG_INT64, .arg_data = &start }, /* in Unix seconds */
		{ "host", .arg = G_OPTION_ARG_FILENAME, .arg_data = &host },
		{ "region", .arg = G_OPTION_ARG_FILENAME, .arg_data = &tag },
		{ "event", .arg = G_OPTION_ARG_FILENAME, .arg_data = &event },
		{ "command", .arg = G_OPTION_ARG_FILENAME, .arg_data = &command },
		{ "source", .arg = G_OPTION_ARG_FILENAME, .arg_data = &source },
		{ "cgroup", .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &cgroups },
		{ "cmdline", .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &cmdlines },
		{ "library", .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &library_paths },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("SPOOL BINARY");
	g_autofree char *line = NULL;
	size_t capacity = 0;

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || argc != 3)
		return 2;
	lines = g_ptr_array_new();
	while (getline(&line, &capacity, stdin) > 0) {
		off_cpu |= g_str_has_prefix(line, "wait");
		heap |= g_str_has_prefix(line, "block");
		g_ptr_array_add(lines, g_strdup(g_strchomp(line)));
	}
	begin(argv[1], argv[2]);
	for (size_t i = 0; i < lines->len; i++) {
		if (!strcmp(lines->pdata[i], "flush"))
			spool_flush(writer, NULL, NULL);
		else if (g_str_has_prefix(lines->pdata[i], "resident"))
			add_resident(lines->pdata[i]);
		else
			add_line(lines->pdata[i]);
	}
	return !end();
}
