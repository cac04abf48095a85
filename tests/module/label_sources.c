// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ways to a label variable, sound and hostile, and OpenTelemetry's records. */
#include "support/label_sources.h"
#include "support/machine.h"
#include "support/process.h"

#define MODULE 3
#define GENERATION 7
#define OTEL_HEADER 28
#define OTEL_VALID 24
#define OTEL_SIZE 26

#ifdef __x86_64__
#define GLIBC_DTV 1
#define MUSL_DTV 1
#else
#define GLIBC_DTV 0
#define MUSL_DTV (-1)
#endif

static uint64_t vector[16];
static struct label_set block[2];

/* Nothing that needs the true DTV runs after this. */
static void spin_with_dtv(void *dtv)
{
	void **thread = __builtin_thread_pointer();

	thread[GLIBC_DTV] = dtv;
	thread[MUSL_DTV] = dtv;
	spin(NULL);
}

static void expect_through_dtv(int capture, enum stackpulse_label_access access, const void *dtv,
			       enum stackpulse_label_state state)
{
	const struct source_attributes source = {
		WITH(FORMAT) = STACKPULSE_FORMAT_CUSTOM_LABELS_V0,
		WITH(ACCESS) = access,
		WITH(OFFSET) = sizeof(*block),
		WITH(MODULE) = MODULE,
		WITH(GENERATION) = GENERATION,
	};

	block[1] = (struct label_set){ 0 };
	labels_reset();
	label_put(&block[1], "key", "value");
	assert_labels(sample_through(capture, &source, spin_with_dtv, (void *)dtv), state,
		      state == STACKPULSE_LABELS_READ);
}

TEST(a_glibc_dtv_is_checked_before_it_is_used)
{
	const struct {
		uint64_t length, generation, entry;
		enum stackpulse_label_state state;
	} cases[] = {
		{ MODULE, GENERATION, (uintptr_t)block, STACKPULSE_LABELS_READ },
		{ UINT64_MAX, UINT64_MAX, (uintptr_t)block, STACKPULSE_LABELS_READ },
		{ MODULE - 1, GENERATION, (uintptr_t)block, STACKPULSE_LABELS_NONE },
		{ MODULE, GENERATION - 1, (uintptr_t)block, STACKPULSE_LABELS_NONE },
		{ MODULE, GENERATION, 0, STACKPULSE_LABELS_NONE },
		{ MODULE, GENERATION, UINT64_MAX, STACKPULSE_LABELS_NONE },
		{ MODULE, GENERATION, kernel_address(), STACKPULSE_LABELS_UNREADABLE },
	};
	int capture = running_capture(&usual);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		vector[0] = cases[i].length;
		vector[2] = cases[i].generation;
		vector[2 + 2 * MODULE] = cases[i].entry;
		expect_through_dtv(capture, STACKPULSE_ACCESS_GLIBC_DTV, vector + 2,
				   cases[i].state);
	}
}

TEST(a_musl_dtv_is_checked_before_it_is_used)
{
	int capture = running_capture(&usual);

	vector[0] = MODULE;
	vector[MODULE] = (uintptr_t)block;
	expect_through_dtv(capture, STACKPULSE_ACCESS_MUSL_DTV, vector, STACKPULSE_LABELS_READ);
	vector[0] = MODULE - 1;
	expect_through_dtv(capture, STACKPULSE_ACCESS_MUSL_DTV, vector, STACKPULSE_LABELS_NONE);
}

TEST(a_wild_dtv_is_unreadable)
{
	const uint64_t addresses[] = { 0, kernel_address(), 0x00dead0000000000 };
	int capture = running_capture(&usual);

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		expect_through_dtv(capture, STACKPULSE_ACCESS_GLIBC_DTV, (void *)addresses[i],
				   STACKPULSE_LABELS_UNREADABLE);
		expect_through_dtv(capture, STACKPULSE_ACCESS_MUSL_DTV, (void *)addresses[i],
				   STACKPULSE_LABELS_UNREADABLE);
	}
}

