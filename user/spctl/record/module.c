// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/module.h"

#include <string.h>
#include <unistd.h>

/* Not the caller's PATH: sbin is often missing from it, and this runs as root. */
#define MODPROBE "/sbin/modprobe"

static const char *remedy_for(const char *complaint)
{
	if (strstr(complaint, "Key was rejected") || strstr(complaint, "Required key not available"))
		return "this kernel takes only signed modules; enrol DKMS's key with "
		       "`sudo mokutil --import /var/lib/dkms/mok.pub` and reboot";
	if (strstr(complaint, "not found"))
		return "install it for this kernel with `sudo make install`";
	return geteuid() ? "run spctl as root (sudo)" : "`dmesg` has the kernel's reason";
}

bool module_load(GError **error)
{
	g_autoptr(GError) spawn_error = NULL;
	g_autofree char *complaint = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char *[]){ MODPROBE, "stackpulse", NULL },
			  (char *[]){ "LC_ALL=C", NULL }, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
			  NULL, &complaint, &status, &spawn_error)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NODEV,
			    "the stackpulse module is not loaded, and there is no %s; install kmod",
			    MODPROBE);
		return false;
	}
	if (status)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NODEV,
			    "the stackpulse module is not loaded (%s); %s",
			    g_strdelimit(g_strstrip(complaint), "\n", ' '), remedy_for(complaint));
	return !status;
}
