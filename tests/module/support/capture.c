// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "capture.h"

#include "labels.h"

const struct settings usual = {
	.event_type = PERF_TYPE_SOFTWARE,
	.event_config = PERF_COUNT_SW_CPU_CLOCK,
	.period = 3100000,
	.ring_size = 512 * KIB,
	.watermark = 1,
	.stack_size = STACKPULSE_DEFAULT_STACK_SIZE,
	.max_processes = 256,
};

static struct {
	void *address;
	size_t size;
} regions[256];
static size_t region_count;

struct nl_msg *configure_request(int capture, const struct settings *settings)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_CONFIGURE);
	struct nlattr *event = begin_nest(request, STACKPULSE_A_EVENT);

	nla_put_u32(request, STACKPULSE_EVENT_A_TYPE, settings->event_type);
	nla_put_u64(request, STACKPULSE_EVENT_A_CONFIG, settings->event_config);
	nla_put_u64(request, STACKPULSE_EVENT_A_PERIOD, settings->period);
	nla_put_u32(request, STACKPULSE_EVENT_A_FLAGS, settings->event_flags);
	if (settings->other_type_count)
		nla_put(request, STACKPULSE_EVENT_A_OTHER_TYPES,
			settings->other_type_count * sizeof(uint32_t), settings->other_types);
	nla_nest_end(request, event);
	nla_put_u32(request, STACKPULSE_A_CAPTURE_FLAGS, settings->capture_flags);
	nla_put_u32(request, STACKPULSE_A_RING_SIZE, settings->ring_size);
	nla_put_u32(request, STACKPULSE_A_WATERMARK, settings->watermark);
	nla_put_u32(request, STACKPULSE_A_STACK_SIZE, settings->stack_size);
	nla_put_u32(request, STACKPULSE_A_MAX_PROCESSES, settings->max_processes);
	nla_put_u32(request, STACKPULSE_A_WAIT_RATE, settings->wait_rate);
	return request;
}

static struct nl_msg *request_about(int capture, uint8_t number, struct identity identity)
{
	struct nl_msg *request = request_for(capture, number);
	struct nlattr *nest = begin_nest(request, STACKPULSE_A_PROCESS);

	nla_put_u32(request, STACKPULSE_PROCESS_A_PID, identity.pid);
	nla_put_u64(request, STACKPULSE_PROCESS_A_COOKIE, identity.cookie);
	nla_put_u32(request, STACKPULSE_PROCESS_A_GENERATION, identity.generation);
	nla_nest_end(request, nest);
	return request;
}

struct nl_msg *recipes_request(int capture, uint8_t command, struct identity identity,
			       const void *recipes, size_t size)
{
	struct nl_msg *request = request_about(capture, command, identity);

	assert_int_equal(nla_put(request, STACKPULSE_A_RECIPES, (int)size, recipes), 0);
	return request;
}

struct nl_msg *labels_request(int capture, struct identity identity, const struct source *sources,
			      size_t count)
{
	struct nl_msg *request = request_about(capture, STACKPULSE_CMD_SET_LABELS, identity);
	struct nlattr *nest;

	if (!count)
		return request;

	nest = begin_nest(request, STACKPULSE_A_LABEL_SOURCES);
	for (size_t i = 0; i < count; i++) {
		struct nlattr *source = begin_nest(request, 1);

		nla_put_u32(request, STACKPULSE_SOURCE_A_FORMAT, sources[i].format);
		nla_put_u32(request, STACKPULSE_SOURCE_A_ACCESS, STACKPULSE_ACCESS_STATIC_TLS);
		nla_put_s64(request, STACKPULSE_SOURCE_A_OFFSET, sources[i].offset);
		nla_nest_end(request, source);
	}
	nla_nest_end(request, nest);
	return request;
}

struct nl_msg *name_request(int capture, uint32_t kind, const char *name, int folder,
			    uint32_t flags)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_ATTACH_NAME);

	nla_put_u32(request, STACKPULSE_A_TARGET_KIND, kind);
	nla_put_u32(request, STACKPULSE_A_ATTACH_FLAGS, flags);
	if (name)
		nla_put_string(request, STACKPULSE_A_NAME, name);
	if (folder >= 0)
		nla_put_s32(request, STACKPULSE_A_FILE, folder);
	return request;
}

