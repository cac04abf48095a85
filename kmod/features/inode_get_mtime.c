// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Compiles from Linux 6.7 on. */
#include <linux/fs.h>

void *probe = inode_get_mtime;
