// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads folded stacks: "main;serve;parse 12". */
#include <inttypes.h>
#include <string.h>

#include "base/table.h"
#include "import/job.h"

#define MAX_LINE (4u << 20)
#define MAX_BYTES (1u << 30)
#define MAX_LINES 10000000
#define MAX_NODES 20000000
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KERNEL_MARK "_[k]"

struct text {
	const char *start;
	size_t size;
};

struct place {
	uint32_t file;
	struct symbol_batch *names;
};

struct reader {
	struct import_job *job;
	struct place user, kernel;
	struct table *frames; /* by name */
	GArray *stack, *tallies;
	uint32_t labels;
	uint64_t line_number;
};

static struct text trim(struct text text, bool is_first)
{
	size_t mark = strlen(BYTE_ORDER_MARK);

	if (is_first && text.size >= mark && !memcmp(text.start, BYTE_ORDER_MARK, mark))
		text = (struct text){ text.start + mark, text.size - mark };
	while (text.size && g_ascii_isspace(text.start[text.size - 1]))
		text.size--;
	return text;
}

/* Leaves the stack in @line. Returns the digits after it, which are empty unless it has a count. */
static struct text cut_count(struct text *line)
{
	struct text stack = *line, digits;

	while (stack.size && g_ascii_isdigit(stack.start[stack.size - 1]))
		stack.size--;
	digits = (struct text){ stack.start + stack.size, line->size - stack.size };
	if (!stack.size || !g_ascii_isspace(stack.start[stack.size - 1]) ||
	    memchr(stack.start, 0, stack.size))
		return (struct text){ 0 };
	*line = trim(stack, false);
	return digits;
}

/* A script's function may begin with that sign too. */
static bool says_nothing(struct text line)
{
	return !line.size || (*line.start == '#' &&
			      (line.size == 1 || line.start[1] == ' ' || !cut_count(&line).size));
}

static bool is_folded(const uint8_t *head, size_t size)
{
	const char *start = (const char *)head, *end = start + size, *line_end;

	for (const char *next = start; next < end; next = line_end + 1) {
		struct text line;

		line_end = memchr(next, '\n', end - next) ?: end;
		line = trim((struct text){ next, line_end - next }, next == start);
		if (says_nothing(line))
			continue;
		return cut_count(&line).size ||
		       (line_end == end && line.size > UINT16_MAX / 2 &&
			memchr(line.start, ';', line.size) && !memchr(line.start, 0, line.size));
	}
	return false;
}

static uint32_t add_frame(struct reader *reader, struct text text)
{
	struct spool_writer *writer = reader->job->writer;
	g_autofree char *name = g_strndup(text.start, text.size);
	bool in_kernel = g_str_has_suffix(name, KERNEL_MARK) && text.size > strlen(KERNEL_MARK);
	struct place *place = in_kernel ? &reader->kernel : &reader->user;
	size_t index = place->names->queries->len;
	uint32_t frame;

	if (in_kernel)
		name[text.size - strlen(KERNEL_MARK)] = 0;
	if (!place->file)
		place->file = spool_add_file(
			writer,
			&(struct spool_file){ .kind = in_kernel ? SPOOL_FILE_KERNEL
								: SPOOL_FILE_ANONYMOUS,
					      .path = in_kernel ? "[kernel]" : "[folded]" });
	frame = spool_add_frame(writer, place->file, index + 1);
	symbol_batch_add(place->names, index + 1, frame);
	batch_add_line(place->names, index, name, "", 0);
	return frame;
}

/* Leaf first. */
static void read_frames(struct reader *reader, struct text stack)
{
	g_array_set_size(reader->stack, 0);
	while (stack.size) {
		const char *separator = memrchr(stack.start, ';', stack.size);
		const char *start = separator ? separator + 1 : stack.start;
		struct text name = { start, stack.start + stack.size - start };
		uint32_t *frame;

		stack.size -= name.size + !!separator;
		if (!name.size)
			continue;
		frame = table_id(reader->frames, name.start, name.size);
		if (!*frame)
			*frame = add_frame(reader, name);
		g_array_append_val(reader->stack, *frame);
	}
}

