// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * differential STOPS COMMAND...: stops a program again and again, and has spctl's unwinder and
 * libdw's each walk its stack. Then compares the CFI of all the code met with what its instructions
 * alone give. Prints each difference, and the totals.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unwind/instructions/deduce.h"
#include "unwind/walk.h"

/* Single steps reach prologues, epilogues and stubs far more often than a timer does. */
#define STEPS_IN_A_ROW 25
#define MAX_STACK (1 << 20)

struct file {
	const char *path;
	struct elf_image *image;
	struct unwind_file *rules;
	Dwarf_CFI *cfi;
};

struct place {
	struct file *file;
	uint64_t offset;
	bool is_caller;
};

static pid_t child;
static int memory;
static GHashTable *files;
static GArray *mappings, *places, *theirs;
static unsigned int agreed, different;

static uint32_t add_place(void *file, uint64_t offset)
{
	struct place place = { file, offset, false };

	g_array_append_val(places, place);
	return places->len - 1;
}

static struct file *get_file(const char *path)
{
	struct file *file = g_hash_table_lookup(files, path);

	if (file)
		return file;
	file = g_new(struct file, 1);
	file->path = g_strdup(path);
	file->image = elf_image_open(open(path, O_RDONLY));
	file->cfi = dwarf_getcfi_elf(elf_begin(file->image->fd, ELF_C_READ_MMAP, NULL));
	file->rules = unwind_file_new(
		&(struct unwind_source){ .image = file->image, .name = add_place, .data = file });
	g_hash_table_insert(files, (void *)file->path, file);
	return file;
}

static void read_mappings(void)
{
	g_autofree char *name = g_strdup_printf("/proc/%d/maps", child);
	FILE *maps = fopen(name, "r");
	char line[4096], path[4096], mode;
	struct unwind_mapping mapping;

	g_array_set_size(mappings, 0);
	while (maps && fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*c%*c%c%*c %" SCNx64 " %*s %*s %4095s",
			   &mapping.start, &mapping.size, &mode, &mapping.offset, path) != 5 ||
		    mode != 'x' || path[0] != '/')
			continue;
		mapping.size -= mapping.start;
		mapping.file = get_file(path)->rules;
		g_array_append_val(mappings, mapping);
	}
	if (maps)
		fclose(maps);
}

static bool find_mapping(G_GNUC_UNUSED void *unused, uint64_t address, struct unwind_mapping *found)
{
	for (size_t i = 0; i < mappings->len; i++) {
		*found = g_array_index(mappings, struct unwind_mapping, i);
		if (address - found->start < found->size)
			return true;
	}
	*found = (struct unwind_mapping){ 0 };
	return false;
}

static int add_their_frame(Dwfl_Frame *frame, G_GNUC_UNUSED void *unused)
{
	struct unwind_mapping mapping;
	struct place place = { 0 };
	bool interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &interrupted) ||
	    !find_mapping(NULL, pc - !interrupted, &mapping))
		return DWARF_CB_ABORT;
	place.file = mapping.file->source.data;
	place.offset = pc - !interrupted - mapping.start + mapping.offset;
	place.is_caller = !interrupted;
	g_array_append_val(theirs, place);
	/* From code without CFI, libdw goes on by a guess. */
	return unwind_table_row(mapping.file->table, place.offset) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static struct unwind_registers read_registers(void)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, child, NULL, &r))
		err(1, "PTRACE_GETREGS");
	return (struct unwind_registers){ (1 << REGISTER_COUNT) - 1,
					  { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
					    r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15,
					    r.rip } };
}

static void compare_walks(Dwfl *dwfl)
{
	static struct unwind_site *sites[UNWIND_MAX_FRAMES];
	static uint32_t frames[UNWIND_MAX_FRAMES];
	static uint8_t bytes[MAX_STACK];
	struct unwind_input input = { .registers = read_registers(),
				      .code_mask = UINT64_MAX,
				      .find_mapping = find_mapping };
	struct stackpulse_segment stack = { input.registers.value[REGISTER_SP] - 128, 0, bytes };
	ssize_t size = pread(memory, bytes, sizeof(bytes), (off_t)stack.address);
	enum unwind_end end;
	size_t count, same = 0;
	int status;

	stack.size = MAX(size, 0);
	input.stack = (struct unwind_stack){ &stack, 1 };
	end = unwind_walk(&input, sites, frames, &count);
	g_array_set_size(theirs, 0);
	status = dwfl_getthread_frames(dwfl, child, add_their_frame, NULL);
	if (!theirs->len)
		return; /* in the vDSO */

	for (; same < MIN(count, theirs->len); same++) {
		struct place *our = &g_array_index(places, struct place, frames[same]);
		const struct place *their = &g_array_index(theirs, struct place, same);

		if (our->file != their->file || our->offset != their->offset)
			break;
		our->is_caller = their->is_caller;
	}
	if (end == UNWIND_ROOT && same == theirs->len && (status || same == count)) {
		agreed += !status;
		return;
	}
	different++;
	printf("walks part at frame %zu of %zu and %u, ending %d, from %s+%#" PRIx64 "\n", same,
	       count, theirs->len, end, g_array_index(theirs, struct place, 0).file->path,
	       g_array_index(theirs, struct place, 0).offset);
}

