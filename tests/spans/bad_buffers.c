// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Under `spctl record`, sends it buffers that libstackpulse-trace never would. */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../user/trace/layout.h"

static struct trace_invitation invitation;

static void read_invitation(void)
{
	const char *text = getenv(TRACE_VARIABLE);

	assert(text);
	for (size_t i = 0; i < sizeof(invitation); i++)
		((uint8_t *)&invitation)[i] =
			strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
}

/* Returns once spctl has hung up. */
static void send_buffer(int fd, uint64_t error_in_secret)
{
	uint64_t secret[] = { invitation.secret[0], invitation.secret[1] ^ error_in_secret };
	char control[CMSG_SPACE(sizeof(fd))] __attribute__((aligned(8))) = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ secret, sizeof(secret) },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct sockaddr_un address;
	socklen_t size = trace_socket_address(&invitation, &address);
	int recorder = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	*(struct cmsghdr *)control =
		(struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA((struct cmsghdr *)control), &fd, sizeof(fd));
	if (connect(recorder, (struct sockaddr *)&address, size) ||
	    sendmsg(recorder, &message, 0) < 0 || read(recorder, secret, 1) > 0)
		abort();
	close(recorder);
}

/* It has one point, called @name. */
static struct trace_buffer *make_buffer(const char *name, int seals, int *fd)
{
	size_t size = trace_buffer_size(&invitation);
	struct trace_buffer *buffer;

	*fd = memfd_create("bad", MFD_ALLOW_SEALING);
	if (ftruncate(*fd, size) || fcntl(*fd, F_ADD_SEALS, seals))
		abort();
	buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	buffer->identity.magic = TRACE_MAGIC;
	buffer->notes[0].id = 1;
	snprintf(buffer->notes[0].name, sizeof(buffer->notes[0].name), "%s", name);
	buffer->note_head = buffer->totals[1].count = 1;
	return buffer;
}

/* Goes on changing it while spctl reads. */
static void scribble(struct trace_buffer *buffer)
{
	uint64_t *words = (uint64_t *)buffer;
	size_t count = trace_buffer_size(&invitation) / sizeof(*words);

	for (int round = 0; round < 50; round++) {
		for (size_t i = 0; i < count; i += 1 + random() % 8)
			words[i] = (uint64_t)random() << (random() % 40) >> (random() % 32);
		buffer->head = round * 100 + (round % 7 ? 0 : 1ULL << 40);
		buffer->note_head = round * 10;
		buffer->end = 0;
		usleep(2000);
	}
}

int main(void)
{
	struct trace_buffer *buffer;
	int fd;

	read_invitation();
	make_buffer("honest", F_SEAL_SHRINK, &fd);
	send_buffer(fd, 0);
	make_buffer("wrong secret", F_SEAL_SHRINK, &fd);
	send_buffer(fd, 1);
	make_buffer("unsealed", 0, &fd);
	send_buffer(fd, 0);
	if (ftruncate(fd, 0) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		abort();
	send_buffer(fd, 0);
	send_buffer(open("/dev/null", O_RDWR), 0);
	buffer = make_buffer("scribbled", F_SEAL_SHRINK, &fd);
	send_buffer(fd, 0);
	scribble(buffer);
	return 0;
}
