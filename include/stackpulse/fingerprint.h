/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The fingerprint of a list's object, for the module and for readers alike. A reader that comes
 * later can tell by it whether the process still has the same object at that address.
 *
 * A text's digest starts as its index plus one. Each of its words is mixed in, up to the one with
 * the NUL, which is cleared from there on; or up to STACKPULSE_MAX_TEXT bytes. If it has wide
 * characters, the whole words that hold those are mixed in instead, up to the same limit. A text
 * that cannot be read, as on a page of a file that the process has never touched, has the digest 0.
 */
#ifndef STACKPULSE_FINGERPRINT_H
#define STACKPULSE_FINGERPRINT_H

#include <stackpulse/abi.h>

static inline __attribute__((__always_inline__)) __u64 stackpulse_mix(__u64 state, __u64 word)
{
	__u64 product = (state ^ word) * 0x9e3779b97f4a7c15ULL;

	return product << 32 | product >> 32;
}

/* How many words of wide characters a digest covers, by a text's @form and @length. */
static inline __u64 stackpulse_wide_words(const struct stackpulse_wide_text *wide, __u64 form,
					  __u64 length)
{
	__u64 size = form >> wide->narrow_bit & 1 ? 0 : length * (form >> wide->width_bit & 7);

	return ((size < STACKPULSE_MAX_TEXT ? size : STACKPULSE_MAX_TEXT) + 7) / 8;
}

/* @texts is the exclusive or of their digests. */
static inline __attribute__((__always_inline__)) __u64
stackpulse_fingerprint(__u64 object, const __u64 marks[STACKPULSE_OBJECT_MARKS], __u64 texts)
{
	__u64 state = stackpulse_mix(stackpulse_mix(texts, object), marks[0]);

	return (stackpulse_mix(state, marks[1]) | 2) & ~STACKPULSE_OBJECT_IS_NEW;
}

#endif