TEST(a_source_is_read_only_while_its_guard_holds)
{
	struct source_attributes source =
		source_through_pointer(STACKPULSE_FORMAT_CUSTOM_LABELS_V1);
	int capture = running_capture(&usual);

	label_put(&set_v0, "key", "value");
	pointer_v1 = &set_v0;
	source.value[STACKPULSE_SOURCE_A_GUARD_ADDRESS] = (uintptr_t)vector;
	source.value[STACKPULSE_SOURCE_A_GUARD_VALUE] = vector[0] = 42;
	assert_labels(sample_through(capture, &source, spin, NULL), STACKPULSE_LABELS_READ, 1);
	vector[0]++;
	assert_labels(sample_through(capture, &source, spin, NULL), STACKPULSE_LABELS_UNREADABLE,
		      0);
	source.value[STACKPULSE_SOURCE_A_GUARD_ADDRESS] = kernel_address();
	assert_labels(sample_through(capture, &source, spin, NULL), STACKPULSE_LABELS_UNREADABLE,
		      0);
}

TEST(a_tagged_pointer_is_followed_on_arm64)
{
#ifdef __aarch64__
	int capture = running_capture(&usual);
	struct source_attributes source =
		source_through_pointer(STACKPULSE_FORMAT_CUSTOM_LABELS_V1);

	label_put(&set_v0, "key", "value")->value.address |= 0x5aULL << 56;
	pointer_v1 = (void *)((uintptr_t)&set_v0 | 0xa5ULL << 56);
	assert_label(sample_through(capture, &source, spin, NULL)->labels, "key", "value");
#else
	skip_because("only arm64 ignores a pointer's top byte");
#endif
}

static const struct sample *sample_record(int capture, uint8_t *record, uint8_t valid,
					  uint16_t size)
{
	const struct source_attributes source = source_through_pointer(STACKPULSE_FORMAT_OTEL_V1);

	record[OTEL_VALID] = valid;
	memcpy(record + OTEL_SIZE, &size, sizeof(size));
	pointer_v1 = (void *)record;
	return sample_through(capture, &source, spin, NULL);
}

static void assert_record(const struct sample *sample, enum stackpulse_label_state state,
			  const uint8_t *record, size_t size)
{
	assert_labels(sample, state, 0);
	assert_int_equal(sample->otel_size, size);
	if (size)
		assert_memory_equal(sample->otel_context, record, size);
}

TEST(an_opentelemetry_record_is_copied_if_it_is_valid_and_whole)
{
	const size_t limit = STACKPULSE_MAX_LABEL_BYTES, size = 4 * PAGE;
	uint8_t *pages =
		mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint8_t *record = pages + 2, *last = pages + size - OTEL_HEADER - 2;
	int capture = running_capture(&usual);

	for (size_t i = 0; i < size; i++)
		pages[i] = i % 251;
	assert_record(sample_record(capture, record, 1, 5), STACKPULSE_LABELS_READ, record,
		      OTEL_HEADER + 5);
	assert_record(sample_record(capture, record, 1, limit), STACKPULSE_LABELS_READ, record,
		      OTEL_HEADER + limit);
	assert_record(sample_record(capture, record, 1, limit + 1), STACKPULSE_LABELS_CUT, record,
		      OTEL_HEADER);
	assert_record(sample_record(capture, record, 2, 5), STACKPULSE_LABELS_NONE, NULL, 0);
	assert_record(sample_record(capture, last, 1, 3), STACKPULSE_LABELS_UNREADABLE, NULL, 0);
	munmap(pages, size + PAGE);
}

static int set_executable(int capture, int fd, uint64_t tag)
{
	const struct source_attributes source = source_through_pointer(STACKPULSE_FORMAT_OTEL_V1);
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_SET_EXECUTABLE_LABELS);

	nla_put_s32(request, STACKPULSE_A_FILE, fd);
	return submit_with_source(request, &source, tag);
}

static void exec_shell(void *unused UNUSED)
{
	await_go();
	execl("/bin/sh", "sh", "-c", "while :; do :; done", NULL);
}

