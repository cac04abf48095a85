// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "program.h"

#include <elf.h>

#include "test.h"

/* A branch to itself. */
#ifdef __x86_64__
enum {
	MACHINE_64 = EM_X86_64,
	MACHINE_32 = EM_386,
	FLAGS_32 = 0
};
#define LOOP_64 0xfeeb
#define LOOP_32 0xfeeb
#else
enum {
	MACHINE_64 = EM_AARCH64,
	MACHINE_32 = EM_ARM,
	FLAGS_32 = EF_ARM_EABI_VER5
};
#define LOOP_64 0x14000000
#define LOOP_32 0xeafffffe
#endif

#define DEFINE_IMAGE(bits, flags)                                                             \
	static const struct image_##bits {                                                    \
		Elf##bits##_Ehdr header;                                                      \
		Elf##bits##_Phdr segment;                                                     \
		uint32_t code;                                                                \
	} image_##bits = {                                                                    \
		.header.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS##bits, ELFDATA2LSB, 1 }, \
		.header.e_type = ET_EXEC,                                                     \
		.header.e_machine = MACHINE_##bits,                                           \
		.header.e_version = EV_CURRENT,                                               \
		.header.e_entry = PROGRAM_ADDRESS + offsetof(struct image_##bits, code),      \
		.header.e_phoff = offsetof(struct image_##bits, segment),                     \
		.header.e_flags = (flags),                                                    \
		.header.e_phentsize = sizeof(Elf##bits##_Phdr),                               \
		.header.e_phnum = 1,                                                          \
		.segment.p_type = PT_LOAD,                                                    \
		.segment.p_flags = PF_R | PF_X,                                               \
		.segment.p_vaddr = PROGRAM_ADDRESS,                                           \
		.segment.p_filesz = sizeof(struct image_##bits),                              \
		.segment.p_memsz = sizeof(struct image_##bits),                               \
		.code = LOOP_##bits,                                                          \
	}

DEFINE_IMAGE(64, 0);
DEFINE_IMAGE(32, FLAGS_32);

static int store(const void *image, size_t size)
{
	int file = memfd_create("loop", 0);

	assert_int_equal(write(file, image, size), size);
	return file;
}

int looping_program(void)
{
	return store(&image_64, sizeof(image_64));
}

int looping_program_32_bit(void)
{
	return store(&image_32, sizeof(image_32));
}

void exec_program(int program)
{
	char *arguments[] = { "loop", NULL };

	fexecve(program, arguments, arguments + 1);
}
