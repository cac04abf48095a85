/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_VERSION_H
#define STACKPULSE_VERSION_H

/* The release, shared by the module, the library and spctl. */
#define STACKPULSE_VERSION "0.1.0"

#endif
