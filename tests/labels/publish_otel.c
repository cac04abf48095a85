// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "otel_writer.h"
#include "publish.h"

struct thread_context {
	uint8_t trace_id[16];
	uint8_t span_id[8];
	uint8_t valid;
	uint8_t flags;
	uint16_t size;
	uint8_t attributes[6];
};

__thread struct thread_context *otel_thread_ctx_v1;
__thread char otel_padding[3] __attribute__((aligned(64))) = { 1 };

#ifndef NO_PROCESS_CONTEXT
static __attribute__((constructor)) void describe_process(void)
{
	static struct message payload;
	struct message resource = { 0 };

	put_pair(&resource, 1, "service.name", string_value("shop"));
	payload = context_payload(resource, "tls_v1", (const char *[]){ "unused", "case", NULL });
	publish_context(&payload);
}
#endif

void publish(char letter)
{
	static __thread struct thread_context record;

	/* The key has two entries, of which the last counts. */
	record = (struct thread_context){
		.trace_id = { 0x01, [15] = 0xef },
		.span_id = { 0xab, [7] = letter },
		.valid = letter != 0,
		.size = sizeof(record.attributes),
		.attributes = { 1, 1, 'x', 1, 1, letter },
	};
	otel_thread_ctx_v1 = &record;
}
