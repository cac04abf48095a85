// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Preloaded into debuginfod, which has no option to listen on loopback alone. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} local;

	memcpy(&local, address.__sockaddr__, size);
	if (local.any.ss_family == AF_INET)
		inet_pton(AF_INET, "127.0.0.1", &local.v4.sin_addr);
	if (local.any.ss_family == AF_INET6)
		inet_pton(AF_INET6, "::ffff:127.0.0.1", &local.v6.sin6_addr);
	return syscall(SYS_bind, fd, &local, size);
}
