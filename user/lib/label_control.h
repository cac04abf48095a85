/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The netlink commands that register label sources. */
#pragma once

#include "control.h"

struct sp_label_source {
	enum stackpulse_label_format format;
	int64_t offset;
};

int sp_control_set_labels(struct sp_control *control, const struct sp_identity *identity,
			  const struct sp_label_source *sources, size_t count);
