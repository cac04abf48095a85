// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "sideband.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "event.h"

/* Within the locked memory that perf allows any user for each CPU. */
#define DATA_SIZE (512 << 10)

struct map_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, lost;
};

int sp_sideband_open(struct sp_sideband *sideband, unsigned int cpu)
{
	/* No build_id: it would replace the inode, which proves that we open the right file. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		/* Wake at once, to open files and register labels while the process is young. */
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	int fd = sp_perf_event_open(&attr, -1, cpu);
	void *page;
	int err;

	if (fd < 0)
		return -errno;
	page = mmap(NULL, getpagesize() + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		err = -errno;
		close(fd);
		return err;
	}
	*sideband = (struct sp_sideband){ .fd = fd, .page = page };
	return 0;
}

void sp_sideband_close(struct sp_sideband *sideband)
{
	if (!sideband->page)
		return;
	munmap(sideband->page, getpagesize() + DATA_SIZE);
	close(sideband->fd);
	*sideband = (struct sp_sideband){ 0 };
}

void sp_sideband_refresh(struct sp_sideband *sideband)
{
	if (!sideband->page)
		return;
	sideband->head = __atomic_load_n(&sideband->page->data_head, __ATOMIC_ACQUIRE);
	/* Perf reports a loss only with its next record, which may be long in coming. */
	if (sideband->head - sideband->tail > DATA_SIZE - sizeof(((struct sp_change *)0)->record))
		sideband->overflowed = true;
}

static void copy_out(const struct sp_sideband *sideband, void *to, uint64_t position, size_t size)
{
	const uint8_t *data = (uint8_t *)sideband->page + sideband->page->data_offset;
	size_t start = position % DATA_SIZE;
	size_t before_wrap = MIN(size, DATA_SIZE - start);

	memcpy(to, data + start, before_wrap);
	memcpy((uint8_t *)to + before_wrap, data, size - before_wrap);
}

static size_t next_size(const struct sp_sideband *sideband)
{
	struct perf_event_header header;

	copy_out(sideband, &header, sideband->tail, sizeof(header));
	return header.size;
}

bool sp_sideband_peek_time(const struct sp_sideband *sideband, uint64_t *time)
{
	if (sideband->tail == sideband->head)
		return false;
	copy_out(sideband, time, sideband->tail + next_size(sideband) - sizeof(*time),
		 sizeof(*time));
	return true;
}

static enum sp_change_kind decode(struct sp_change *change)
{
	const struct task_record *task = (void *)change->record;
	const struct map_record *map = (void *)change->record;

	change->pid = task->pid;
	switch (task->header.type) {
	case PERF_RECORD_MMAP2:
		change->area = (struct sp_area){
			.start = map->start,
			.end = map->start + map->size,
			.offset = map->offset,
			.device = makedev(map->major, map->minor),
			.inode = map->inode,
			.inode_generation = map->inode_generation,
			.path = map->path,
		};
		return SP_CHANGE_MAP;
	case PERF_RECORD_COMM:
		return task->header.misc & PERF_RECORD_MISC_COMM_EXEC ? SP_CHANGE_EXEC
								      : SP_CHANGE_NONE;
	case PERF_RECORD_FORK:
		change->parent = task->parent_pid;
		return task->pid == task->tid ? SP_CHANGE_FORK : SP_CHANGE_NONE;
	case PERF_RECORD_EXIT:
		return task->pid == task->tid ? SP_CHANGE_LEADER_EXIT : SP_CHANGE_NONE;
	case PERF_RECORD_LOST:
		change->lost = ((struct lost_record *)change->record)->lost;
		return SP_CHANGE_LOST;
	default:
		return SP_CHANGE_NONE;
	}
}

void sp_sideband_take(struct sp_sideband *sideband, struct sp_change *change)
{
	size_t size = next_size(sideband);

	sp_sideband_peek_time(sideband, &change->time);
	copy_out(sideband, change->record, sideband->tail, MIN(size, sizeof(change->record)));
	change->kind = decode(change);
	sideband->tail += size;
	__atomic_store_n(&sideband->page->data_tail, sideband->tail, __ATOMIC_RELEASE);
}