static ssize_t read_image(void *data, void *bytes, size_t size, uint64_t offset)
{
	return pread(((struct elf_image *)data)->fd, bytes, size, (off_t)offset);
}

/* Where libdw ends the row that has @offset; 0 if there is none. */
static uint64_t their_row_end(const struct file *file, uint64_t offset)
{
	g_autofree Dwarf_Frame *frame = NULL;
	Dwarf_Addr address, end;

	if (!elf_image_address(file->image, offset, &address) ||
	    dwarf_cfi_addrframe(file->cfi, address, &frame))
		return 0;
	dwarf_frame_info(frame, NULL, &end, NULL);
	return end - address + offset;
}

/* The module is given whole rows, so each must begin just where the one before ends. */
static void compare_extent(const struct file *file, const struct unwind_row *row)
{
	if (!their_row_end(file, row->end - 1) ||
	    (their_row_end(file, row->start) == row->end &&
	     their_row_end(file, row->start - 1) <= row->start))
		return;
	different++;
	printf("no row of %s is from %#" PRIx64 " to %#" PRIx64 "\n", file->path, row->start,
	       row->end);
}

static void compare_rules(void)
{
	unsigned int confirmed = 0, unknown = 0, contradicted = 0;

	for (size_t i = 0; i < places->len; i++) {
		const struct place *place = &g_array_index(places, struct place, i);
		const struct unwind_row *row =
			unwind_table_row(place->file->rules->table, place->offset);
		struct unwind_text text = { read_image, place->file->image, .end = UINT64_MAX };
		struct stackpulse_rule rule;

		if (!row || row->rule.kind > RULE_FROM_FP)
			continue;
		if (row->has_cfi)
			compare_extent(place->file, row);
		rule = unwind_deduce(&text, place->offset + place->is_caller, place->is_caller,
				     4000);
		if (rule.kind == RULE_UNKNOWN) {
			unknown++;
		} else if ((rule.kind == RULE_DEDUCED_FROM_SP) !=
			   (row->rule.kind == RULE_FROM_SP)) {
			continue; /* a frame may be found from either */
		} else if (rule.cfa_offset == row->rule.cfa_offset) {
			confirmed++;
		} else {
			contradicted++;
			printf("rules differ at %s+%#" PRIx64 ": %d for %d\n", place->file->path,
			       place->offset, rule.cfa_offset, row->rule.cfa_offset);
		}
	}
	printf("confirmed=%u unknown=%u contradicted=%u\n", confirmed, unknown, contradicted);
}

static bool resume(enum __ptrace_request request)
{
	int status;

	ptrace(request, child, NULL, NULL);
	if (request == PTRACE_CONT) {
		usleep(1000);
		kill(child, SIGSTOP);
	}
	return waitpid(child, &status, 0) == child && WIFSTOPPED(status);
}

static void start(char **command)
{
	g_autofree char *path = NULL;

	child = fork();
	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	waitpid(child, NULL, 0);
	path = g_strdup_printf("/proc/%d/mem", child);
	memory = open(path, O_RDONLY);
	if (memory < 0 || ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL))
		err(1, "cannot trace %s", command[0]);
}

static int no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, ...)
{
	return -1;
}

int main(int argc, char **argv)
{
	static const Dwfl_Callbacks callbacks = { dwfl_linux_proc_find_elf, (void *)no_debug_file,
						  NULL, NULL };
	Dwfl *dwfl = dwfl_begin(&callbacks);

	if (argc < 3)
		errx(2, "usage: differential STOPS COMMAND...");
	files = g_hash_table_new(g_str_hash, g_str_equal);
	mappings = g_array_new(FALSE, FALSE, sizeof(struct unwind_mapping));
	places = g_array_new(FALSE, FALSE, sizeof(struct place));
	theirs = g_array_new(FALSE, FALSE, sizeof(struct place));
	start(argv + 2);

	for (int i = 0; i < atoi(argv[1]); i++) {
		if (!resume(i % STEPS_IN_A_ROW ? PTRACE_SINGLESTEP : PTRACE_CONT))
			break;
		if (i % STEPS_IN_A_ROW == 0) {
			read_mappings();
			dwfl_report_begin(dwfl);
			dwfl_linux_proc_report(dwfl, child);
			dwfl_report_end(dwfl, NULL, NULL);
		}
		if (!i && dwfl_linux_proc_attach(dwfl, child, true))
			errx(1, "%s", dwfl_errmsg(-1));
		compare_walks(dwfl);
	}
	compare_rules();
	printf("agreed=%u different=%u\n", agreed, different);
	return 0;
}
