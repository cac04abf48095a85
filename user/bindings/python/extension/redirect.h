/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Redirects the calls that other libraries make to a function, in their global offset tables. */
#pragma once

struct redirection {
	const char *name;
	void *replacement;
};

/*
 * Changes the library that was loaded from @path, or all if that is NULL, but never this one. The
 * list ends with a NULL name. A table that cannot be made writable stays as it is.
 */
void redirect_imports(const char *path, const struct redirection *redirections);