static uint64_t tag_after_exec(int capture)
{
	pid_t target = spawn_ready(exec_shell, NULL);
	const struct stackpulse_sample_record *record;

	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_ON_EXEC), 0);
	board->go = true;
	do
		record = next_sample(capture)->record;
	while (record->pid != (uint32_t)target || record->user_state != STACKPULSE_USER_TAKEN);
	end_child(target);
	assert_int_equal(record->source_count, record->label_tag != 0);
	return record->label_tag;
}

static void set_other_executables(int capture, int count)
{
	int files[STACKPULSE_MAX_EXECUTABLES];

	for (int i = 0; i < count; i++) {
		files[i] = memfd_create("other", 0);
		assert_int_equal(set_executable(capture, files[i], 99), 0);
	}
	while (count--)
		close(files[count]);
}

TEST(exec_takes_the_files_sources_until_they_are_the_oldest_of_too_many)
{
	int capture = running_capture(&usual), shell = open("/bin/sh", O_RDONLY);

	assert_int_equal(set_executable(capture, shell, 1), 0);
	set_other_executables(capture, 1);
	assert_int_equal(tag_after_exec(capture), 1);
	assert_int_equal(set_executable(capture, shell, 2), 0);
	set_other_executables(capture, STACKPULSE_MAX_EXECUTABLES - 1);
	assert_int_equal(tag_after_exec(capture), 2);
	set_other_executables(capture, 1);
	assert_int_equal(tag_after_exec(capture), 0);
	close(shell);
}

TEST(incomplete_sources_and_wrong_files_are_refused)
{
	const uint64_t v0 = STACKPULSE_FORMAT_CUSTOM_LABELS_V0, tls = STACKPULSE_ACCESS_STATIC_TLS;
	const uint64_t v1 = STACKPULSE_FORMAT_CUSTOM_LABELS_V1, reg = STACKPULSE_ACCESS_REGISTER;
	const struct {
		struct source_attributes source;
		int error;
		const char *words;
	} cases[] = {
		{ { WITH(FORMAT) = v1, WITH(ACCESS) = STACKPULSE_ACCESS_MUSL_DTV },
		  EINVAL,
		  "module" },
		{ { WITH(FORMAT) = v1, WITH(ACCESS) = reg, WITH(OFFSET) = 33 },
		  ERANGE,
		  "register" },
		{ { WITH(FORMAT) = v1, WITH(ACCESS) = reg, WITH(OFFSET) = -1 },
		  ERANGE,
		  "register" },
		{ { WITH(FORMAT) = v0, WITH(ACCESS) = reg }, EINVAL, "v0" },
		{ { WITH(FORMAT) = v0, WITH(ACCESS) = tls, WITH(GUARD_VALUE) = 1 },
		  EINVAL,
		  "guard" },
		{ { WITH(FORMAT) = STACKPULSE_FORMAT_GO_MAP, WITH(ACCESS) = tls },
		  EINVAL,
		  "offsets" },
	};
	int capture = configured_capture(&usual);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(submit_with_source(
				       request_for(capture, STACKPULSE_CMD_SET_EXECUTABLE_LABELS),
				       &cases[i].source, 0),
			       cases[i].error, cases[i].words);
	assert_refused(set_executable(capture, -1, 0), EBADF, "descriptor");
	assert_refused(set_executable(capture, capture, 0), EINVAL, "regular file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_glibc_dtv_is_checked_before_it_is_used),
		LISTED(a_musl_dtv_is_checked_before_it_is_used),
		LISTED(a_wild_dtv_is_unreadable),
		LISTED(a_source_is_read_only_while_its_guard_holds),
		LISTED(a_tagged_pointer_is_followed_on_arm64),
		LISTED(an_opentelemetry_record_is_copied_if_it_is_valid_and_whole),
		LISTED(exec_takes_the_files_sources_until_they_are_the_oldest_of_too_many),
		LISTED(incomplete_sources_and_wrong_files_are_refused),
	};

	return cmocka_run_group_tests_name("label_sources", tests, NULL, NULL);
}
