// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/cache.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "util/symbols/build-id.h"
#include "util/symbols/kallsyms.h"
#include "util/symbols/regular-file.h"

enum {
	CHUNK = 1 << 20
};

/* One file of the cache. */
struct entry {
	const char *root;
	const char *path;
	struct build_id id;
	const char *leaf; /* "/elf" */
};

/* Makes the directories that lead to a file. */
static int make_parents(const char *file)
{
	AUTO_FREE char *path = xstrdup(file);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0755) && errno != EEXIST)
			return -1;
	}
	return 0;
}

static int make_directory(const struct entry *entry)
{
	AUTO_FREE char *link = build_id__path(&entry->id, entry->root, "");
	AUTO_FREE char *inside = xasprintf("/%s/%s", entry->path + (entry->path[0] == '/'),
					   build_id__text(&entry->id).hex);
	AUTO_FREE char *directory = xasprintf("%s%s/", entry->root, inside);
	AUTO_FREE char *target = xasprintf("../..%s", inside);
	struct stat status;

	if (!stat(link, &status) && S_ISDIR(status.st_mode))
		return 0;
	if (make_parents(directory) || make_parents(link))
		return -1;
	unlink(link);
	return symlink(target, link) && errno != EEXIST ? -1 : 0;
}

/* Only the kernel reads the bytes, so a mapped file that has shrunk gives an error, not SIGBUS. */
static int write_all(int fd, char *bytes, size_t size, bool mapped)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, bytes + done, MIN(size - done, CHUNK));

		if (written < 0)
			return -1;
		/* The pages stay in the page cache, but no longer count as ours. */
		if (mapped)
			madvise(bytes + done, written, MADV_DONTNEED);
		done += written;
	}
	return 0;
}

static int store(const struct entry *entry, char *bytes, size_t size, const struct elf_file *file,
		 struct error *err)
{
	AUTO_FREE char *path = build_id__path(&entry->id, entry->root, entry->leaf);
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = make_directory(entry) ? -1 : mkostemp(draft, O_CLOEXEC);
	bool written = fd >= 0 && !write_all(fd, bytes, size, file && !file->image);
	struct build_id copied = written && file ? build_id__of_file(draft) : entry->id;

	/* The time of the build tells which source files have been edited since. */
	if (written && file && !file->image)
		futimens(fd, (struct timespec[]){ file->status.st_atim, file->status.st_mtim });
	if (written && build_id__equal(&copied, &entry->id) && !rename(draft, path))
		return 0;
	if (!build_id__equal(&copied, &entry->id) || errno == EFAULT)
		error__set(err, "cannot keep a copy of %s: it was overwritten", entry->path);
	else
		error__set_errno(err, "cannot keep a copy of %s in %s", entry->path, entry->root);
	if (fd >= 0)
		unlink(draft);
	return -1;
}

/* perf makes hard links, which a rebuild in place would change. A smaller file was stripped. */
static bool is_kept(const struct entry *entry, size_t size)
{
	AUTO_FREE char *path = build_id__path(&entry->id, entry->root, entry->leaf);
	struct error ignored;
	CLEANUP(elf_file__free_at_exit) struct elf_file *kept = elf_file__open(path, &ignored);

	return kept && build_id__equal(&kept->id, &entry->id) &&
	       (kept->status.st_size > (off_t)size ||
		(kept->status.st_size == (off_t)size && kept->status.st_nlink == 1));
}

static int store_elf(const struct entry *entry, const struct elf_file *file, struct error *err)
{
	size_t size;
	char *bytes = elf_rawfile(file->elf, &size);

	return !bytes || is_kept(entry, size) ? 0 : store(entry, bytes, size, file, err);
}

static int store_debug_file(struct entry entry, struct error *err)
{
	AUTO_FREE char *kept_path = build_id__path(&entry.id, entry.root, entry.leaf);
	struct error ignored;
	CLEANUP(elf_file__free_at_exit) struct elf_file *kept = elf_file__open(kept_path, &ignored);
	GElf_Word checksum;
	const char *link = kept ? dwelf_elf_gnu_debuglink(kept->elf, &checksum) : NULL;
	int directory_length = (int)(basename(entry.path) - entry.path);

	entry.leaf = "/debug";
	for (int hidden = 0; link && hidden < 2; hidden++) {
		AUTO_FREE char *path = xasprintf("%.*s%s%s", directory_length, entry.path,
						 hidden ? ".debug/" : "", link);
		CLEANUP(elf_file__free_at_exit)
		struct elf_file *file = elf_file__open(path, &ignored);

		if (file && build_id__equal(&file->id, &entry.id))
			return store_elf(&entry, file, err);
	}
	return 0;
}

int cache__add_binary(const char *root, const char *path, const struct elf_file *file,
		      struct error *err)
{
	struct entry entry = { root, path, file->id, strcmp(path, "[vdso]") ? "/elf" : "/vdso" };

	return store_elf(&entry, file, err) ?: store_debug_file(entry, err);
}

int cache__add_kallsyms(const char *root, struct error *err)
{
	struct entry entry = { root, "[kernel.kallsyms]", build_id__of_running_kernel(),
			       "/kallsyms" };
	AUTO_FREE char *path = build_id__path(&entry.id, root, entry.leaf);
	AUTO_FREE char *text = NULL;
	size_t size;

	if (!entry.id.size || !access(path, R_OK) || !kallsyms__is_open_to_us())
		return 0;
	text = regular_file__read("/proc/kallsyms", &size, err);
	return text ? store(&entry, text, size, NULL, err) : -1;
}
