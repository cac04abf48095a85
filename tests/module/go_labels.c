// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Imitations of the Go runtime's structures, sound and hostile. */
#include "support/label_sources.h"
#include "support/machine.h"
#include "support/process.h"

struct go_string {
	uint64_t address;
	uint64_t size;
};

struct bucket {
	uint8_t hashes[8];
	struct go_string keys[8];
	struct go_string values[8];
	struct bucket *overflow;
};

struct map {
	uint64_t count;
	uint8_t flags;
	uint8_t log2_buckets;
	struct bucket *buckets;
	struct bucket *old_buckets;
};

struct g {
	uint64_t low, high;
	uint64_t unused[4];
	struct m *m;
	uint64_t sp, pc, lr, bp;
	const void *labels;
};

struct m {
	struct g *g0;
	struct g *gsignal;
	uint64_t unused[13];
	struct g *curg;
};

/* All of it is written before each fork, so that no page is absent. */
static struct runtime {
	struct m m;
	struct g g0, gsignal, goroutine, stranger;
	struct map map, *map_pointer;
	struct bucket buckets[2], overflow, old;
	uint64_t slice[2];
	struct go_string pairs[4];
	uint8_t stack[4096];
} go;

static struct go_string go_string(const char *text)
{
	struct string string = label_string(text, strlen(text));

	return (struct go_string){ string.address, string.size };
}

static void put(struct bucket *bucket, int slot, uint8_t hash, const char *key)
{
	bucket->hashes[slot] = hash;
	bucket->keys[slot] = go_string(key);
	bucket->values[slot] = go_string("value");
}

/* A map of three labels, in the middle of growing, with one more that has moved on. */
static int start_runtime(void)
{
	go = (struct runtime){
		.m = { .g0 = &go.g0, .gsignal = &go.gsignal, .curg = &go.goroutine },
		.g0.m = &go.m,
		.gsignal.m = &go.m,
		.stranger.m = &go.m,
		.goroutine = { .m = &go.m, .labels = &go.map_pointer },
		.map = { 3, 0, 1, go.buckets, &go.old },
		.map_pointer = &go.map,
		.buckets[1].overflow = &go.overflow,
		.slice = { (uintptr_t)go.pairs, 2 },
		.pairs = { go_string("key"), go_string("value") },
	};
	put(&go.buckets[1], 7, 5, "new");
	put(&go.overflow, 0, 200, "overflowed");
	put(&go.old, 1, 2, "moved");
	put(&go.old, 2, 255, "old");
	memset(go.stack, 's', sizeof(go.stack));
	pointer_v1 = (void *)&go.goroutine;
	return running_capture(&usual);
}

static const struct sample *sample_go(int capture, enum stackpulse_label_format format)
{
	struct source_attributes source = source_through_pointer(format);

	source.value[STACKPULSE_SOURCE_A_GO_CURG] = offsetof(struct m, curg);
	source.value[STACKPULSE_SOURCE_A_GO_LABELS] = offsetof(struct g, labels);
	source.value[STACKPULSE_SOURCE_A_GO_SCHED_BP] = offsetof(struct g, bp);
	return sample_through(capture, &source, spin, NULL);
}

static void expect_map(int capture, enum stackpulse_label_state state, size_t count)
{
	assert_labels(sample_go(capture, STACKPULSE_FORMAT_GO_MAP), state, count);
}

TEST(a_map_is_read_through_overflow_and_old_buckets)
{
	const struct sample *sample = sample_go(start_runtime(), STACKPULSE_FORMAT_GO_MAP);

	assert_labels(sample, STACKPULSE_LABELS_READ, 3);
	assert_label(&sample->labels[0], "new", "value");
	assert_label(&sample->labels[1], "overflowed", "value");
	assert_label(&sample->labels[2], "old", "value");
}

TEST(a_hostile_map_is_cut_or_unreadable)
{
	int capture = start_runtime();

	go.map.count++;
	expect_map(capture, STACKPULSE_LABELS_UNREADABLE, 3);
	go.map.old_buckets = (void *)kernel_address();
	expect_map(capture, STACKPULSE_LABELS_UNREADABLE, 2);
	go.overflow.overflow = &go.overflow;
	expect_map(capture, STACKPULSE_LABELS_CUT, 2);
	go.buckets[0].overflow = go.buckets;
	go.map.log2_buckets = 63;
	expect_map(capture, STACKPULSE_LABELS_CUT, 0);
	go.map.log2_buckets = 64;
	expect_map(capture, STACKPULSE_LABELS_UNREADABLE, 0);
}

