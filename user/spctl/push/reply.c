// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "push/reply.h"

#include <stdlib.h>
#include <string.h>

#include "format/packing.h"
#include "otlp.pb-c.h"
#include "push/post_protocol.h"

#define MAX_QUOTED_SIZE 400
#define GRPC_FRAME_HEAD 5
#define GRPC_TRAILER_FLAG 0x80
#define CHECK_URL "check the URL"
#define CHECK_CREDENTIALS "check the file of headers"

enum grpc_code {
	GRPC_OK = 0,
	GRPC_CANCELLED = 1,
	GRPC_UNKNOWN = 2,
	GRPC_DEADLINE_EXCEEDED = 4,
	GRPC_NOT_FOUND = 5,
	GRPC_PERMISSION_DENIED = 7,
	GRPC_RESOURCE_EXHAUSTED = 8,
	GRPC_ABORTED = 10,
	GRPC_UNIMPLEMENTED = 12,
	GRPC_INTERNAL = 13,
	GRPC_UNAVAILABLE = 14,
	GRPC_UNAUTHENTICATED = 16,
};

void reply_clear(struct reply *reply)
{
	g_clear_pointer(&reply->message, g_free);
}

static char *text_of(ProtobufCBinaryData bytes)
{
	return g_strndup((const char *)bytes.data, bytes.len);
}

static char *find_header(const char *headers, const char *name)
{
	g_auto(GStrv) lines = g_strsplit(headers, "\n", 0);
	size_t length = strlen(name);

	for (char **line = lines; *line; line++)
		if (!g_ascii_strncasecmp(*line, name, length) && (*line)[length] == ':')
			return g_strdup(g_strstrip(*line + length + 1));
	return NULL;
}

static bool has_type(const char *headers, const char *type)
{
	g_autofree char *found = find_header(headers, "content-type");

	return found && !g_ascii_strncasecmp(found, type, strlen(type));
}

/* @quoted, the server's own words, and @remedy may be NULL. */
static struct reply failure(enum outcome outcome, const char *what, const char *quoted,
			    const char *remedy)
{
	g_autofree char *words = g_strstrip(g_strndup(quoted ?: "", MAX_QUOTED_SIZE));
	GString *message = g_string_new(what);

	if (*words)
		g_string_append_printf(message, " (%s)", words);
	if (remedy)
		g_string_append_printf(message, "; %s", remedy);
	return (struct reply){ outcome, .message = g_string_free(message, FALSE) };
}

static enum outcome outcome_of_status(enum protocol protocol, unsigned status)
{
	if (status == 408 || status == 429 || (status >= 502 && status <= 504))
		return OUTCOME_LATER;
	if (status == 413)
		return OUTCOME_TOO_LARGE;
	/* OTLP forbids sending again after any other failure of the server's. */
	if (status >= 500)
		return protocol == PROTOCOL_OTLP ? OUTCOME_REFUSED : OUTCOME_FAULT;
	return status == 400 || status == 409 || status == 422 ? OUTCOME_REFUSED : OUTCOME_SETUP;
}

static char *words_of(const char *headers, ProtobufCBinaryData body)
{
	Otlp__Status *status;
	char *words;

	if (has_type(headers, "text/html"))
		return NULL;
	if (!has_type(headers, "application/x-protobuf"))
		return text_of(body);
	status = otlp__status__unpack(NULL, body.len, body.data);
	if (!status)
		return NULL;
	words = g_strdup(status->message);
	otlp__status__free_unpacked(status, NULL);
	return words;
}

static struct reply judge_status(enum protocol protocol, unsigned status, const char *headers,
				 ProtobufCBinaryData body)
{
	enum outcome outcome = outcome_of_status(protocol, status);
	g_autofree char *what = g_strdup_printf("HTTP status %u", status);
	g_autofree char *words = words_of(headers, body);
	const char *remedy = status == 401 || status == 403 ? CHECK_CREDENTIALS
			     : status / 100 == 3 ? "redirects are not followed, so " CHECK_URL
						 : CHECK_URL;

	return failure(outcome, what, words, outcome == OUTCOME_SETUP ? remedy : NULL);
}

