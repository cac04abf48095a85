/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The runtimes, in the order in which they are asked. Each stands for a runtime_NAME. */
RUNTIME(go)
RUNTIME(hotspot)
RUNTIME(label_sets)
RUNTIME(python)
RUNTIME(v8)
/* Last, since it takes all generated code that is left. */
RUNTIME(jit)
