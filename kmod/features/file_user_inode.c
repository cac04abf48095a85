// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Compiles from Linux 6.8 on. */
#include <linux/fs.h>

const void *probe = file_user_inode;
