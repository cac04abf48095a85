// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A child makes random calls while this process single-steps it. After every instruction, each key
 * that a profiler would find has the value from before the call or the one from after it.
 */
#include <signal.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"

#define KEYS 10
#define CALLS 180
#define DEPTH_MAX 6
#define SIZE_LIMIT 200

enum action {
	SET,
	DELETE,
	ENTER,
	LEAVE,
	SWAP,
	RENEW_TASK,
	SET_IN_TASK,
	ACTIONS,
	EXIT_THREAD
};

struct call {
	enum action action;
	int key;
	int value;
};

/* The value of each key, by number; 0 for none. */
struct values {
	int of[KEYS];
};

struct model {
	struct values sets[2]; /* the thread's own, and a task's */
	int current;
	int depth;
	struct {
		int set, key, previous;
	} scopes[DEPTH_MAX];
};

static const char *const keys[KEYS] = {
	"",
	"a",
	"b",
	"user",
	"username",
	"usernamf",
	"vsername",
	"trace.parent.id",
	"a key that is so very long that it cannot take the quick path, ever",
	"plan"
};
static struct call calls[CALLS];
static struct values expected[CALLS + 1]; /* before each call */
static char texts[CALLS + 1][SIZE_LIMIT];
static volatile int call_in_hand;

static size_t size_of(int value)
{
	static const size_t sizes[] = { 0, 1, 3, 5, 8, 16, 17, 32, 33, 63, 64, SIZE_LIMIT };

	return sizes[value % G_N_ELEMENTS(sizes)];
}

static bool task_has_scopes(const struct model *model)
{
	for (int i = 0; i < model->depth; i++)
		if (model->scopes[i].set)
			return true;
	return false;
}

/* Returns false for a call that is not allowed now. */
static bool predict(struct model *model, struct call call)
{
	int *value = &model->sets[model->current].of[call.key];
	typeof(*model->scopes) *scope = model->scopes + model->depth;

	switch (call.action) {
	case ENTER:
		if (model->depth == DEPTH_MAX)
			return false;
		*scope = (typeof(*scope)){ model->current, call.key, *value };
		model->depth++;
		*value = call.value;
		break;
	case LEAVE:
		if (!model->depth)
			return false;
		model->depth--;
		model->sets[scope[-1].set].of[scope[-1].key] = scope[-1].previous;
		break;
	case SWAP:
		model->current = !model->current;
		break;
	case RENEW_TASK:
		if (task_has_scopes(model))
			return false;
		model->sets[1] = model->sets[model->current];
		model->current = 0;
		break;
	case SET_IN_TASK:
		model->sets[1].of[call.key] = call.value;
		break;
	default:
		*value = call.action == SET ? call.value : 0;
	}
	return true;
}

static void invent_calls(void)
{
	static const enum action mix[] = { SET,	  SET,	 SET,	SET,	     DELETE,	DELETE,
					   ENTER, ENTER, ENTER, ENTER,	     LEAVE,	LEAVE,
					   LEAVE, LEAVE, SWAP,	SET_IN_TASK, RENEW_TASK };
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	struct model model = { 0 };
	int uses[ACTIONS] = { 0 };

	for (int i = 0; i < CALLS - 1; i++) {
		for (size_t j = 0; j < SIZE_LIMIT; j++)
			texts[i + 1][j] = g_rand_int(random);
		do {
			bool same_key = i && g_rand_int_range(random, 0, 3) == 0;

			calls[i].action = mix[g_rand_int_range(random, 0, G_N_ELEMENTS(mix))];
			calls[i].key =
				same_key ? calls[i - 1].key : g_rand_int_range(random, 0, KEYS);
			calls[i].value = i + 1;
		} while (!predict(&model, calls[i]));
		expected[i + 1] = model.sets[model.current];
		uses[calls[i].action]++;
	}
	calls[CALLS - 1].action = EXIT_THREAD;
	expected[CALLS] = model.current ? model.sets[1] : (struct values){ 0 };
	for (int action = 0; action < ACTIONS; action++)
		assert_in_range(uses[action], 2, CALLS);
}

