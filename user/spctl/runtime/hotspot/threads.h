/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tells a JVM's own threads by the names that it gives them. */
#pragma once

/* The frame that their stacks begin with, or NULL for any other thread. */
const char *jvm_thread_marker(const char *comm);
