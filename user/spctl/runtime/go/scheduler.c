// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the scheduler's functions and reasons in a Go program. It needs no symbols. */
#include "scheduler.h"

#include "common/host/go_version.h"
#include "table.h"
#include "unwind/state.h"

/* The runtime is linked first, and has about 2,000. */
#define FUNCTIONS_SEARCHED 10000
#define DATA_SEARCHED (8u << 20)
#define STRING_SIZE 16
#define G_M 48
#define PUSH_RBP 0x55

/* In DWARF's numbering. */
#ifdef __x86_64__
#define MACHINE EM_X86_64
#define REGISTER_G 14
static const uint8_t argument[] = { 0, 3, 2 };
#else
#define MACHINE EM_AARCH64
#define REGISTER_G 28
static const uint8_t argument[] = { 0, 1, 2 };
#endif

#define SEMACQUIRE_MUTEX GO_PROBE_COUNT

static const char *const function_names[] = {
	[GO_RUN] = "runtime.execute",
	[GO_READY] = "runtime.ready",
	[GO_POLLED] = "runtime.netpollready",
	[GO_PREEMPT] = "runtime.goschedImpl",
	[GO_PARK] = "runtime.gopark",
	[GO_RELABEL] = "runtime/pprof.runtime_setProfLabel",
	[SEMACQUIRE_MUTEX] = "sync.runtime_SemacquireMutex",
};

/* The first that begins the runtime's own words counts. */
static const struct {
	const char *start;
	enum spool_wait_reason reason;
} reasons[] = {
	{ "sync.Mutex", SPOOL_REASON_MUTEX },	   { "sync.RWMutex", SPOOL_REASON_MUTEX },
	{ "sync.Cond", SPOOL_REASON_CONDITION },   { "sync.WaitGroup", SPOOL_REASON_SEMAPHORE },
	{ "semacquire", SPOOL_REASON_SEMAPHORE },  { "chan ", SPOOL_REASON_CHANNEL },
	{ "select", SPOOL_REASON_SELECT },	   { "IO wait", SPOOL_REASON_NETWORK },
	{ "sleep", SPOOL_REASON_SLEEP },	   { "GC ", SPOOL_REASON_COLLECTOR },
	{ "garbage", SPOOL_REASON_COLLECTOR },	   { "force gc", SPOOL_REASON_COLLECTOR },
	{ "wait for GC", SPOOL_REASON_COLLECTOR },
};

struct function {
	uint64_t entry, body, end;
};

/* A later one of the same name is a wrapper for assembly. */
static void note_function(void *data, const struct go_frame *start, uint64_t end)
{
	struct function *functions = data;

	for (size_t i = 0; i < G_N_ELEMENTS(function_names); i++)
		if (!functions[i].entry && !strcmp(start->name, function_names[i]))
			functions[i] = (struct function){ start->entry, start->end, end };
}

/*
 * The kernel emulates a push or a jump, which saves a slow second trap. Since Go 1.21, a push
 * follows the check of the stack's size. The check's own jump runs again if the stack has to grow,
 * but a hit that is repeated does no harm.
 */
static uint64_t place_in(struct sp_elf *elf, const struct go_table *table,
			 const struct function *function)
{
	static const uint8_t check[] = { 0x49, 0x3b, 0x66, 0x10 }; /* cmp 16(%r14),%rsp */
	uint8_t code[sizeof(check)];
	struct go_frame body;

	if (!go_table_frame(table, function->body, &body) || body.entry != function->entry)
		return function->entry;
	if (MACHINE != EM_X86_64)
		return function->body;
	if (sp_elf_read(elf, function->body - 1, code, 1) && *code == PUSH_RBP)
		return function->body - 1;
	if (sp_elf_read(elf, function->entry, code, sizeof(code)) &&
	    !memcmp(code, check, sizeof(check)))
		return function->entry + sizeof(check);
	return function->body;
}

/* The address of the array of their words, whose start all versions share; or 0. */
static uint64_t find_reasons(struct sp_elf *elf, const struct go_table *table)
{
	Elf64_Shdr data;

	if (!sp_elf_find_section(elf, ".data", &data))
		return 0;
	for (uint64_t at = 0; at < MIN(data.sh_size, DATA_SEARCHED); at += sizeof(uint64_t)) {
		uint64_t words[6];
		char text[sizeof("IO wait")];

		if (!sp_elf_copy(elf, data.sh_offset + at, words, sizeof(words)))
			break;
		if (!words[1] && words[3] == strlen("GC assist marking") &&
		    go_table_string(table, data.sh_addr + at + 2ull * STRING_SIZE, text,
				    sizeof(text)) &&
		    !strcmp(text, "IO wait"))
			return data.sh_addr + at;
	}
	return 0;
}

