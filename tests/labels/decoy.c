// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Linked with a writer whose symbols are hidden, this makes a library with the TLS of a label
 * library but no ABI. A reader that looks where the real one was finds the label Z.
 */
#include "publish.h"

static __attribute__((constructor)) void set_decoy(void)
{
	publish('Z');
}
