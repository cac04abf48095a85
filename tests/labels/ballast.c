// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* More TLS than glibc's spare static area holds, and aligned to a page. */
__thread char ballast[4099] __attribute__((aligned(4096)));