static bool read_line(struct reader *reader, struct text line, bool is_ended)
{
	struct import_job *job = reader->job;
	struct text digits = cut_count(&line);
	g_autofree char *number = g_strndup(digits.start ?: "", digits.size);
	struct import_tally tally = { .labels = reader->labels };
	guint64 count;

	if (!digits.size && !is_ended)
		return import_refuse(job, "it is cut short in line %" PRIu64 "; copy it again",
				     reader->line_number);
	if (!g_ascii_string_to_unsigned(number, 10, 0, INT64_MAX, &count, NULL))
		return import_refuse(job,
				     "line %" PRIu64 " does not end in a whole count below 2^63; "
				     "write each line as FRAME;FRAME COUNT",
				     reader->line_number);
	if (!count)
		return true;
	read_frames(reader, line);
	tally.count = tally.weight = count;
	tally.stack = spool_intern_stack(job->writer, SPOOL_ROOT_COMPLETE,
					 (const uint32_t *)reader->stack->data, reader->stack->len);
	g_array_append_val(reader->tallies, tally);
	return true;
}

/* With its line feed, if it has one. It is empty at the end. */
static struct text peek_line(struct import_input *input)
{
	for (size_t searched = 0;;) {
		size_t size = searched + 1;
		const char *start = (const char *)import_input_peek(input, &size);
		const char *end = memchr(start + searched, '\n', size - searched);

		if (end || size == searched || size > MAX_LINE)
			return (struct text){ start, end ? (size_t)(end + 1 - start) : size };
		searched = size;
	}
}

static bool read_lines(struct reader *reader)
{
	struct import_job *job = reader->job;

	for (struct text whole; (whole = peek_line(job->input)).size;
	     import_input_take(job->input, whole.size)) {
		struct text line = trim(whole, !reader->line_number++);

		if (whole.size > MAX_LINE)
			return import_refuse(job,
					     "line %" PRIu64 " is longer than 4 MiB; shorten it",
					     reader->line_number);
		if (job->input->offset > MAX_BYTES || reader->line_number > MAX_LINES ||
		    spool_node_count(job->writer) > MAX_NODES)
			return import_refuse(job,
					     "it has over 1 GiB, 10 million lines or 20 million "
					     "call paths; import a part of it");
		if (!says_nothing(line) &&
		    !read_line(reader, line, whole.start[whole.size - 1] == '\n'))
			return false;
	}
	return true;
}

static bool write_names(struct import_job *job, const struct place *place)
{
	return !place->file ||
	       spool_write_batch(job->writer, place->file, place->names, job->error);
}

static bool read_folded(struct import_job *job)
{
	g_auto(table_t) frames = { 0 };
	struct reader reader = {
		.job = job,
		.user.names = pool_own(job->pool, symbol_batch_new(), symbol_batch_free),
		.kernel.names = pool_own(job->pool, symbol_batch_new(), symbol_batch_free),
		.frames = &frames,
		.stack = pool_array(job->pool, uint32_t, 0),
		.tallies = pool_array(job->pool, struct import_tally, 0),
	};

	if (job->request->event)
		return import_refuse(job, "folded stacks have no events; leave out --event");
	if (!import_begin(job,
			  (struct spool_info){ .source = "folded",
					       .event = "folded",
					       .period = 1,
					       .start_epoch_ns = job->input->written_epoch_ns }))
		return false;
	job->counters.run = SPOOL_RUN_WHOLE;
	reader.labels = spool_intern_labels(job->writer, SPOOL_LABELS_READ, NULL, 0);
	return read_lines(&reader) && import_add_tallies(job, reader.tallies, "") &&
	       write_names(job, &reader.user) && write_names(job, &reader.kernel);
}

const struct importer importer_folded = { is_folded, read_folded };
