// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "snapshot.h"

#include <errno.h>
#include <stdlib.h>

#include "procfs.h"

struct scan {
	struct sp_snapshot *snapshot;
	struct sp_files *files;
	bool failed;
};

static void scan_area(void *data, const struct sp_area *area)
{
	struct scan *scan = data;

	if (!sp_space_add_area(&scan->snapshot->space, scan->files, scan->snapshot->tid, area))
		scan->failed = true;
}

int sp_snapshot_take(struct sp_snapshot *snapshot, struct sp_control *control,
		     struct sp_files *files, uint32_t pid)
{
	struct scan scan = { snapshot, files, false };
	int err;

	*snapshot = (struct sp_snapshot){ 0 };
	err = sp_control_identify(control, pid, &snapshot->identity);
	if (err)
		return err == -ESRCH ? err : -EAGAIN;
	snapshot->tid = sp_procfs_live_thread(pid);
	snapshot->exe = sp_procfs_exe(snapshot->tid);
	if (!snapshot->exe)
		return -ESRCH;
	if (sp_procfs_each_area(snapshot->tid, scan_area, &scan) && !scan.failed &&
	    sp_control_is_current(control, &snapshot->identity))
		return 0;
	sp_snapshot_clear(snapshot);
	return -EAGAIN;
}

void sp_snapshot_clear(struct sp_snapshot *snapshot)
{
	sp_space_clear(&snapshot->space);
	free(snapshot->exe);
}
