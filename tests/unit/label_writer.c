// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the writer's calls do, and the memory that they take and give back. */
#include "label_writer.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static char filler[5000];

static int set(const char *key, const char *value)
{
	return stackpulse_labels_set(key, strlen(key), value, strlen(value));
}

static bool has(const char *key, const char *value)
{
	size_t size;
	const char *found = stackpulse_labels_get(key, strlen(key), &size);

	return value ? found && size == strlen(value) && !memcmp(found, value, size) : !found;
}

static int use_fresh_set(void **state)
{
	*state = stackpulse_labelset_new();
	stackpulse_labelset_swap(*state);
	return 0;
}

static int expect_no_leak(void **state)
{
	stackpulse_labelset_free(*state);
	return heap.live != 0;
}

static void bytes_of_any_size_are_copied(G_GNUC_UNUSED void **state)
{
	char bytes[140], copy[140];
	size_t size;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i * 37;
	for (size_t key_size = 0; key_size < 70; key_size++) {
		for (size_t value_size = 0; value_size < 70; value_size++) {
			memcpy(copy, bytes, sizeof(copy));
			STACKPULSE_LABEL_SCOPE_BYTES(copy, key_size, copy + 70, value_size);
			const char *found;

			memset(copy, 0, sizeof(copy));
			found = stackpulse_labels_get(bytes, key_size, &size);
			assert_non_null(found);
			assert_int_equal(size, value_size);
			assert_memory_equal(found, bytes + 70, size);
		}
		assert_int_equal(custom_labels_current_set->count, 0);
	}
}

static void look_inside(void *calls)
{
	assert_true(has("user", "bob") && has("plan", ""));
	stackpulse_labels_delete("user", 4);
	set("plan", "changed");
	set("kept", "yes");
	++*(int *)calls;
}

static void run_inner(void *calls)
{
	assert_int_equal(stackpulse_labels_run("user", 4, "bob", 3, look_inside, calls), 0);
	assert_true(has("user", "carol"));
}

static void running_restores_or_removes(G_GNUC_UNUSED void **state)
{
	const struct stackpulse_labels_pair labels[] = { { "user", 4, "dave", 4 },
							 { "plan", 4, NULL, 0 },
							 { "user", 4, "carol", 5 } };
	int calls = 0;

	set("user", "alice");
	assert_int_equal(stackpulse_labels_run_all(labels, 3, run_inner, &calls), 0);
	assert_int_equal(calls, 1);
	assert_true(has("user", "alice") && has("plan", NULL) && has("kept", "yes"));
}

static void a_clone_is_independent(void **state)
{
	struct stackpulse_labelset *task;

	set("user", "alice");
	task = stackpulse_labelset_clone();
	set("user", "bob");
	assert_ptr_equal(stackpulse_labelset_swap(task), *state);
	assert_true(has("user", "alice"));
	stackpulse_labelset_free(task);
	assert_true(has("user", NULL));
	assert_null(stackpulse_labelset_swap(*state));
}

static void serve_requests(int count)
{
	for (int i = 0; i < count; i++) {
		STACKPULSE_LABEL_SCOPE_BYTES("request", 7, filler, i % 50);
		STACKPULSE_LABEL_SCOPE_BYTES("query", 5, filler, i * 97 % sizeof(filler));
		STACKPULSE_LABEL_SCOPE("request", "inner");

		stackpulse_labels_set(&i, sizeof(i), filler, i % 300);
		stackpulse_labels_set("phase", 5, filler, i % 7);
		stackpulse_labels_delete(&i, sizeof(i));
	}
}

static void a_steady_workload_does_not_allocate(G_GNUC_UNUSED void **state)
{
	long before;

	serve_requests(5000);
	before = heap.allocations;
	serve_requests(100000);
	assert_int_equal(heap.allocations, before);
	assert_in_range(heap.live, 1, 10);
}

static void set_while_exiting(void *value)
{
	set("late", value);
}

static void *exit_inside_a_scope(void *key)
{
	struct stackpulse_labels_scope scope;

	serve_requests(100);
	pthread_setspecific(*(pthread_key_t *)key, "yes");
	stackpulse_labels_enter(&scope, "phase", 5, "last", 4);
	return has("phase", "last") && has("user", NULL) ? key : NULL;
}

static void *run_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	void *result;

	assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
	assert_int_equal(pthread_join(thread, &result), 0);
	return result;
}

static void a_thread_has_its_own_labels_and_frees_them(G_GNUC_UNUSED void **state)
{
	pthread_key_t key;
	long before;

	set("user", "alice");
	before = heap.live;
	/* The second key is younger than the library's, so its destructor runs later. */
	for (int i = 0; i < 2; i++) {
		assert_int_equal(pthread_key_create(&key, set_while_exiting), 0);
		assert_non_null(run_thread(exit_inside_a_scope, &key));
		assert_int_equal(heap.live, before);
	}
	assert_true(has("user", "alice") && has("phase", NULL));
}

/* Returns NULL unless every failure left the labels as they were. */
static void *count_failures(void *failures)
{
	struct stackpulse_labelset *copy;
	bool right = true;

	for (char key[] = "a"; *key < 'm'; ++*key) {
		struct stackpulse_labels_scope scope;
		int set_error = set(key, "old");
		int enter_error = stackpulse_labels_enter(&scope, key, 1, filler, 100);

		right &= !enter_error || has(key, set_error ? NULL : "old");
		stackpulse_labels_leave(&scope);
		right &= has(key, set_error ? NULL : "old");
		*(int *)failures += (set_error == -ENOMEM) + (enter_error == -ENOMEM);
	}
	copy = stackpulse_labelset_clone();
	*(int *)failures += !copy;
	stackpulse_labelset_free(copy);
	return right ? failures : NULL;
}

static void each_failed_allocation_is_one_error(G_GNUC_UNUSED void **state)
{
	long live = heap.live, tried = 0;
	int failures;

	do {
		failures = 0;
		heap.failing = heap.allocations + ++tried;
		assert_non_null(run_thread(count_failures, &failures));
		assert_int_equal(failures, heap.allocations >= heap.failing);
		assert_int_equal(heap.live, live);
	} while (failures);
	heap.failing = 0;
	assert_in_range(tried, 30, 100);
	assert_int_equal(stackpulse_labels_set("k", 1, filler, SIZE_MAX), -ENOMEM);
	assert_int_equal(stackpulse_labels_set("k", 1, filler, SIZE_MAX / 2), -ENOMEM);
}

static void a_forked_child_keeps_and_changes_its_labels(G_GNUC_UNUSED void **state)
{
	STACKPULSE_LABEL_SCOPE("user", "alice");
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!(has("user", "alice") && !set("user", "bob") && has("user", "bob")));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, use_fresh_set, expect_no_leak)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(bytes_of_any_size_are_copied),
		TEST(running_restores_or_removes),
		TEST(a_clone_is_independent),
		TEST(a_steady_workload_does_not_allocate),
		TEST(a_thread_has_its_own_labels_and_frees_them),
		TEST(each_failed_allocation_is_one_error),
		TEST(a_forked_child_keeps_and_changes_its_labels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
