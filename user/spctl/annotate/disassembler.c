// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * On x86-64, the unwinder's Zydis decodes the machine's own code, since Capstone 4 lacks many of
 * the vector instructions in the C library. Capstone decodes the rest. It is loaded only here,
 * because linking it would cost every recorder 77,000 relocations and their pages.
 */
#include "annotate/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>

#ifdef __x86_64__
#include <Zydis/Zydis.h>
#endif

#define CAPSTONE "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)
#define CALL(disassembler, name) ((typeof(&(name)))dlsym((disassembler)->library, #name))

struct disassembler {
	/* Returns false for bytes that are no instruction. */
	bool (*decode)(const struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		       uint64_t address, struct decoded *decoded);
	size_t least_size;
	void *library;
	csh handle;
};

#ifdef __x86_64__
static bool decode_with_zydis(G_GNUC_UNUSED const struct disassembler *disassembler,
			      const uint8_t *bytes, size_t size, uint64_t address,
			      struct decoded *decoded)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisFormatter formatter;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands)))
		return false;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
	decoded->size = instruction.length;
	if (instruction.operand_count && operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands[0].imm.is_relative)
		ZydisCalcAbsoluteAddress(&instruction, operands, address, &decoded->target);
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
		&formatter, &instruction, operands, instruction.operand_count_visible,
		decoded->text, sizeof(decoded->text), address, NULL));
}
#endif

static uint64_t target_of(const cs_insn *instruction)
{
	static const char *const branches[] = { "b", "bl", "call", "jmp", NULL };
	const char *operand = instruction->op_str + (*instruction->op_str == '#');

	return g_strv_contains(branches, instruction->mnemonic) && g_str_has_prefix(operand, "0x")
		       ? g_ascii_strtoull(operand, NULL, 16)
		       : 0;
}

static bool decode_with_capstone(const struct disassembler *disassembler, const uint8_t *bytes,
				 size_t size, uint64_t address, struct decoded *decoded)
{
	cs_insn *instruction;

	if (!CALL(disassembler, cs_disasm)(disassembler->handle, bytes, size, address, 1,
					   &instruction))
		return false;
	decoded->size = instruction->size;
	decoded->target = target_of(instruction);
	snprintf(decoded->text, sizeof(decoded->text), "%s%s%s", instruction->mnemonic,
		 *instruction->op_str ? " " : "", instruction->op_str);
	CALL(disassembler, cs_free)(instruction, 1);
	return true;
}

static void close_capstone(struct disassembler *disassembler)
{
	CALL(disassembler, cs_close)(&disassembler->handle);
}

struct disassembler *disassembler_new(struct pool *pool, uint16_t machine, const char **problem)
{
	struct disassembler *disassembler = pool_new0(pool, struct disassembler, 1);
	bool is_x86 = machine == EM_X86_64;

	if (!is_x86 && machine != EM_AARCH64) {
		*problem = "its code is for neither x86-64 nor arm64";
		return NULL;
	}
	disassembler->least_size = is_x86 ? 1 : 4;
#ifdef __x86_64__
	disassembler->decode = decode_with_zydis;
	if (is_x86)
		return disassembler;
#endif
	disassembler->decode = decode_with_capstone;
	disassembler->library = dlopen(CAPSTONE, RTLD_LAZY);
	if (disassembler->library &&
	    CALL(disassembler, cs_open)(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
					is_x86 ? CS_MODE_64 : CS_MODE_LITTLE_ENDIAN,
					&disassembler->handle) == CS_ERR_OK)
		return pool_own(pool, disassembler, close_capstone);
	*problem = CAPSTONE " cannot be loaded; install Capstone";
	return NULL;
}

struct decoded disassemble(const struct disassembler *disassembler, const uint8_t *bytes,
			   size_t size, uint64_t address)
{
	struct decoded decoded = { 0 };
	uint32_t word = 0;

	if (disassembler->decode(disassembler, bytes, size, address, &decoded))
		return decoded;
	decoded = (struct decoded){ .size = MIN(size, disassembler->least_size) };
	memcpy(&word, bytes, decoded.size);
	snprintf(decoded.text, sizeof(decoded.text),
		 decoded.size > 1 ? ".inst 0x%08x" : ".byte 0x%02x", word);
	return decoded;
}
