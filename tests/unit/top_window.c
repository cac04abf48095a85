// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The live view's memory, under labels, stacks and processes that never repeat. */
#include <malloc.h>

#include "spool.h"
#include "top/view.h"

#define SECOND 1000000000ull
#define SAMPLES 250

static void add_sample(struct spool_writer *writer, uint32_t file, uint32_t serial,
		       uint64_t time_ns, size_t label_size)
{
	g_autofree char *value = g_strdup_printf("%*u", (int)label_size, serial);
	struct spool_label label = { "request", value, strlen("request"), label_size };
	uint32_t frame = spool_intern_frame(writer, file, serial);
	uint32_t process = spool_add_process(writer, &(struct spool_process){ serial, "", "" });
	struct spool_thread thread = { .process = process, .tid = serial, .comm = "" };
	struct spool_sample sample = {
		.time_ns = time_ns,
		.thread = spool_intern_thread(writer, &thread),
		.stack = spool_intern_stack(writer, SPOOL_ROOT_COMPLETE, &frame, 1),
		.labels = spool_intern_labels(writer, SPOOL_LABELS_READ, &label, 1),
	};

	spool_add_sample(writer, &sample);
}

static void add_second(struct window *window, uint32_t second, size_t label_size)
{
	struct spool_file code = { .kind = SPOOL_FILE_ANONYMOUS, .path = "[anon]" };
	struct spool_info info = test_info;
	int fd = memfd_create("spool", 0);
	struct segment *segment;
	uint32_t file;

	info.start_ns = info.start_epoch_ns = second * SECOND;
	segment = segment_new(spool_writer_new(fd, "spool", &info, NULL));
	segment->start_epoch_ns = info.start_epoch_ns;
	segment->end_epoch_ns = info.start_epoch_ns + SECOND;
	file = spool_add_file(segment->writer, &code);
	for (uint32_t i = 0; i < SAMPLES; i++)
		add_sample(segment->writer, file, second * SAMPLES + i, info.start_ns + i,
			   label_size);
	assert_true(segment_finish(segment, NULL));
	assert_true(window_add(window, segment, fd, NULL));
	close(fd);
}

static size_t heap_in_use(void)
{
	return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void memory_is_flat_even_while_paused(void **state)
{
	struct view view = { .live = window_new(3 * SECOND), .metric = metrics };
	size_t early = 0;

	(void)state;
	view_init(&view);
	for (uint32_t second = 1; second <= 100; second++) {
		add_second(view.live, second, 100);
		view_refresh(&view);
		if (second == 10 || second == 50 || second == 51)
			view_toggle_pause(&view);
		if (second == 20)
			early = heap_in_use();
	}
	assert_string_equal(view.grouping, "request");
	assert_int_equal(view.profile->samples, 3 * SAMPLES);
	/* One second's spool takes more than 60 KB. */
	assert_in_range(heap_in_use(), 0, early + 500000);
	assert_int_equal(row_at(view.rows, view.rows->len - 1)->kind, ROW_REST);
	assert_string_equal(row_at(view.rows, view.rows->len - 1)->value, "and 550 more");
	view_clear(&view);
	window_free(view.live);
}

static void large_labels_shorten_the_window(void **state)
{
	struct view view = { .live = window_new(300 * SECOND),
			     .own_grouping = "@comm",
			     .metric = metrics };

	(void)state;
	for (uint32_t second = 1; second <= 20; second++)
		add_second(view.live, second, 8000);
	view_init(&view);
	assert_int_equal(view.profile->samples, 13 * SAMPLES);
	view_clear(&view);
	window_free(view.live);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_is_flat_even_while_paused),
		cmocka_unit_test(large_labels_shorten_the_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