TEST(a_slice_may_have_an_empty_key_and_cannot_be_endless)
{
	int capture = start_runtime();
	const struct sample *sample;

	go.goroutine.labels = go.slice;
	sample = sample_go(capture, STACKPULSE_FORMAT_GO_SLICE);
	assert_labels(sample, STACKPULSE_LABELS_READ, 2);
	assert_label(&sample->labels[0], "key", "value");
	assert_label(&sample->labels[1], "", "");

	memset(label_bytes, 0, sizeof(label_bytes));
	go.slice[0] = (uintptr_t)label_bytes;
	go.slice[1] = UINT64_MAX;
	assert_labels(sample_go(capture, STACKPULSE_FORMAT_GO_SLICE), STACKPULSE_LABELS_CUT, 1);
}

TEST(only_a_g_of_the_thread_leads_to_its_goroutine)
{
	int capture = start_runtime();

	pointer_v1 = (void *)&go.gsignal;
	expect_map(capture, STACKPULSE_LABELS_READ, 3);
	pointer_v1 = (void *)&go.stranger;
	expect_map(capture, STACKPULSE_LABELS_UNREADABLE, 0);
	pointer_v1 = (void *)&go.g0;
	expect_map(capture, STACKPULSE_LABELS_READ, 3);
	go.m.curg = NULL;
	expect_map(capture, STACKPULSE_LABELS_NONE, 0);
	go.m.curg = (void *)kernel_address();
	expect_map(capture, STACKPULSE_LABELS_UNREADABLE, 0);
}

TEST(a_goroutines_stack_is_copied_up_to_its_top)
{
	int capture = start_runtime();
	const struct sample *sample;

	go.goroutine.high = (uintptr_t)__builtin_frame_address(0);
	go.goroutine.low = go.goroutine.high - MIB;
	sample = sample_go(capture, STACKPULSE_FORMAT_GO_MAP);
	assert_int_equal(sample->record->stack_bound, STACKPULSE_BOUND_GOROUTINE);
	assert_int_equal(sample->record->stack_end, STACKPULSE_END_TOP);
	assert_int_equal(sample->segment_count, 1);
	assert_int_equal(sample->segments[0].address + sample->segments[0].size, go.goroutine.high);
	assert_null(sample->resume_point);
}

TEST(on_a_system_stack_the_goroutines_comes_too)
{
	int capture = start_runtime();
	const struct sample *sample;
	const struct segment *last;

	go.goroutine.low = (uintptr_t)go.stack;
	go.goroutine.high = go.goroutine.low + sizeof(go.stack);
	assert_null(sample_go(capture, STACKPULSE_FORMAT_GO_MAP)->resume_point);

	go.goroutine.sp = go.goroutine.low + 64;
	go.goroutine.pc = 1;
	go.goroutine.bp = 2;
	go.goroutine.lr = 3;
	sample = sample_go(capture, STACKPULSE_FORMAT_GO_MAP);
	last = &sample->segments[sample->segment_count - 1];
	assert_true(sample->segment_count > 1);
	assert_int_equal(last->address, go.goroutine.low);
	assert_int_equal(last->size, sizeof(go.stack));
	assert_memory_equal(last->bytes, go.stack, sizeof(go.stack));
	assert_memory_equal(sample->resume_point,
			    (&(struct stackpulse_resume_point){ 1, go.goroutine.sp, 2 }),
			    sizeof(*sample->resume_point));
	assert_int_equal(sample->resume_link, 3);
}

TEST(hostile_stack_bounds_copy_nothing_of_the_kernel)
{
	const uint64_t bounds[][2] = { { kernel_address(), kernel_address() + PAGE },
				       { 1ULL << 62, UINT64_MAX },
				       { UINT64_MAX - 8, UINT64_MAX },
				       { 0, UINT64_MAX },
				       { 2, 1 } };
	int capture = start_runtime();

	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		const struct sample *sample;

		go.goroutine.sp = go.goroutine.low = bounds[i][0];
		go.goroutine.high = bounds[i][1];
		sample = sample_go(capture, STACKPULSE_FORMAT_GO_MAP);
		assert_in_range(sample->stack_bytes, 1, usual.stack_size);
		for (size_t j = 0; j < sample->segment_count; j++)
			assert_true(sample->segments[j].address < 1ULL << 56);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_map_is_read_through_overflow_and_old_buckets),
		LISTED(a_hostile_map_is_cut_or_unreadable),
		LISTED(a_slice_may_have_an_empty_key_and_cannot_be_endless),
		LISTED(only_a_g_of_the_thread_leads_to_its_goroutine),
		LISTED(a_goroutines_stack_is_copied_up_to_its_top),
		LISTED(on_a_system_stack_the_goroutines_comes_too),
		LISTED(hostile_stack_bounds_copy_nothing_of_the_kernel),
	};

	return cmocka_run_group_tests_name("go_labels", tests, NULL, NULL);
}