static void make_call(struct call call)
{
	static struct stackpulse_labels_scope scopes[DEPTH_MAX], *scope = scopes;
	static struct stackpulse_labelset *task;
	static const void *own;
	struct stackpulse_labelset *copy;
	const char *key = keys[call.key], *value = texts[call.value];
	size_t key_size = strlen(key), value_size = size_of(call.value);
	bool in_task;

	task = task ? task : stackpulse_labelset_new();
	in_task = (const void *)custom_labels_current_set == task;
	own = in_task ? own : custom_labels_current_set;
	switch (call.action) {
	case SET:
		stackpulse_labels_set(key, key_size, value, value_size);
		break;
	case DELETE:
		stackpulse_labels_delete(key, key_size);
		break;
	case ENTER:
		stackpulse_labels_enter(scope++, key, key_size, value, value_size);
		break;
	case LEAVE:
		stackpulse_labels_leave(--scope);
		break;
	case SWAP:
		stackpulse_labelset_swap(in_task ? NULL : task);
		break;
	case RENEW_TASK:
		copy = stackpulse_labelset_clone();
		stackpulse_labelset_free(task);
		task = copy;
		break;
	case SET_IN_TASK:
		stackpulse_labelset_set(task, key, key_size, value, value_size);
		break;
	default:
		heap.at_thread_exit((void *)own);
	}
}

static void run_child(void)
{
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		_exit(1);
	raise(SIGSTOP);
	for (; call_in_hand < CALLS; call_in_hand++)
		make_call(calls[call_in_hand]);
	_exit(0);
}

static void peek(pid_t child, void *to, const volatile void *from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	assert_int_equal(process_vm_readv(child, &local, 1, &remote, 1, 0), size);
}

static bool is_value(int value, const char *bytes, size_t size)
{
	return value && size == size_of(value) && !memcmp(bytes, texts[value], size);
}

static void read_label(pid_t child, const struct abi_label *label, int call, struct values *found)
{
	int key = 0, before, after;
	char bytes[2 * SIZE_LIMIT];
	const char *value = bytes + label->key_size;

	assert_in_range(label->key_size, 0, SIZE_LIMIT);
	assert_in_range(label->value_size, 0, SIZE_LIMIT);
	assert_ptr_equal(label->value, label->key + label->key_size);
	peek(child, bytes, label->key, label->key_size + label->value_size);
	while (strlen(keys[key]) != label->key_size ||
	       memcmp(keys[key], bytes, label->key_size) != 0)
		assert_in_range(++key, 0, KEYS - 1);
	before = expected[call].of[key];
	after = expected[call + 1].of[key];
	if (!is_value(before, value, label->value_size) &&
	    !is_value(after, value, label->value_size))
		fail_msg("call %d: '%s' has neither its old value nor its new one", call,
			 keys[key]);
	found->of[key] = 1;
}

static void check_labels(pid_t child, int call)
{
	struct abi_label labels[KEYS + 1];
	struct values found = { 0 };
	struct abi_set set = { 0 };
	void *address;

	peek(child, &address, &custom_labels_current_set, sizeof(address));
	if (address)
		peek(child, &set, address, sizeof(set));
	assert_in_range(set.count, 0, KEYS + 1);
	peek(child, labels, set.labels, set.count * sizeof(*labels));
	for (size_t i = 0; i < set.count; i++)
		if (labels[i].key)
			read_label(child, &labels[i], call, &found);
	for (int key = 0; key < KEYS; key++)
		if (!found.of[key] && expected[call].of[key] && expected[call + 1].of[key])
			fail_msg("call %d: '%s' is missing", call, keys[key]);
}

static void the_set_is_valid_after_every_instruction(G_GNUC_UNUSED void **state)
{
	int status, call = 0;
	long steps = 0;
	pid_t child;

	invent_calls();
	child = fork();
	if (!child)
		run_child();
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL), 0);
	for (; call < CALLS; steps++) {
		check_labels(child, call);
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
		peek(child, &call, &call_in_hand, sizeof(call));
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	print_message("# %ld instructions in %d calls\n", steps, CALLS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_set_is_valid_after_every_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
