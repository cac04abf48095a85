// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Well-formed labels arrive as they are, up to the stated limits. */
#include <pthread.h>

#include "support/labels.h"
#include "support/process.h"

static void put_numbered(size_t count)
{
	char key[32];

	while (count--) {
		snprintf(key, sizeof(key), "key-%zu", (size_t)set_v0.count);
		label_put(&set_v0, key, key + 3);
	}
}

static struct string filler(size_t size)
{
	uint8_t bytes[2 * STACKPULSE_MAX_LABEL_BYTES];

	for (size_t i = 0; i < size; i++)
		bytes[i] = i % 251;
	return label_string(bytes, size);
}

TEST(no_labels_differs_from_no_source)
{
	pid_t target = spawn_ready(spin, NULL);
	int capture = capture_of(target, &usual);
	const struct sample *sample = next_sample(capture);

	assert_int_equal(sample->record->label_state, STACKPULSE_LABELS_NONE);
	assert_int_equal(submit(labels_request(capture, identify(capture, target), NULL, 0)), 0);
	sample = next_sample_after(capture, settle(capture));
	assert_int_equal(sample->record->label_state, STACKPULSE_LABELS_NOT_REGISTERED);
	assert_int_equal(sample->record->source_count, 0);
}

TEST(any_bytes_and_empty_strings_are_kept)
{
	label_add(&set_v0, label_string("a\0b", 3), filler(251));
	label_add(&set_v0, label_string("a\0c", 3), label_string("\xff\0\n", 3));
	label_add(&set_v0, label_string("a", 1), (struct string){ 0 });
	label_put(&set_v0, "", "the empty key");
	expect_labels(running_capture(&usual), STACKPULSE_LABELS_READ, set_v0.slots, 4);
}

TEST(holes_and_later_duplicates_are_left_out)
{
	struct slot expected[2];

	label_put(&set_v0, "hole", "unseen")->key.address = 0;
	expected[0] = *label_put(&set_v0, "tenant", "new");
	label_put(&set_v0, "tenant", "older");
	label_add(&set_v0, (struct string){ UINT64_MAX, 0 }, (struct string){ UINT64_MAX, 1 });
	expected[1] = *label_put(&set_v0, "route", "/");
	expect_labels(running_capture(&usual), STACKPULSE_LABELS_READ, expected, 2);
}

TEST(the_earlier_source_wins)
{
	struct label_set second = { 0 };
	struct slot expected[2];

	expected[0] = *label_put(&set_v0, "tenant", "first");
	label_put(&second, "tenant", "second");
	expected[1] = *label_put(&second, "route", "/");
	pointer_v1 = &second;
	expect_labels(running_capture(&usual), STACKPULSE_LABELS_READ, expected, 2);
	pointer_v1 = NULL;
}

TEST(the_label_after_the_64th_is_cut)
{
	int capture = running_capture(&usual);

	put_numbered(STACKPULSE_MAX_LABELS);
	label_put(&set_v0, "key-0", "a duplicate does not count");
	expect_labels(capture, STACKPULSE_LABELS_READ, set_v0.slots, STACKPULSE_MAX_LABELS);
	put_numbered(1);
	expect_labels(capture, STACKPULSE_LABELS_CUT, set_v0.slots, STACKPULSE_MAX_LABELS);
}

TEST(the_byte_after_8_kib_is_cut)
{
	int capture = running_capture(&usual);
	struct slot *last;

	label_add(&set_v0, filler(1), filler(4095));
	last = label_add(&set_v0, filler(96), filler(4001));
	expect_labels(capture, STACKPULSE_LABELS_CUT, set_v0.slots, 1);
	last->value.size--;
	expect_labels(capture, STACKPULSE_LABELS_READ, set_v0.slots, 2);
}

TEST(endless_holes_and_duplicates_are_cut)
{
	int capture = running_capture(&usual);
	struct slot first = *label_add(&set_v0, filler(4000), filler(1));

	set_v0.count = 500;
	expect_labels(capture, STACKPULSE_LABELS_CUT, &first, 1);
	set_v0.count = 1;
	for (int i = 0; i < 3; i++)
		label_add(&set_v0, first.key, first.value);
	expect_labels(capture, STACKPULSE_LABELS_CUT, &first, 1);
}

static void *run_second(void *unused UNUSED)
{
	label_put(&set_v0, "thread", "second");
	spin(NULL);
}

static void spin_in_two_threads(void *unused UNUSED)
{
	pthread_t thread;

	label_put(&set_v0, "thread", "first");
	assert_int_equal(pthread_create(&thread, NULL, run_second, NULL), 0);
	for (;;)
		;
}

TEST(each_thread_has_its_own)
{
	pid_t target = spawn_ready(spin_in_two_threads, NULL);
	int capture = capture_of(target, &usual);
	int seen[2] = { 0 };

	while (seen[0] < 10 || seen[1] < 10) {
		const struct sample *sample = next_sample(capture);
		bool second = sample->record->tid != (uint32_t)target;

		assert_int_equal(sample->label_count, 1);
		assert_label(&sample->labels[0], "thread", second ? "second" : "first");
		seen[second]++;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(no_labels_differs_from_no_source),
		LISTED(any_bytes_and_empty_strings_are_kept),
		LISTED(holes_and_later_duplicates_are_left_out),
		LISTED(the_earlier_source_wins),
		LISTED(the_label_after_the_64th_is_cut),
		LISTED(the_byte_after_8_kib_is_cut),
		LISTED(endless_holes_and_duplicates_are_cut),
		LISTED(each_thread_has_its_own),
	};

	return cmocka_run_group_tests_name("labels", tests, NULL, NULL);
}
