// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"

#define READ_STEP (128u << 10)
#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define MAX_COPY (UINT64_C(16) << 30)

uint64_t import_ns_of(struct statx_timestamp time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

struct import_input *import_input_open(const char *path)
{
	bool is_standard = !strcmp(path, "-");
	int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct import_input *input;
	struct statx status;

	if (fd < 0)
		return NULL;
	input = g_new0(struct import_input, 1);
	input->name = g_strdup(is_standard ? "standard input" : path);
	input->fd = fd;
	input->written_epoch_ns = g_get_real_time() * 1000;
	if (!statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_MTIME | STATX_BTIME, &status) &&
	    S_ISREG(status.stx_mode)) {
		input->is_regular = !lseek(fd, 0, SEEK_CUR);
		input->written_epoch_ns = import_ns_of(status.stx_mtime);
		if (status.stx_mask & STATX_BTIME)
			input->created_epoch_ns = import_ns_of(status.stx_btime);
	}
	return input;
}

void import_input_close(struct import_input *input)
{
	if (input->fd >= 0)
		close(input->fd);
	inflateEnd(&input->inflater);
	buffer_release(&input->window);
	buffer_release(&input->packed);
	g_free(input->problem);
	g_free(input->name);
	g_free(input);
}

/* Takes @problem, which may be NULL. */
static void end(struct import_input *input, char *problem)
{
	input->at_end = true;
	if (input->problem)
		g_free(problem);
	else
		input->problem = problem;
}

static bool read_into(struct import_input *input, struct buffer *buffer)
{
	ssize_t count =
		TEMP_FAILURE_RETRY(read(input->fd, buffer_reserve(buffer, READ_STEP), READ_STEP));

	if (count <= 0)
		end(input,
		    count ? g_strdup_printf("%s; name a file that can be read", g_strerror(errno))
			  : NULL);
	buffer->size += MAX(count, 0);
	return count > 0;
}

static void inflate_more(struct import_input *input)
{
	z_stream *stream = &input->inflater;
	int result;

	if (!stream->avail_in) {
		input->packed.size = 0;
		if (!read_into(input, &input->packed)) {
			if (input->in_member)
				end(input,
				    g_strdup(
					    "it is cut short within its gzip stream; copy it again"));
			return;
		}
		stream->next_in = input->packed.data;
		stream->avail_in = input->packed.size;
	}
	stream->next_out = buffer_reserve(&input->window, READ_STEP);
	stream->avail_out = READ_STEP;
	result = inflate(stream, Z_NO_FLUSH);
	input->window.size += READ_STEP - stream->avail_out;
	input->in_member = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		inflateReset(stream);
	else if (result != Z_OK)
		end(input, g_strdup("its gzip stream is damaged; copy it again"));
}

const uint8_t *import_input_peek(struct import_input *input, size_t *size)
{
	struct buffer *window = &input->window;

	if (window->size - input->used < *size && input->used) {
		window->size -= input->used;
		memmove(window->data, window->data + input->used, window->size);
		input->used = 0;
	}
	while (window->size - input->used < *size && !input->at_end) {
		if (input->is_gzip)
			inflate_more(input);
		else
			read_into(input, window);
	}
	*size = window->size - input->used;
	return *size ? window->data + input->used : (const uint8_t *)"";
}

const uint8_t *import_input_take(struct import_input *input, size_t size)
{
	size_t there = size;
	const uint8_t *bytes = import_input_peek(input, &there);

	if (there < size)
		return NULL;
	input->used += size;
	input->offset += size;
	return bytes;
}

bool import_input_skip(struct import_input *input, uint64_t size)
{
	for (size_t step; (step = MIN(size, READ_STEP)); size -= step)
		if (!import_input_take(input, step))
			return false;
	return true;
}

void import_input_undo_gzip(struct import_input *input)
{
	size_t size = strlen(GZIP_MAGIC);
	const uint8_t *head = import_input_peek(input, &size);

	if (size < strlen(GZIP_MAGIC) || memcmp(head, GZIP_MAGIC, strlen(GZIP_MAGIC)) != 0)
		return;
	if (inflateInit2(&input->inflater, GZIP_WINDOW_BITS) != Z_OK)
		g_error("out of memory");
	input->packed = input->window;
	input->window = (struct buffer){ 0 };
	input->inflater.next_in = input->packed.data;
	input->inflater.avail_in = input->packed.size;
	input->is_gzip = true;
	input->is_regular = input->at_end = false;
}

static bool copy_rest(struct import_input *input, int fd)
{
	for (size_t size = 1; input->offset < MAX_COPY; size = 1) {
		const uint8_t *bytes = import_input_peek(input, &size);
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, size));

		if (!size || written < 0)
			return !size;
		import_input_take(input, written);
	}
	errno = EFBIG;
	return false;
}

bool import_input_make_regular(struct import_input *input)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "spctl-XXXXXX", NULL);
	int fd;

	if (input->is_regular)
		return true;
	fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (fd < 0 || unlink(path) || !copy_rest(input, fd) || lseek(fd, 0, SEEK_SET))
		end(input, g_strdup_printf("it needs a copy in %s: %s; name the plain file",
					   g_get_tmp_dir(), g_strerror(errno)));
	close(input->fd);
	input->fd = fd;
	input->window.size = input->used = input->offset = 0;
	input->is_gzip = false;
	input->at_end = input->problem;
	return input->is_regular = !input->problem;
}
