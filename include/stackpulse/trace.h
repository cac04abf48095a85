/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * libstackpulse-trace: marks points, scopes and requests, which spctl counts and times exactly.
 * See stackpulse-trace(3).
 *
 * A name is a string literal. Up to two parameters may follow, of 32 and of 64 bits; they are
 * evaluated only while something is recording.
 */
#ifndef STACKPULSE_TRACE_H
#define STACKPULSE_TRACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* STACKPULSE_POINT(name[, param32[, param64]]) */
#define STACKPULSE_POINT(...) STACKPULSE_MARK_(STACKPULSE_TRACE_POINT, __VA_ARGS__, 0, 0, 0)

/* STACKPULSE_SCOPE(name[, param32[, param64]]) is a declaration, and lasts as long as its block. */
#define STACKPULSE_SCOPE(...)                                               \
	const stackpulse_trace_scope STACKPULSE_UNIQUE_(__COUNTER__)        \
		__attribute__((cleanup(stackpulse_trace_leave_), unused)) = \
			STACKPULSE_BEGIN(__VA_ARGS__)

/* For a scope that is no block. It ends on the thread that began it, and ends any inside it. */
#define STACKPULSE_BEGIN(...) STACKPULSE_BEGIN_(__VA_ARGS__, 0, 0, 0)
#define STACKPULSE_END(scope) stackpulse_trace_end_if_(scope)

/* STACKPULSE_REQUEST_NEW(name, key[, param32]): @key is a pointer or an integer. */
#define STACKPULSE_REQUEST_NEW(...) \
	STACKPULSE_REQUEST_(STACKPULSE_TRACE_REQUEST_NEW, __VA_ARGS__, 0, 0)
#define STACKPULSE_REQUEST_EVENT(...) \
	STACKPULSE_REQUEST_(STACKPULSE_TRACE_REQUEST_EVENT, __VA_ARGS__, 0, 0)
#define STACKPULSE_REQUEST_FREE(...) \
	STACKPULSE_REQUEST_(STACKPULSE_TRACE_REQUEST_FREE, __VA_ARGS__, 0, 0)

/* The rest is for the macros, and for bindings whose names are not literals. */

enum stackpulse_trace_kind {
	STACKPULSE_TRACE_POINT = 0,
	STACKPULSE_TRACE_SCOPE = 1,
	STACKPULSE_TRACE_REQUEST_NEW = 2,
	STACKPULSE_TRACE_REQUEST_EVENT = 3,
	STACKPULSE_TRACE_REQUEST_FREE = 4
};

/* It must last, with its strings, for as long as it is used. */
struct stackpulse_trace_location {
	const char *name;
	const char *file;
	const char *function;
	uint32_t line;
	uint16_t kind;
	uint16_t id; /* these two are the library's, and start as 0 */
	uint64_t hash;
};

/* 0 if the scope is not being recorded. */
typedef uint64_t stackpulse_trace_scope;

extern uint32_t stackpulse_trace_recording;

void stackpulse_trace_mark(struct stackpulse_trace_location *location, uint32_t param32,
			   uint64_t param64);
stackpulse_trace_scope stackpulse_trace_begin(struct stackpulse_trace_location *location,
					      uint32_t param32, uint64_t param64);
void stackpulse_trace_end(stackpulse_trace_scope scope);

static inline __attribute__((always_inline)) long stackpulse_trace_is_recording(void)
{
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(__CHECKER__)
	/* Compilers do not fold an atomic load into the comparison. */
	char recording;

	__asm__ __volatile__("{cmpl $0, %1|cmp %1, 0}"
			     : "=@ccne"(recording)
			     : "m"(stackpulse_trace_recording));
	return recording;
#else
	return *(volatile uint32_t *)&stackpulse_trace_recording != 0;
#endif
}

static inline __attribute__((always_inline)) void
stackpulse_trace_end_if_(stackpulse_trace_scope scope)
{
	if (__builtin_expect(scope != 0, 0))
		stackpulse_trace_end(scope);
}

static inline __attribute__((always_inline)) void
stackpulse_trace_leave_(const stackpulse_trace_scope *scope)
{
	stackpulse_trace_end_if_(*scope);
}

#define STACKPULSE_JOIN_(a, b) a##b
#define STACKPULSE_UNIQUE_(number) STACKPULSE_JOIN_(stackpulse_scope_, number)
#define STACKPULSE_ON_() __builtin_expect(stackpulse_trace_is_recording(), 0)

#define STACKPULSE_HERE_(kind, name)                                         \
	__extension__({                                                      \
		static struct stackpulse_trace_location stackpulse_here_ = { \
			"" name, __FILE__, __func__, __LINE__, kind, 0, 0    \
		};                                                           \
		&stackpulse_here_;                                           \
	})

#define STACKPULSE_MARK_(kind, name, param32, param64, ...)                                 \
	(STACKPULSE_ON_() ? stackpulse_trace_mark(STACKPULSE_HERE_(kind, name),             \
						  (uint32_t)(param32), (uint64_t)(param64)) \
			  : (void)0)

#define STACKPULSE_REQUEST_(kind, name, key, param32, ...) \
	STACKPULSE_MARK_(kind, name, param32, key, 0)

#define STACKPULSE_BEGIN_(name, param32, param64, ...)                                             \
	(STACKPULSE_ON_() ? stackpulse_trace_begin(STACKPULSE_HERE_(STACKPULSE_TRACE_SCOPE, name), \
						   (uint32_t)(param32), (uint64_t)(param64))       \
			  : 0)

#ifdef __cplusplus
}
#endif

#endif