static void read_reasons(struct go_scheduler *scheduler, struct sp_elf *elf,
			 const struct go_table *table)
{
	uint64_t array = find_reasons(elf, table);

	memset(scheduler->reasons, SPOOL_REASON_OTHER, sizeof(scheduler->reasons));
	for (size_t i = 0; array && i < sizeof(scheduler->reasons); i++) {
		char text[64];

		if (!go_table_string(table, array + i * STRING_SIZE, text, sizeof(text)))
			continue;
		for (size_t j = G_N_ELEMENTS(reasons); j--;)
			if (g_str_has_prefix(text, reasons[j].start))
				scheduler->reasons[i] = reasons[j].reason;
	}
}

static void add_goroutine(struct stackpulse_probe *probe, const struct sp_go_layout *layout,
			  uint8_t g)
{
	task_probe_register(probe, g);
	if (probe->id == GO_RELABEL)
		task_probe_memory(probe, g, layout->labels, sizeof(uint64_t));
	else
		task_probe_memory(probe, g, layout->turn, 1);
	task_probe_memory(probe, g, layout->status + GO_ID_AFTER_STATUS, sizeof(uint64_t));
}

static void add_arguments(struct stackpulse_probe *probe, const struct sp_go_layout *layout)
{
	switch (probe->id) {
	case GO_RUN:
		add_goroutine(probe, layout, argument[0]);
		break;
	case GO_READY:
		probe->flags = STACKPULSE_PROBE_STACK;
		task_probe_register(probe, argument[0]);
		task_probe_field(probe, REGISTER_G, G_M, layout->curg);
		break;
	case GO_POLLED:
		task_probe_register(probe, argument[2]);
		task_probe_memory(probe, argument[1], layout->poll_reader, sizeof(uint64_t));
		task_probe_memory(probe, argument[1], layout->poll_reader + 8, sizeof(uint64_t));
		break;
	case GO_PREEMPT:
		probe->flags = STACKPULSE_PROBE_STACK;
		add_goroutine(probe, layout, argument[0]);
		break;
	case GO_PARK:
		probe->flags = STACKPULSE_PROBE_STACK;
		add_goroutine(probe, layout, REGISTER_G);
		task_probe_register(probe, argument[2]);
		/* The frame pointer is still the caller's. */
		task_probe_memory(probe, REGISTER_FP, sizeof(uint64_t), sizeof(uint64_t));
		task_probe_register(probe, REGISTER_PC);
		break;
	default:
		probe->flags = STACKPULSE_PROBE_LABELS;
		add_goroutine(probe, layout, REGISTER_G);
		task_probe_register(probe, argument[0]);
	}
}

/* A program that sets no labels lacks GO_RELABEL. */
static struct go_scheduler *describe(struct sp_elf *elf, const struct elf_image *image,
				     const struct go_table *table,
				     const struct sp_go_layout *layout,
				     struct sp_gated_probes *found)
{
	struct function functions[G_N_ELEMENTS(function_names)] = { 0 };
	const struct function *mutex = &functions[SEMACQUIRE_MUTEX];
	struct go_scheduler scheduler = { .status = layout->status, .turn = layout->turn };

	go_table_each_function(table, FUNCTIONS_SEARCHED, note_function, functions);
	for (enum go_probe id = 0; id < GO_PROBE_COUNT; id++) {
		uint64_t offset;

		if (functions[id].entry &&
		    elf_image_locate(image, place_in(elf, table, &functions[id]), &offset))
			add_arguments(task_probe_add(found, id, offset, 0), layout);
		else if (id != GO_RELABEL)
			return NULL;
	}
	scheduler.mutex_distance = mutex->entry - place_in(elf, table, &functions[GO_PARK]);
	scheduler.mutex_size = mutex->end - mutex->entry;
	read_reasons(&scheduler, elf, table);
	return g_memdup2(&scheduler, sizeof(scheduler));
}

void *go_scheduler_examine(int fd, struct sp_gated_probes *found, const char **problem)
{
	struct go_scheduler *scheduler = NULL;
	const struct sp_go_layout *layout;
	struct elf_image *image;
	struct go_table *table;
	struct sp_elf elf;
	unsigned int minor;

	if (!sp_elf_open(&elf, fd) || elf.header.e_machine != MACHINE ||
	    !sp_go_version(&elf, &minor))
		return NULL;
	layout = sp_go_layout(minor);
	if (!layout) {
		*problem = SP_GO_UNKNOWN_VERSION;
		return NULL;
	}
	image = elf_image_open(fd);
	table = image ? go_table_open(image) : NULL;
	if (table)
		scheduler = describe(&elf, image, table, layout, found);
	if (!scheduler)
		*problem =
			"its scheduler is not in its function table; build it without obfuscation";
	go_table_close(table);
	g_clear_pointer(&image, elf_image_close);
	return scheduler;
}
