// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/feed.h"

#include <fcntl.h>

enum {
	HELD_BUDGET = 16 << 20,
	/* Blocks that overlap in time cannot be parked. Real files have two or so per ring. */
	HELD_MAX = 256 << 20,
};

void feed__init(struct feed *feed, const struct source *sources, size_t nr_sources,
		struct metadata *metadata, bool declares_events)
{
	*feed = (struct feed){
		.sources = sources,
		.nr_sources = nr_sources,
		.indexer = { .metadata = metadata, .declares_events = declares_events },
	};
}

void feed__release(struct feed *feed)
{
	framer__release(&feed->framer);
	sorter__release(&feed->sorter);
	source__close(&feed->parking);
}

static u64 contents_size(const struct block *block)
{
	return block->size + block->nr_records * sizeof(struct block_entry);
}

static int hold(struct feed *feed, u64 bytes, struct error *err)
{
	feed->held += bytes;
	if (feed->held <= HELD_MAX)
		return 0;
	return error__set(err,
			  "the records of %s are so far out of time order that sorting them "
			  "would take more than the limit of %d MiB",
			  feed->sources->name, HELD_MAX >> 20);
}

static bool can_read_again(const struct block *block)
{
	return block->place.source->seekable && !block->place.compressed;
}

static int park(struct feed *feed, struct block *block, struct error *err)
{
	if (!can_read_again(block)) {
		if (!feed->parking.name && source__open_temporary(&feed->parking, err))
			return -1;
		block->parked_at = feed->parking.size;
		if (source__append(&feed->parking, block->bytes, block->size, err))
			return -1;
	}
	free(TAKE(block->bytes));
	array__release(&block->entries);
	return 0;
}

static int unpark(struct feed *feed, struct block *block, struct error *err)
{
	bool in_place = can_read_again(block);
	const struct source *source = in_place ? block->place.source : &feed->parking;
	u64 offset = in_place ? block->place.offset : block->parked_at;
	struct indexer again = { .metadata = feed->indexer.metadata };
	struct extent extent;
	ssize_t got;

	if (hold(feed, contents_size(block), err))
		return -1;
	block->bytes = xreallocarray(NULL, block->size, 1);
	got = source__read(source, offset, block->bytes, block->size, err);
	if (got < 0)
		return -1;
	/* Only gives disk space back, so a file system that cannot is no failure. */
	if (!in_place)
		fallocate(source->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
			  block->size);

	extent = framer__measure(block->bytes, got);
	if (extent.size == block->size && extent.nr_records == block->nr_records &&
	    indexer__index(&again, block, err))
		return -1;
	if (!block->entries.count)
		return error__set(err, "%s changed while it was being read", source->name);
	return 0;
}

/* The files of a directory were written side by side, so a round in one says nothing. */
static u64 settled_time(const struct feed *feed)
{
	if (!feed->framing && feed->next_source == feed->nr_sources)
		return UINT64_MAX;
	return feed->nr_sources == 1 ? feed->indexer.rounds.settled : 0;
}

static void finish_source(struct feed *feed)
{
	feed->aux_bytes += feed->framer.aux_bytes;
	if (feed->framer.cut_short)
		feed->cut_at = feed->framer.plain.place;
	feed->passed += feed->framer.source->size;
	feed->framing = false;
	framer__release(&feed->framer);
}

static int read_block(struct feed *feed, struct error *err)
{
	CLEANUP(block__free_at_exit) struct block *block = NULL;
	int found;

	if (!feed->framing)
		framer__init(&feed->framer, &feed->sources[feed->next_source++]);
	feed->framing = true;
	found = framer__next(&feed->framer, &block, err);
	if (!found)
		finish_source(feed);
	if (found <= 0)
		return found;
	if (indexer__index(&feed->indexer, block, err))
		return -1;
	if (!block->entries.count)
		return 0;

	if (feed->held > HELD_BUDGET && block->first_time > settled_time(feed) &&
	    park(feed, block, err))
		return -1;
	if (hold(feed, sizeof(*block) + (block->bytes ? contents_size(block) : 0), err))
		return -1;
	feed->framed += block->size;
	sorter__add(&feed->sorter, TAKE(block));
	return 0;
}

static int drain(struct feed *feed, struct batch *batch, struct error *err)
{
	struct block *parked;

	do {
		u32 accounted = batch->nr_finished;

		parked = sorter__drain(&feed->sorter, settled_time(feed), batch);
		for (; accounted < batch->nr_finished; accounted++) {
			feed->held -=
				sizeof(struct block) + contents_size(batch->finished[accounted]);
			feed->delivered += batch->finished[accounted]->size;
		}
		if (parked && unpark(feed, parked, err))
			return -1;
	} while (parked);
	return 0;
}

static u64 progress(const struct feed *feed)
{
	u64 consumed = feed->passed + (feed->framing ? feed->framer.plain.place.offset : 0);

	return (u64)((double)consumed * (double)feed->delivered / (double)MAX(feed->framed, 1));
}

int feed__fill(struct feed *feed, struct batch *batch, bool eager, struct error *err)
{
	batch__clear(batch);
	for (;;) {
		if (drain(feed, batch, err))
			return -1;
		if (batch__is_full(batch) || (eager && batch->nr_records) ||
		    settled_time(feed) == UINT64_MAX)
			break;
		if (read_block(feed, err))
			return -1;
	}
	batch->progress = progress(feed);
	return batch->nr_records > 0;
}
