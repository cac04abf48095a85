/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Moves a virtual thread's labels from carrier to carrier, on the JVM's mount and unmount events.
 */
#pragma once

#include <jni.h>

#include "layers.h"

/* False if this JVM has no such events, and virtual threads can then have no layers. */
bool virtual_follow(JavaVM *vm);

/*
 * Whether the calling virtual thread was seen as it mounted. Only then is it sure to be seen as it
 * unmounts, so only then are its labels shown.
 */
bool virtual_is_followed(void);

/* Shows a platform thread's layers, whenever it carries no virtual thread. */
void virtual_show_carrier(struct layers *layers);

/* Makes the layers of @current, the calling thread, which last until it ends. NULL on failure. */
struct layers *virtual_new_layers(jobject current);
