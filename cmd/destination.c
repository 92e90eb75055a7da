// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "util/base/memory.h"

static FILE *open_pager(void)
{
	const char *pager = getenv("PERF_PAGER") ?: getenv("PAGER");

	if (!isatty(STDOUT_FILENO) || (pager && !*pager))
		return NULL;
	setenv("LESS", "FRSX", 0);
	// NOLINTNEXTLINE(cert-env33-c): the user's own command
	return popen(pager ?: "if command -v less >/dev/null; then less; else cat; fi", "w");
}

static bool holds_recording(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[8];

	return fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       !memcmp(magic, "PERFILE2", sizeof(magic));
}

static int open_file(struct destination *destination, struct error *err)
{
	const char *path = destination->path;
	struct stat status;
	bool exists = !stat(path, &status);

	if (exists && S_ISREG(status.st_mode) && holds_recording(path))
		return error__set(err,
				  "%s is a recording, which -o would overwrite.\nTo read it, "
				  "use -i.",
				  path);
	/* Only a plain file can be replaced by renaming; a link or a device is written through. */
	if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
		destination->temporary = xasprintf("%s.%d.tmp", path, getpid());
	destination->stream =
		fopen(destination->temporary ?: path, destination->temporary ? "wxe" : "we");
	if (!destination->stream) {
		error__set_errno(err, "cannot write %s", path);
		free(TAKE(destination->temporary));
		return -1;
	}
	if (exists && destination->temporary)
		fchmod(fileno(destination->stream), status.st_mode & 0777);
	return 0;
}

int destination__open(struct destination *destination, const char *path, bool page,
		      struct error *err)
{
	*destination = (struct destination){ 0 };
	if (path && strcmp(path, "-") != 0) {
		destination->path = path;
		return open_file(destination, err);
	}
	destination->stream = page ? open_pager() : NULL;
	destination->paged = destination->stream;
	/* perf calls it fatal when a plugin dies of a signal, as it would under `head`. */
	signal(SIGPIPE, SIG_IGN);
	if (!destination->paged)
		destination->stream = stdout;
	return 0;
}

static bool close_stream(struct destination *destination)
{
	FILE *stream = TAKE(destination->stream);
	bool failed = fflush(stream) != 0 || ferror(stream);

	if (destination->paged)
		pclose(stream);
	else if (destination->path)
		failed |= fclose(stream) != 0;
	return !failed || errno == EPIPE;
}

int destination__close(struct destination *destination, struct error *err)
{
	if (close_stream(destination) &&
	    (!destination->temporary || !rename(destination->temporary, destination->path))) {
		free(TAKE(destination->temporary));
		return 0;
	}
	error__set_errno(err, "cannot write %s", destination->path ?: "to standard output");
	destination__abandon(destination);
	return -1;
}

void destination__abandon(struct destination *destination)
{
	if (destination->stream)
		close_stream(destination);
	if (destination->temporary)
		unlink(destination->temporary);
	free(TAKE(destination->temporary));
}
