// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/disassembly.h"

#include <capstone.h>
#include <string.h>

#include "util/base/library.h"
#include "util/symbols/machine-private.h"

/* Linking it would cost every command 77,000 relocations. */
#define SPELLED(number) #number
#define CAPSTONE_OF(version) "libcapstone.so." SPELLED(version)
#define CAPSTONE CAPSTONE_OF(CS_API_MAJOR)

enum {
	LONGEST_INSTRUCTION = 15,
	OPERAND_COLUMN = 8,
};

static bool in_group(const cs_insn *decoded, cs_group_type group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count) != NULL;
}

static void classify_x86(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	instruction->is_padding = decoded->id == X86_INS_NOP || decoded->id == X86_INS_INT3;
	if (in_group(decoded, CS_GRP_CALL))
		instruction->kind = INSTRUCTION_CALL;
	else if (in_group(decoded, CS_GRP_RET))
		instruction->kind = INSTRUCTION_RETURN;
	else if (decoded->id == X86_INS_JMP || decoded->id == X86_INS_LJMP)
		instruction->kind = INSTRUCTION_JUMP;
	else if (in_group(decoded, CS_GRP_BRANCH_RELATIVE))
		instruction->kind = INSTRUCTION_BRANCH;
	if (in_group(decoded, CS_GRP_BRANCH_RELATIVE) && x86->op_count == 1)
		instruction->target = x86->operands[0].imm;
}

static enum instruction_kind arm64_kind(const cs_insn *decoded)
{
	arm64_cc condition = decoded->detail->arm64.cc;

	switch (decoded->id) {
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		return INSTRUCTION_CALL;
	case ARM64_INS_RET:
		return INSTRUCTION_RETURN;
	case ARM64_INS_B:
	case ARM64_INS_BR:
		return condition == ARM64_CC_INVALID || condition >= ARM64_CC_AL
			       ? INSTRUCTION_JUMP
			       : INSTRUCTION_BRANCH;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return INSTRUCTION_BRANCH;
	default:
		return INSTRUCTION_OTHER;
	}
}

static void classify_arm64(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_arm64 *arm64 = &decoded->detail->arm64;

	instruction->is_padding = decoded->id == ARM64_INS_NOP;
	instruction->kind = arm64_kind(decoded);
	if (instruction->kind != INSTRUCTION_OTHER && arm64->op_count &&
	    arm64->operands[arm64->op_count - 1].type == ARM64_OP_IMM)
		instruction->target = arm64->operands[arm64->op_count - 1].imm;
}

static const struct instruction_set {
	u16 elf_machine;
	cs_arch architecture;
	cs_mode mode;
	u8 alignment;
	void (*classify)(const cs_insn *decoded, struct instruction *instruction);
} instruction_sets[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, 1, classify_x86 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, 1, classify_x86 },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, 4, classify_arm64 },
};

struct decoder {
	const struct instruction_set *set;
	void *library;
	csh handle;
};

static int decoder__open(struct decoder *decoder, const struct elf_file *binary, bool intel_syntax,
			 struct error *err)
{
	const struct instruction_set *set = instruction_sets,
				     *end = set + ARRAY_SIZE(instruction_sets);
	void *library = dlopen(CAPSTONE, RTLD_LAZY | RTLD_NODELETE);
	__typeof__(&cs_option) set_option;

	while (set < end && set->elf_machine != binary->header.e_machine)
		set++;
	*decoder = (struct decoder){ set, library, 0 };
	if (!library)
		return error__set(err, "cannot load " CAPSTONE ".\nInstall the capstone library.");
	if (set == end ||
	    LIBRARY_FUNCTION(library, cs_open)(set->architecture, set->mode, &decoder->handle))
		return error__set(err,
				  "cannot disassemble %s: only x86 and arm64 code is supported",
				  binary->path);
	set_option = LIBRARY_FUNCTION(library, cs_option);
	set_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (set->architecture == CS_ARCH_X86 && !intel_syntax)
		set_option(decoder->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return 0;
}

static void decoder__close(struct decoder *decoder)
{
	if (decoder->handle)
		LIBRARY_FUNCTION(decoder->library, cs_close)(&decoder->handle);
}

static const char *text_of(const cs_insn *decoded, struct arena *texts)
{
	char text[sizeof(decoded->mnemonic) + sizeof(decoded->op_str)];
	char *end = stpcpy(text, decoded->mnemonic);

	if (decoded->op_str[0]) {
		do
			*end++ = ' ';
		while (end < text + OPERAND_COLUMN);
		end = stpcpy(end, decoded->op_str);
	}
	return arena__copy(texts, text, end - text);
}

/* `code` may go on past `size`, so that the last instruction is whole. */
static void decode(const struct decoder *decoder, const u8 *code, size_t available,
		   struct range range, struct listing *listing)
{
	const struct instruction_set *set = decoder->set;
	__typeof__(&cs_disasm_iter) decode_one = LIBRARY_FUNCTION(decoder->library, cs_disasm_iter);
	cs_insn *decoded = LIBRARY_FUNCTION(decoder->library, cs_malloc)(decoder->handle);

	for (u64 at = 0; at < range.end - range.start && at + set->alignment <= available;) {
		struct instruction *instruction = array__add(&listing->instructions);
		const u8 *next = code + at;
		size_t left = available - at;
		u64 address = instruction->address = range.start + at;

		if (decode_one(decoder->handle, &next, &left, &address, decoded)) {
			instruction->size = decoded->size;
			instruction->text = text_of(decoded, &listing->texts);
			set->classify(decoded, instruction);
		} else {
			instruction->size = set->alignment;
			instruction->kind = INSTRUCTION_INVALID;
			instruction->text = "(not decoded)";
		}
		at += instruction->size;
	}
	LIBRARY_FUNCTION(decoder->library, cs_free)(decoded, 1);
}

static int explain_missing_code(const struct object *object, struct error *err)
{
	error__set(err, "cannot read the code of %s: ", object->wanted.path);
	if (object->problem)
		return error__append(err, "%s", object->problem);
	if (object->kind == OBJECT_KERNEL)
		return error__append(err,
				     "kallsyms has only names.\nName the kernel with --vmlinux.");
	return error__append(err, "no file holds it.");
}

int machine__disassemble(struct machine *machine, u32 object, u64 address, u64 size,
			 struct listing *listing, struct error *err)
{
	const struct elf_file *binary = machine__object(machine, object)->binary;
	u64 available = size + LONGEST_INSTRUCTION;
	const u8 *code = binary ? elf_file__bytes(binary, address, &available) : NULL;
	CLEANUP(decoder__close) struct decoder decoder = { 0 };

	if (!code)
		return explain_missing_code(machine__object(machine, object), err);
	if (decoder__open(&decoder, binary, machine->catalog.intel_syntax, err))
		return -1;
	decode(&decoder, code, available, (struct range){ address, address + size, 0 }, listing);
	return 0;
}

static int compare_address(const void *address, const void *instruction)
{
	return COMPARE(*(const u64 *)address, ((const struct instruction *)instruction)->address);
}

u32 listing__find(const struct listing *listing, u64 address)
{
	const struct instruction *first = listing->instructions.items;
	const struct instruction *found = bsearch(&address, first, listing->instructions.count,
						  sizeof(*first), compare_address);

	return found ? found - first : NO_INDEX;
}

void listing__release(struct listing *listing)
{
	array__release(&listing->instructions);
	arena__release(&listing->texts);
}
