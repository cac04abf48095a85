// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "go_runtime.h"

#include <string.h>
#include <sys/param.h>

#include "common/host/go_version.h"

#define ARM64_G_REGISTER 28

/* The code is searched in pieces that overlap by more than any sequence looked for. */
#define PIECE_SIZE 32768
#define PIECE_OVERLAP 64

struct code {
	struct sp_elf *elf;
	uint64_t address;
	size_t size;
	uint32_t words[PIECE_SIZE / sizeof(uint32_t)];
};

/* On each return from assembly, Go zeroes X15 and then loads R14 from TLS. */
static bool find_g_x86_64(const struct code *code, struct sp_label_source *source)
{
	static const uint8_t zero[] = { 0x45, 0x0f, 0x57, 0xff };
	/* mov %fs:OFFSET,%r14 */
	static const uint8_t direct[] = { 0x64, 0x4c, 0x8b, 0x34, 0x25 };
	/* In a PIE: mov $OFFSET,%r14; mov %fs:(%r14),%r14 */
	static const uint8_t constant[] = { 0x49, 0xc7, 0xc6 }, load[] = { 0x64, 0x4d, 0x8b, 0x36 };
	const uint8_t *at = (const uint8_t *)code->words, *end = at + code->size;
	int32_t offset;

	while ((at = memmem(at, end - at, zero, sizeof(zero)))) {
		at += sizeof(zero);
		if ((size_t)(end - at) < sizeof(constant) + sizeof(offset) + sizeof(load))
			break;
		if (!memcmp(at, direct, sizeof(direct)))
			memcpy(&offset, at + sizeof(direct), sizeof(offset));
		else if (!memcmp(at, constant, sizeof(constant)) &&
			 !memcmp(at + sizeof(constant) + sizeof(offset), load, sizeof(load)))
			memcpy(&offset, at + sizeof(constant), sizeof(offset));
		else
			continue;
		source->access = STACKPULSE_ACCESS_STATIC_TLS;
		source->offset = offset;
		return true;
	}
	return false;
}

/* What runtime.load_g has done so far: it tests iscgo through x27, then puts g's offset there. */
struct load_g {
	uint64_t x27;
	uint64_t iscgo_address;
};

/* False for an instruction that load_g does not have. */
static bool step_load_g(struct load_g *state, uint32_t word, uint64_t pc)
{
	uint64_t imm12 = word >> 10 & 0xfff, imm16 = word >> 5 & 0xffff;
	int64_t imm21 = (int32_t)((word >> 5 << 2 | (word >> 29 & 3)) << 11) >> 11;
	unsigned int shift = (word >> 21 & 3) * 16;

	if ((word & 0x9f00001f) == 0x9000001b) /* adrp x27 */
		state->x27 = (pc & ~0xfffULL) + imm21 * 4096;
	else if ((word & 0x9f00001f) == 0x1000001b) /* adr x27 */
		state->x27 = pc + imm21;
	else if ((word & 0xffc003ff) == 0x9100037b) /* add x27, x27 */
		state->x27 += imm12;
	else if ((word & 0xffc003ff) == 0x39800360) /* ldrsb x0, [x27] */
		state->iscgo_address = state->x27 + imm12;
	else if ((word & 0xff80001f) == 0xd280001b) /* movz x27 */
		state->x27 = imm16 << shift;
	else if ((word & 0xff80001f) == 0xf280001b) /* movk x27 */
		state->x27 |= imm16 << shift;
	else /* cbz x0; mrs x0, tpidr_el0; nop */
		return (word & 0xff00001f) == 0xb4000000 || word == 0xd53bd040 ||
		       word == 0xd503201f;
	return true;
}

/* C code may use x28 for anything, so with cgo g is also kept in TLS, and without it only there. */
static bool find_g_arm64(const struct code *code, struct sp_label_source *source)
{
	const uint32_t load = 0xf87b681c; /* ldr x28, [x0, x27] */
	struct load_g state = { 0 };
	uint8_t iscgo;

	for (size_t i = 0; i < code->size / sizeof(load); i++) {
		if (code->words[i] == load && state.iscgo_address &&
		    sp_elf_read(code->elf, state.iscgo_address, &iscgo, sizeof(iscgo))) {
			source->access =
				iscgo ? STACKPULSE_ACCESS_STATIC_TLS : STACKPULSE_ACCESS_REGISTER;
			source->offset = iscgo ? (int64_t)state.x27 : ARM64_G_REGISTER;
			return true;
		}
		if (!step_load_g(&state, code->words[i], code->address + i * sizeof(load)))
			state = (struct load_g){ 0 };
	}
	return false;
}

static bool find_g(struct sp_elf *elf, struct sp_label_source *source)
{
	struct code code;
	Elf64_Shdr text;

	code.elf = elf;
	if (!sp_elf_find_section(elf, ".text", &text))
		return false;
	for (uint64_t at = 0; at < text.sh_size; at += PIECE_SIZE - PIECE_OVERLAP) {
		code.address = text.sh_addr + at;
		code.size = MIN(PIECE_SIZE, text.sh_size - at);
		if (!sp_elf_copy(elf, text.sh_offset + at, code.words, code.size))
			break;
		if ((elf->header.e_machine == EM_X86_64 ? find_g_x86_64 : find_g_arm64)(&code,
											source))
			return true;
	}
	return false;
}

const char *sp_go_runtime_find(struct sp_elf *elf, struct sp_go_runtime *runtime)
{
	const struct sp_go_layout *layout;

	*runtime = (struct sp_go_runtime){ 0 };
	runtime->present = sp_go_version(elf, &runtime->minor);
	if (!runtime->present)
		return NULL;
	layout = sp_go_layout(runtime->minor);
	if (!layout)
		return SP_GO_UNKNOWN_VERSION;
	if (!find_g(elf, &runtime->source))
		return "its Go runtime is not found in its code; build it as an executable";
	runtime->source.format = layout->format;
	runtime->source.go_curg = layout->curg;
	runtime->source.go_labels = layout->labels;
	runtime->source.go_sched_bp = layout->sched_bp;
	return NULL;
}
