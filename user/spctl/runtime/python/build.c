// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "build.h"

#include <stdio.h>

#include "common/host/tls.h"
#include "common/limits/quota.h"
#include "elf/image.h"
#include "unwind/cfi/frame_index.h"
#include "unwind/instructions/arch.h"

#define STATES_OFFSETS_FROM 13
#define MAX_EVALUATION_SIZE (256 << 10)
#define MIN_PROLOGUE_SIZE 96
#define MAX_PROLOGUE_SIZE 256

static const struct python_layout layouts[] = {
#include "layouts.inc"
};

/* How _PyRuntime begins, from 3.13 on. */
struct statement {
	char cookie[8];
	uint64_t version;
	uint64_t is_free_threaded;
};

struct examination {
	struct sp_elf elf;
	uint32_t table;
	struct python_build *build;
};

static struct python_range find_symbol(struct examination *examination, const char *name)
{
	Elf64_Sym symbol;

	if (!sp_elf_defines(&examination->elf, examination->table, name, &symbol))
		return (struct python_range){ 0 };
	return (struct python_range){ symbol.st_value, symbol.st_size };
}

static uint64_t word_at(struct examination *examination, uint64_t address)
{
	uint64_t word;

	return sp_elf_read(&examination->elf, address, &word, sizeof(word)) ? word : 0;
}

static unsigned int minor_of(uint64_t version)
{
	return version >> 24 == 3 ? version >> 16 & 0xff : 0;
}

/* 0 if it is older than 3.9, or nothing tells. */
static unsigned int find_minor(struct examination *examination, bool *is_free_threaded)
{
	uint64_t version = find_symbol(examination, "Py_Version").start;
	struct statement statement;

	*is_free_threaded = false;
	if (sp_elf_read(&examination->elf, examination->build->runtime.start, &statement,
			sizeof(statement)) &&
	    !memcmp(statement.cookie, "xdebugpy", sizeof(statement.cookie))) {
		*is_free_threaded = statement.is_free_threaded;
		return minor_of(statement.version);
	}
	if (version)
		return minor_of(word_at(examination, version));
	/* Each of these came with that version. */
	if (find_symbol(examination, "PyErr_SetInterruptEx").start)
		return 10;
	return find_symbol(examination, "PyFrame_GetCode").start ? 9 : 0;
}

static void take_stated_offsets(struct examination *examination)
{
	struct python_threads *threads = &examination->build->layout.threads;
	uint32_t *const offsets[] = { &threads->interpreter, &threads->first, &threads->next,
				      &threads->handle,	     &threads->frame, &threads->gil };

	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		*offsets[i] = word_at(examination, examination->build->runtime.start + *offsets[i]);
}

/* x86-64 compilers move a function's rare paths away, and stripping takes their name. */
static struct python_range find_cold_part(int fd, struct sp_elf *elf, struct python_range hot)
{
	g_autofree uint8_t *bytes = g_malloc(MAX_EVALUATION_SIZE);
	struct elf_image *image = elf_image_open(fd);
	struct frame_index *index = image ? frame_index_of_eh_frame(image) : NULL;
	uint64_t start = 0, offset, step;
	int lead = 0;

	if (!index || SP_ELF_MACHINE != EM_X86_64 || hot.size > MAX_EVALUATION_SIZE ||
	    !sp_elf_read(elf, hot.start, bytes, hot.size))
		hot.size = 0;
	/* Nearly all that looks like a conditional jump out of the function leads there. */
	for (size_t next = 6; next <= hot.size && sp_work_allowed(); next++) {
		uint64_t target, function;
		int32_t distance;

		memcpy(&distance, bytes + next - sizeof(distance), sizeof(distance));
		target = hot.start + next + distance;
		if (bytes[next - 6] != 0x0f || (bytes[next - 5] & 0xf0) != 0x80 ||
		    python_range_has(hot, target) || !elf_image_locate(image, target, &offset))
			continue;
		function = frame_index_function(index, target);
		start = lead ? start : function;
		lead += function == start ? 1 : -1;
	}
	for (offset = 0, step = MAX_EVALUATION_SIZE; lead > 1 && step; step /= 2)
		if (frame_index_function(index, start + offset + step) == start)
			offset += step;
	frame_index_free(index);
	elf_image_close(image);
	return (struct python_range){ start, offset ? offset + 1 : 0 };
}

