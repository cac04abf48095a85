// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Random and malformed requests from several threads, while their captures are being closed. */
#include <pthread.h>
#include <stdatomic.h>

#include "support/labels.h"
#include "support/process.h"

#define REQUESTS 100000
#define THREADS 4
#define REQUESTS_PER_CLOSE 500
#define COMMANDS (STACKPULSE_CMD_SWITCH_PROBE + 1)

static unsigned int requests_each;
static int captures[3], files[3];
static pid_t pids[4];
static atomic_uint sent, accepted[COMMANDS], refused[COMMANDS];

static struct nl_msg *random_configure(uint64_t *generator, int capture)
{
	struct settings settings = usual;

	/* Single bits, which one changed byte seldom turns into a valid but crushing setting. */
	settings.period = 1 << 24;
	settings.ring_size = PAGE << random_next(generator) % 4;
	settings.stack_size = random_next(generator) % (2 * PAGE);
	settings.capture_flags = random_next(generator) % 2;
	settings.wait_rate = random_next(generator) % 2 << 10;
	settings.event_flags = random_next(generator) % 3;
	if (random_next(generator) % 2)
		settings.event_config = PERF_COUNT_SW_PAGE_FAULTS + random_next(generator) % 3;
	return configure_request(capture, &settings);
}

static struct nl_msg *random_labels(uint64_t *generator, int capture, pid_t pid)
{
	struct identity identity = { .pid = pid, .cookie = random_next(generator) % 4 };
	struct source sources[STACKPULSE_MAX_LABEL_SOURCES + 2];

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		sources[i].format = 1 + random_next(generator) % 2;
		sources[i].offset = random_next(generator);
		sources[i].offset >>= random_next(generator) % 64;
	}
	return labels_request(capture, identity, sources,
			      random_next(generator) % ARRAY_SIZE(sources));
}

static struct nl_msg *random_recipes(uint64_t *generator, uint8_t command, int capture, pid_t pid)
{
	struct identity identity = { .pid = pid, .cookie = random_next(generator) % 4 };
	const struct stackpulse_recipe recipe = {
		.root = { .access = STACKPULSE_ACCESS_ADDRESS, .offset = (intptr_t)&environ },
		.size = 1 + random_next(generator) % 100,
		.shape = STACKPULSE_SHAPE_STRING,
		.load_count = random_next(generator) % 4,
	};

	return recipes_request(capture, command, identity, &recipe,
			       random_next(generator) % 2 * sizeof(recipe));
}

static struct nl_msg *random_name(uint64_t *generator, int capture)
{
	static const char *const names[] = { "", "/", "a/b", "a.slice", "random_requests" };
	uint32_t kind = STACKPULSE_TARGET_CGROUP + random_next(generator) % 4;

	return name_request(capture, kind, RANDOM_OF(generator, names), RANDOM_OF(generator, files),
			    random_next(generator) % 2);
}

/* The others have random tests of their own, in walk.c and probes.c. */
static bool is_covered(int number)
{
	return number != STACKPULSE_CMD_ADD_RULES && number != STACKPULSE_CMD_SET_MAPPINGS &&
	       number < STACKPULSE_CMD_ADD_PROBE;
}

static uint8_t random_command(uint64_t *generator)
{
	uint8_t number;

	do
		number = 1 + random_next(generator) % (COMMANDS - 1);
	while (!is_covered(number));
	return number;
}

static struct nl_msg *well_formed(uint64_t *generator, uint8_t number)
{
	int capture = RANDOM_OF(generator, captures);
	pid_t pid = RANDOM_OF(generator, pids);
	struct nl_msg *request;

	if (number == STACKPULSE_CMD_CONFIGURE)
		return random_configure(generator, capture);
	if (number == STACKPULSE_CMD_SET_LABELS)
		return random_labels(generator, capture, pid);
	if (number == STACKPULSE_CMD_SET_RECIPES || number == STACKPULSE_CMD_SET_STACK_RECIPES)
		return random_recipes(generator, number, capture, pid);
	if (number == STACKPULSE_CMD_ATTACH_NAME)
		return random_name(generator, capture);
	if (number == STACKPULSE_CMD_LIST_TARGETS)
		return request_without_capture(number, NLM_F_DUMP);
	request = request_for(capture, number);
	if (number == STACKPULSE_CMD_SET_EXECUTABLE_LABELS)
		nla_put_s32(request, STACKPULSE_A_FILE, files[1]);
	if (number <= STACKPULSE_CMD_GET_PROCESS || number == STACKPULSE_CMD_ATTACH_THREAD)
		nla_put_u32(request, STACKPULSE_A_PID, pid);
	if (number == STACKPULSE_CMD_ATTACH || number == STACKPULSE_CMD_ATTACH_THREAD)
		nla_put_u32(request, STACKPULSE_A_ATTACH_FLAGS, random_next(generator) % 4);
	if (number == STACKPULSE_CMD_LIST_PROCESSES)
		nla_put_u32(request, STACKPULSE_A_CURSOR, random_next(generator) % 4);
	if (number == STACKPULSE_CMD_CUT_WAITS)
		nla_put_u64(request, STACKPULSE_A_TIME,
			    random_next(generator) >> random_next(generator) % 64);
	return request;
}