int command(int capture, uint8_t number)
{
	return submit(request_for(capture, number));
}

int command_on(int capture, uint8_t number, pid_t pid)
{
	struct nl_msg *request = request_for(capture, number);

	nla_put_u32(request, STACKPULSE_A_PID, pid);
	return submit(request);
}

int configure(int capture, const struct settings *settings)
{
	return submit(configure_request(capture, settings));
}

int attach(int capture, pid_t pid, uint32_t flags)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_ATTACH);

	nla_put_u32(request, STACKPULSE_A_PID, pid);
	nla_put_u32(request, STACKPULSE_A_ATTACH_FLAGS, flags);
	return submit(request);
}

int dump_captures(void)
{
	return submit(request_without_capture(STACKPULSE_CMD_GET_CAPTURE, NLM_F_DUMP));
}

int open_capture(void)
{
	int capture = open(STACKPULSE_DEVICE, O_RDWR | O_CLOEXEC);

	assert_return_code(capture, errno);
	return capture;
}

int configured_capture(const struct settings *settings)
{
	int capture = open_capture();

	assert_int_equal(configure(capture, settings), 0);
	return capture;
}

int running_capture(const struct settings *settings)
{
	int capture = configured_capture(settings);

	start(capture);
	return capture;
}

int capture_of(pid_t target, const struct settings *settings)
{
	int capture = configured_capture(settings);

	assert_int_equal(attach(capture, target, 0), 0);
	register_labels(capture, target);
	start(capture);
	return capture;
}

void start(int capture)
{
	assert_int_equal(command(capture, STACKPULSE_CMD_START), 0);
}

void stop(int capture)
{
	assert_int_equal(command(capture, STACKPULSE_CMD_STOP), 0);
}

/* A handler that is under way may stamp its sample late, and STOP waits for it. */
uint64_t settle(int capture)
{
	uint64_t time;

	stop(capture);
	time = now_ns();
	start(capture);
	return time;
}

struct identity identify(int capture, pid_t pid)
{
	assert_int_equal(command_on(capture, STACKPULSE_CMD_GET_PROCESS, pid), 0);
	assert_int_equal(reply.process_count, 1);
	assert_int_equal(reply.processes[0].pid, pid);
	assert_int_not_equal(reply.processes[0].cookie, 0);
	return reply.processes[0];
}

struct description describe(int capture)
{
	assert_int_equal(command(capture, STACKPULSE_CMD_GET_CAPTURE), 0);
	assert_int_equal(reply.capture_count, 1);
	return reply.captures[0];
}

size_t count_captures(void)
{
	assert_int_equal(dump_captures(), 0);
	return reply.capture_count;
}

void *map_region(int capture, uint64_t offset, size_t size, int protection, int flags)
{
	void *address = mmap(NULL, size, protection, flags, capture, offset);

	if (address != MAP_FAILED) {
		assert_true(region_count < ARRAY_SIZE(regions));
		regions[region_count].address = address;
		regions[region_count++].size = size;
	}
	return address;
}

static void *map_whole(int capture, unsigned int cpu, int region, size_t size, int protection)
{
	void *address = map_region(capture, STACKPULSE_MMAP_OFFSET(cpu, region), size, protection,
				   MAP_SHARED);

	assert_ptr_not_equal(address, MAP_FAILED);
	return address;
}

struct ring map_ring(int capture, unsigned int cpu)
{
	struct ring ring;

	ring.status = map_whole(capture, cpu, STACKPULSE_REGION_STATUS, PAGE, PROT_READ);
	ring.reader =
		map_whole(capture, cpu, STACKPULSE_REGION_READER, PAGE, PROT_READ | PROT_WRITE);
	ring.data = map_whole(capture, cpu, STACKPULSE_REGION_DATA, 2 * ring.status->data_size,
			      PROT_READ);
	return ring;
}

void unmap_regions(void)
{
	for (; region_count; region_count--)
		munmap(regions[region_count - 1].address, regions[region_count - 1].size);
}
