/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The waits of goroutines. */
#pragma once

#include "runtime/tasks.h"

extern const struct runtime_tasks go_goroutines;
