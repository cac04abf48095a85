/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Which files a recording can make us read. It could name /etc/shadow, and what is read may end up
 * on a page that goes back to the recording's maker. So a file must look like source code. Unless
 * our user has named a folder that holds it, its mode must also let everybody read it, and root
 * opens it with the rights of the recording's owner.
 */
#pragma once

#include "symbol/rights.h"

#include <glib.h>

#define SOURCE_MAX_MIB 16

struct source_text {
	GString *bytes; /* the caller's to free; NULL if the file is absent or refused */
	uint64_t changed_ns;
	const char *refusal; /* why, and the remedy */
};

struct rights source_rights_of_user(uid_t uid);

/* @folder is the one that our user has named and that @path begins with, or NULL. */
struct source_text source_read(const char *path, const char *folder, const struct rights *rights);

/* For a file that debuginfod has fetched. */
struct source_text source_read_trusted(const char *path);
