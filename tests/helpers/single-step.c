// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: single-step STEPS TRACE MAPS PROGRAM [ARGUMENT...]
 *
 * Writes the address of each instruction that a program runs to TRACE, as 64-bit words, and its
 * /proc/PID/maps to MAPS. The trace is the truth from which tests make branch stacks and samples.
 */
#include <elf.h>
#include <err.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "util/base/memory.h"

static u64 next_instruction(pid_t child)
{
	struct user_regs_struct registers = { 0 };
	struct iovec buffer = { &registers, sizeof(registers) };

	if (ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &buffer))
		err(EXIT_FAILURE, "cannot read the registers");
#ifdef __aarch64__
	return registers.pc;
#else
	return registers.rip;
#endif
}

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(EXIT_FAILURE, "cannot open %s", path);
	return file;
}

static void copy_maps(pid_t child, const char *destination)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", child);
	AUTO_FCLOSE FILE *in = open_file(path, "r");
	AUTO_FCLOSE FILE *out = open_file(destination, "w");

	for (int byte; (byte = getc(in)) != EOF;)
		putc(byte, out);
}

/* Stops after `steps`, or just before the child exits, while it still has its mappings. */
static void trace(pid_t child, u64 steps, const char *destination)
{
	AUTO_FCLOSE FILE *out = open_file(destination, "w");
	int status;

	waitpid(child, &status, 0);
	if (ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACEEXIT))
		err(EXIT_FAILURE, "cannot trace the program");
	for (; steps && status >> 8 == SIGTRAP; steps--) {
		u64 address = next_instruction(child);

		fwrite(&address, sizeof(address), 1, out);
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		waitpid(child, &status, 0);
	}
}

int main(int argc, char **argv)
{
	pid_t child;

	if (argc < 5)
		errx(EXIT_FAILURE, "usage: single-step STEPS TRACE MAPS PROGRAM [ARGUMENT...]");
	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[4], argv + 4);
		err(EXIT_FAILURE, "cannot run %s", argv[4]);
	}
	trace(child, strtoull(argv[1], NULL, 0), argv[2]);
	copy_maps(child, argv[3]);
	return EXIT_SUCCESS;
}