/* Never the message's type, so that it goes to no other family. */
static void damage(uint64_t *generator, struct nl_msg *request)
{
	struct nlmsghdr *header = nlmsg_hdr(request);
	uint8_t *payload = nlmsg_data(header);
	size_t size = nlmsg_datalen(header), place = random_next(generator) % size;
	uint64_t noise[4];

	for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
		noise[i] = random_next(generator);
	switch (random_next(generator) % 8) {
	case 0:
		header->nlmsg_len -= place + 1;
		break;
	case 1:
		nla_put(request, noise[0] % (__STACKPULSE_A_END + 2) | (noise[1] & NLA_F_NESTED),
			noise[2] % sizeof(noise), noise);
		break;
	case 2:
		for (; place < size; place++)
			payload[place] = random_next(generator);
		break;
	case 3:
		payload[0] = noise[0] % (COMMANDS + 1);
		break;
	case 4:
		header->nlmsg_flags |= noise[0] & (NLM_F_DUMP | NLM_F_ECHO | NLM_F_MULTI);
		break;
	case 5:
		payload[place] ^= 1 << noise[0] % 8;
		break;
	default:
		payload[place] = noise[0];
	}
}

static void check_refusal(int error, bool damaged)
{
	const uintmax_t documented[] = { EINVAL, ERANGE, EOPNOTSUPP, EBADF,  EBADFD,  EBUSY, ESRCH,
					 ESTALE, E2BIG,	 ENOSPC,     EAGAIN, ENOTDIR, ENOENT };

	if (!damaged)
		assert_true(error != EINVAL && error != ERANGE && error != EOPNOTSUPP);
	assert_in_set(error, documented, ARRAY_SIZE(documented));
	/* Netlink itself turns away a short header or an unknown command, without a word. */
	if (error != EINVAL && error != EOPNOTSUPP)
		assert_string_not_equal(reply.message, "");
}

static void replace_capture(int capture)
{
	int fresh = open_capture();

	assert_int_equal(dup2(fresh, capture), capture);
	close(fresh);
}

static void *send_requests(void *generator)
{
	for (unsigned int i = 1; i <= requests_each; i++) {
		uint8_t number = random_command(generator);
		struct nl_msg *request = well_formed(generator, number);
		bool damaged = random_next(generator) % 4;
		int error;

		if (damaged)
			damage(generator, request);
		error = submit(request);
		sent++;
		if (error)
			check_refusal(error, damaged);
		if (error || !damaged)
			(error ? refused : accepted)[number]++;
		if (i % REQUESTS_PER_CLOSE == 0) {
			replace_capture(RANDOM_OF(generator, captures));
			alarm(HANG_SECONDS);
		}
	}
	disconnect();
	return NULL;
}

static void send_from_threads(void *seed)
{
	uint64_t generators[THREADS];
	pthread_t threads[THREADS];

	alarm(HANG_SECONDS);
	/* The sender is a target too, so that samples race with the commands. */
	pids[0] = getpid();
	pids[1] = getppid();
	pids[2] = spawn(doze, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(captures); i++)
		captures[i] = open_capture();
	files[0] = open("/sys/fs/cgroup", O_RDONLY);
	files[1] = open("/proc/self/exe", O_RDONLY);
	files[2] = captures[0];
	for (int i = 0; i < THREADS; i++) {
		generators[i] = random_next(seed);
		assert_int_equal(pthread_create(&threads[i], NULL, send_requests, &generators[i]),
				 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	end_all_children();

	assert_int_equal(sent, requests_each * THREADS);
	for (int number = STACKPULSE_CMD_CONFIGURE; number < COMMANDS; number++) {
		assert_true(accepted[number] || !is_covered(number));
		assert_true(refused[number] || !is_covered(number));
	}
}

TEST(every_request_is_answered_and_the_module_still_works)
{
	uint64_t seed = random_seed();

	requests_each = scaled_count(REQUESTS) / THREADS;
	/* The child keeps an alarm of its own, and renews it while it makes progress. */
	alarm(0);
	run_in_child(send_from_threads, &seed);
	alarm(HANG_SECONDS);
	assert_int_equal(count_captures(), 0);
	label_put(&set_v0, "still", "working");
	expect_labels(running_capture(&usual), STACKPULSE_LABELS_READ, set_v0.slots, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(every_request_is_answered_and_the_module_still_works),
	};

	return cmocka_run_group_tests_name("random_requests", tests, NULL, NULL);
}
