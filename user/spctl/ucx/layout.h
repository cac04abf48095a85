/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The profile files of UCX, versions 2 and 3. They are in the byte order of their machine. */
#pragma once

#include <glib.h>

#include "spool/span_model.h"

#define UCX_MAX_THREADS 256 /* of its reader */

enum ucx_type {
	UCX_SAMPLE,
	UCX_SCOPE_BEGIN,
	UCX_SCOPE_END,
	UCX_REQUEST_NEW,
	UCX_REQUEST_EVENT,
	UCX_REQUEST_FREE,
	UCX_TYPE_COUNT,
};

struct ucx_process {
	char library[1024];
	char cmdline[1024];
	char host[64];
	uint32_t pid;
	uint32_t modes; /* as SPAN_ACCUM and SPAN_LOG */
} __attribute__((packed));

struct ucx_header_2 {
	uint32_t version;
	struct ucx_process process;
	uint32_t location_count;
	uint32_t thread_count;
	uint64_t one_second;
} __attribute__((packed));

struct ucx_block {
	uint64_t offset;
	uint64_t size;
} __attribute__((packed));

struct ucx_header_3 {
	uint32_t version;
	uint32_t features;
	struct ucx_process process;
	struct ucx_block environment, locations, threads;
	uint64_t one_second;
} __attribute__((packed));

struct ucx_location {
	char file[64];
	char function[64];
	char name[32];
	int32_t line;
	uint8_t type;
} __attribute__((packed));

/* A total for every location follows it, and then its records. */
struct ucx_thread {
	uint32_t tid;
	uint64_t start;
	uint64_t end;
	uint64_t record_count;
} __attribute__((packed));

struct ucx_total {
	uint64_t time;
	uint64_t count;
} __attribute__((packed));

struct ucx_record {
	uint64_t time;
	uint64_t param64;
	uint32_t param32;
	uint32_t location; /* from 0 */
} __attribute__((packed));