static ssize_t read_code(void *elf, void *bytes, size_t size, uint64_t address)
{
	return sp_elf_read(elf, address, bytes, size) ? (ssize_t)size : -1;
}

/* After a check or two it runs straight on. What follows is also where Python's returns go. */
static uint64_t measure_prologue(struct sp_elf *elf, uint64_t start)
{
	struct unwind_text text = {
		.read = read_code, .data = elf, .start = start, .end = start + MAX_PROLOGUE_SIZE
	};
	struct machine machine = { .position = start };

	for (uint64_t last = start;; last = machine.position) {
		struct flow flow = unwind_arch_execute(&machine, &text);

		if (flow.kind == FLOW_JUMP || flow.kind == FLOW_RETURN || flow.kind == FLOW_END ||
		    (flow.kind == FLOW_BRANCH && last >= start + MIN_PROLOGUE_SIZE))
			return last - start;
	}
}

static G_GNUC_PRINTF(2, 3) void refuse(struct python_build *build, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(build->base.problem, sizeof(build->base.problem), format, arguments);
	va_end(arguments);
}

static void choose_layout(struct examination *examination)
{
	const unsigned int oldest = layouts[0].minor,
			   newest = layouts[G_N_ELEMENTS(layouts) - 1].minor;
	struct python_build *build = examination->build;
	bool is_free_threaded;
	unsigned int minor = find_minor(examination, &is_free_threaded);

	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
			build->layout = layouts[i];
	if (minor > newest)
		refuse(build, "it is Python 3.%u, and this spctl reads 3.%u to 3.%u; upgrade spctl",
		       minor, oldest, newest);
	else if (!build->evaluation.start && minor < STATES_OFFSETS_FROM &&
		 examination->table == SHT_SYMTAB)
		refuse(build, "it has no symbols; link it with -rdynamic, or do not strip it");
	else if (!build->layout.minor)
		refuse(build, "it is older than Python 3.%u; run 3.%u to 3.%u", oldest, oldest,
		       newest);
	else if (build->code_type &&
		 word_at(examination, build->code_type + build->layout.type_size) !=
			 build->layout.code_size)
		refuse(build, "its objects differ from those of Python 3.%u; run a released build",
		       minor);
	else if (minor >= STATES_OFFSETS_FROM)
		take_stated_offsets(examination);
}

/* A program that embeds it may export nothing. */
struct interpreter_build *python_examine(int fd)
{
	struct examination examination = { .table = SHT_DYNSYM };
	struct python_build *build;
	Elf64_Shdr section = { 0 };
	Elf64_Phdr tls;

	if (!sp_elf_open(&examination.elf, fd) ||
	    examination.elf.header.e_machine != SP_ELF_MACHINE)
		return NULL;
	if (!find_symbol(&examination, "PyEval_EvalCode").start) {
		if (!sp_elf_find_section(&examination.elf, ".PyRuntime", &section))
			return NULL;
		examination.table = SHT_SYMTAB;
	}
	build = examination.build = g_new0(struct python_build, 1);
	build->base.runtime = &runtime_python;
	build->runtime = section.sh_addr ? (struct python_range){ section.sh_addr, section.sh_size }
					 : find_symbol(&examination, "_PyRuntime");
	build->evaluation = find_symbol(&examination, "_PyEval_EvalFrameDefault");
	build->code_type = find_symbol(&examination, "PyCode_Type").start;
	if (sp_elf_find_segment(&examination.elf, PT_TLS, 0, &tls))
		build->thread_locals_size = tls.p_memsz;
	choose_layout(&examination);
	if (build->evaluation.start)
		build->prologue_size = measure_prologue(&examination.elf, build->evaluation.start);
	/* Later versions' frames are placed by their addresses. */
	if (build->layout.minor == 9)
		build->cold_evaluation = find_cold_part(fd, &examination.elf, build->evaluation);
	return &build->base;
}