/* gRPC-Web puts the status in the body's last frame, or among the headers if there is no body. */
static char *find_trailers(const char *headers, ProtobufCBinaryData body)
{
	while (body.len >= GRPC_FRAME_HEAD) {
		uint8_t flags = body.data[0];
		uint32_t length;

		memcpy(&length, body.data + 1, sizeof(length));
		body.data += GRPC_FRAME_HEAD;
		body.len -= GRPC_FRAME_HEAD;
		length = MIN(GUINT32_FROM_BE(length), body.len);
		if (flags & GRPC_TRAILER_FLAG)
			return text_of((ProtobufCBinaryData){ length, body.data });
		body.data += length;
		body.len -= length;
	}
	return g_strdup(headers);
}

static struct reply judge_grpc(const char *headers, ProtobufCBinaryData body)
{
	g_autofree char *trailers = find_trailers(headers, body);
	g_autofree char *code = find_header(trailers, "grpc-status");
	g_autofree char *escaped = find_header(trailers, "grpc-message");
	g_autofree char *words = g_uri_unescape_string(escaped, NULL);
	g_autofree char *what = g_strconcat("gRPC status ", code, NULL);
	guint64 number;

	if (!code || !g_ascii_string_to_unsigned(code, 10, 0, INT_MAX, &number, NULL))
		return failure(OUTCOME_SETUP, "the answer has no gRPC status", NULL, CHECK_URL);
	switch (number) {
	case GRPC_OK:
		return (struct reply){ .outcome = OUTCOME_ACCEPTED };
	case GRPC_RESOURCE_EXHAUSTED:
		return failure(words && strstr(words, "larger than max") ? OUTCOME_TOO_LARGE
									 : OUTCOME_LATER,
			       what, words, NULL);
	case GRPC_CANCELLED:
	case GRPC_DEADLINE_EXCEEDED:
	case GRPC_ABORTED:
	case GRPC_UNAVAILABLE:
		return failure(OUTCOME_LATER, what, words, NULL);
	case GRPC_UNKNOWN:
	case GRPC_INTERNAL:
		return failure(OUTCOME_FAULT, what, words, NULL);
	case GRPC_NOT_FOUND:
	case GRPC_UNIMPLEMENTED:
		return failure(OUTCOME_SETUP, what, words, CHECK_URL);
	case GRPC_PERMISSION_DENIED:
	case GRPC_UNAUTHENTICATED:
		return failure(OUTCOME_SETUP, what, words, CHECK_CREDENTIALS);
	default:
		return failure(OUTCOME_REFUSED, what, words, NULL);
	}
}

static struct reply judge_otlp(ProtobufCBinaryData body)
{
	Otlp__Response *response = otlp__response__unpack(NULL, body.len, body.data);
	struct reply reply = { .outcome = OUTCOME_ACCEPTED };

	if (!response)
		return reply;
	if (response->partial_success && response->partial_success->rejected_profiles)
		reply = failure(OUTCOME_REFUSED, "only a part was accepted",
				response->partial_success->error_message, NULL);
	otlp__response__free_unpacked(response, NULL);
	return reply;
}

static struct reply judge(enum protocol protocol, unsigned status, const char *headers,
			  ProtobufCBinaryData body)
{
	if (status / 100 != 2)
		return judge_status(protocol, status, headers, body);
	/* A server's own user interface answers any path so, as does a login page. */
	if (has_type(headers, "text/html"))
		return failure(OUTCOME_SETUP, "the answer is a web page", NULL, CHECK_URL);
	if (protocol == PROTOCOL_PARCA)
		return judge_grpc(headers, body);
	if (protocol == PROTOCOL_OTLP)
		return judge_otlp(body);
	return (struct reply){ .outcome = OUTCOME_ACCEPTED };
}

struct reply reply_judge(enum protocol protocol, GVariant *answer)
{
	g_autoptr(GVariant) head = NULL;
	g_autoptr(GVariant) rest = NULL;
	g_autoptr(GBytes) head_bytes = NULL;
	g_autoptr(GBytes) body = NULL;
	g_autofree char *headers = NULL;
	gint64 retry_after_s;
	struct reply reply;
	guint32 status;

	g_variant_get(answer, POST_ANSWER_TYPE, &status, &retry_after_s, &head, &rest);
	head_bytes = g_variant_get_data_as_bytes(head);
	body = g_variant_get_data_as_bytes(rest);
	headers = text_of(binary_data_of(head_bytes));
	reply = judge(protocol, status, headers, binary_data_of(body));
	reply.retry_after_s = MAX(retry_after_s, 0);
	return reply;
}
