/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The live view's layout, and its keys. The terminal must be open. */
#pragma once

#include "top/view.h"

void screen_draw(struct view *view);

enum screen_input {
	SCREEN_NO_KEY,
	SCREEN_CHANGED,
	SCREEN_QUIT,
};

/* Acts on the keys that have come, without waiting for any. */
enum screen_input screen_take_keys(struct view *view);
