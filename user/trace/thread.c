// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gives a thread its buffer, and hands that to the recorder. Nothing here calls malloc(). */
#include "thread.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

__thread struct thread *stackpulse_trace_current_set;

static pthread_key_t exit_key;
static bool has_exit_key;
static uint32_t missed_threads;

static void drop_buffer(struct thread *self)
{
	STORE(self->set.count, 0);
	self->serial = 0;
	self->limit = 0;
	set_depth(self, 0);
	if (self->buffer)
		munmap(self->buffer, self->buffer_size);
	self->buffer = NULL;
}

static void leave(void *data)
{
	struct thread *self = data;

	STORE(stackpulse_trace_current_set, NULL);
	BARRIER();
	if (self->buffer)
		__atomic_store_n(&self->buffer->end, trace_time(self->mode), __ATOMIC_RELEASE);
	drop_buffer(self);
	munmap(self, sizeof(*self));
}

/* The wiped state would do, but a profiler cannot read a page that nothing has touched. */
static void touch_in_child(void)
{
	if (stackpulse_trace_current_set)
		STORE(stackpulse_trace_current_set->set.count, 0);
	missed_threads = 0;
}

static __attribute__((constructor(101))) void follow_threads(void)
{
	has_exit_key = !pthread_key_create(&exit_key, leave);
	pthread_atfork(NULL, NULL, touch_in_child);
}

static struct thread *new_thread(void)
{
	struct thread *self = mmap(NULL, sizeof(*self), PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (self == MAP_FAILED)
		return NULL;
	/* Unlike a fork handler, this also covers _Fork() and clone(). */
	if (madvise(self, sizeof(*self), MADV_WIPEONFORK)) {
		munmap(self, sizeof(*self));
		return NULL;
	}
	if (has_exit_key)
		pthread_setspecific(exit_key, self);
	STORE(self->set.count, 0);
	BARRIER();
	STORE(stackpulse_trace_current_set, self);
	return self;
}

/* The process may be gone before the recorder can ask. */
static void identify(struct trace_identity *identity, uint32_t mode)
{
	int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, identity->cmdline, sizeof(identity->cmdline) - 1);

	if (fd >= 0)
		close(fd);
	for (ssize_t i = 0; i < size - 1; i++)
		if (!identity->cmdline[i])
			identity->cmdline[i] = ' ';
	if (readlink("/proc/self/exe", identity->exe, sizeof(identity->exe) - 1) < 0)
		*identity->exe = 0;
	prctl(PR_GET_NAME, identity->comm);
	identity->magic = TRACE_MAGIC;
	identity->pid = getpid();
	identity->tid = gettid();
	identity->missed_threads = __atomic_exchange_n(&missed_threads, 0, __ATOMIC_RELAXED);
	identity->start = trace_time(mode);
}

/* Returns the socket, or -1. Once the recorder is gone, anyone can take its address. */
static int call_recorder(const struct trace_invitation *invitation)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t size = trace_socket_address(invitation, &address);
	socklen_t peer_size = sizeof(struct ucred);
	struct ucred peer;
	bool connected;

	if (fd < 0)
		return -1;
	connected = !connect(fd, (struct sockaddr *)&address, size);
	if (connected && !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) &&
	    peer.uid == invitation->recorder_uid)
		return fd;
	if (connected || errno != EAGAIN)
		stackpulse_trace_withdraw(invitation->serial);
	close(fd);
	return -1;
}

static bool send_buffer(int recorder, int fd, struct trace_invitation *invitation)
{
	char control[CMSG_SPACE(sizeof(fd))] __attribute__((aligned(sizeof(size_t)))) = { 0 };
	struct iovec secret = { invitation->secret, sizeof(invitation->secret) };
	struct msghdr message = { .msg_iov = &secret,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *rights = (struct cmsghdr *)control;

	rights->cmsg_len = CMSG_LEN(sizeof(fd));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	return sendmsg(recorder, &message, MSG_NOSIGNAL) > 0;
}

static struct trace_buffer *map_buffer(int fd, size_t size)
{
	struct rlimit limit;
	void *buffer;

	/* Going past this limit would kill the program. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size || ftruncate(fd, size) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return NULL;
	buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (buffer == MAP_FAILED)
		return NULL;
	/* A child may become another user. */
	madvise(buffer, size, MADV_DONTFORK);
	madvise(buffer, size, MADV_DONTDUMP);
	return buffer;
}

static bool hand_over(struct thread *self, struct trace_invitation *invitation)
{
	int recorder = call_recorder(invitation);
	bool sent = false;
	int fd;

	if (recorder < 0)
		return false;
	fd = memfd_create("stackpulse-trace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd >= 0) {
		self->buffer_size = trace_buffer_size(invitation);
		self->buffer = map_buffer(fd, self->buffer_size);
		if (self->buffer) {
			identify(&self->buffer->identity, invitation->mode);
			sent = send_buffer(recorder, fd, invitation);
		}
		close(fd);
	}
	close(recorder);
	return sent;
}

static void start_recording(struct thread *self, const struct trace_invitation *invitation)
{
	self->serial = invitation->serial;
	self->mode = invitation->mode;
	self->mask = invitation->records - 1;
	self->head = self->unlogged = 0;
	self->after_gap = UINT64_MAX;
	/* Handles from before a fork, or from another thread, must not match. */
	self->last_handle = self->buffer->identity.start * 0x9e3779b97f4a7c15 << 8;
	memset(self->described, 0, sizeof(self->described));

	memcpy(self->key, TRACE_LABEL_KEY, sizeof(self->key));
	self->label.key = self->key;
	self->label.key_size = sizeof(self->key);
	self->label.value = self->hashes;
	self->set.slots = &self->label;
	self->set.capacity = 1;
	BARRIER();
	STORE(self->set.count, 1);
}

static struct thread *answer(struct thread *self)
{
	struct trace_invitation invitation;

	if (self->buffer && LOAD(self->buffer->closed))
		stackpulse_trace_withdraw(self->serial);
	drop_buffer(self);
	stackpulse_trace_read_invitation(&invitation);
	if (!invitation.serial || invitation.serial == self->refused)
		return NULL;
	if (hand_over(self, &invitation)) {
		start_recording(self, &invitation);
		return self;
	}
	self->refused = invitation.serial;
	__atomic_add_fetch(&missed_threads, 1, __ATOMIC_RELAXED);
	drop_buffer(self);
	return NULL;
}

struct thread *stackpulse_trace_join(void)
{
	struct thread *self = stackpulse_trace_current_set;
	uint32_t serial = LOAD(stackpulse_trace_recording);
	int saved_errno = errno, cancel_state;
	sigset_t all, before;

	if (self && self->busy) {
		if (self->buffer)
			ADD(self->buffer->unrecorded, 1);
		return NULL;
	}
	if (is_current(self))
		return self;
	if (!serial || (self && self->refused == serial))
		return NULL;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	self = stackpulse_trace_current_set ?: new_thread();
	if (self && !is_current(self)) {
		/* The program may have put marks into what this calls. */
		set_busy(self, true);
		self = answer(self);
		set_busy(stackpulse_trace_current_set, false);
	}
	pthread_setcancelstate(cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = saved_errno;
	return self;
}
