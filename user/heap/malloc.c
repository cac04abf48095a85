// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* C's allocation calls. Each passes its work on to the next library that has the same call. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "sampler.h"

/* From C23, which the headers may predate. */
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

static void *first_malloc(size_t size);
static void first_free(void *block);

/* The first two are never NULL, which saves their callers a test. */
static struct {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
} next = { .malloc = first_malloc, .free = first_free };

/* NULL inside another lookup: older glibc's dlsym() allocates, but copes with a failure. */
static void *look_up(const char *name)
{
	static __thread volatile bool is_looking;
	int saved_errno = errno;
	void *function;

	if (is_looking)
		return NULL;
	is_looking = true;
	function = dlsym(RTLD_NEXT, name);
	is_looking = false;
	errno = saved_errno;
	return function;
}

#define NEXT(name) (next.name ?: (next.name = look_up(#name)))

static void *refuse(void)
{
	errno = ENOMEM;
	return NULL;
}

static void *first_malloc(size_t size)
{
	void *(*function)(size_t) = look_up("malloc");

	if (!function)
		return refuse();
	next.malloc = function;
	return function(size);
}

static void first_free(void *block)
{
	void (*function)(void *) = look_up("free");

	if (!function)
		return;
	next.free = function;
	function(block);
}

/* A lookup takes the loader's lock, which a later caller might not be free to wait for. */
__attribute__((constructor(101))) static void look_up_all(void)
{
	next.malloc = look_up("malloc");
	next.free = look_up("free");
	next.calloc = look_up("calloc");
	next.realloc = look_up("realloc");
	next.posix_memalign = look_up("posix_memalign");
	next.aligned_alloc = look_up("aligned_alloc");
	next.memalign = look_up("memalign");
	next.valloc = look_up("valloc");
	next.pvalloc = look_up("pvalloc");
	dlerror();
}

/* Apart, so that malloc() and free() need no frame. The subtraction has wrapped around. */
static __attribute__((noinline)) void *sampled_malloc(size_t size)
{
	uint64_t left = sp_heap_pause() + size;

	return sp_heap_resume(left, next.malloc(size), size);
}

static __attribute__((noinline)) void sampled_free(void *block)
{
	sp_heap_freed(block);
	next.free(block);
}

SP_EXPORT void *malloc(size_t size)
{
	if (sp_heap_is_watched() && __builtin_sub_overflow(sp_bytes_left, size, &sp_bytes_left))
		return sampled_malloc(size);
	return next.malloc(size);
}

SP_EXPORT void free(void *block)
{
	if (sp_blocks_may_hold(block))
		sampled_free(block);
	else
		next.free(block);
}

SP_EXPORT void free_sized(void *block, size_t size)
{
	(void)size;
	free(block);
}

SP_EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
	(void)alignment, (void)size;
	free(block);
}

/* The body of a call that returns a new block of @size bytes. */
#define ALLOCATE(name, size, ...)                                            \
	do {                                                                 \
		uint64_t left;                                               \
                                                                             \
		if (!NEXT(name))                                             \
			return refuse();                                     \
		if (!sp_heap_is_watched())                                   \
			return next.name(__VA_ARGS__);                       \
		left = sp_heap_pause();                                      \
		return sp_heap_resume(left, next.name(__VA_ARGS__), (size)); \
	} while (0)

/* A product that overflows gives no block. */
SP_EXPORT void *calloc(size_t count, size_t size)
{
	ALLOCATE(calloc, count * size, count, size);
}

SP_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	ALLOCATE(aligned_alloc, size, alignment, size);
}

SP_EXPORT void *memalign(size_t alignment, size_t size)
{
	ALLOCATE(memalign, size, alignment, size);
}

SP_EXPORT void *valloc(size_t size)
{
	ALLOCATE(valloc, size, size);
}

SP_EXPORT void *pvalloc(size_t size)
{
	ALLOCATE(pvalloc, size, size);
}

SP_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	uint64_t left;
	int code;

	if (!NEXT(posix_memalign))
		return ENOMEM;
	if (!sp_heap_is_watched())
		return next.posix_memalign(block, alignment, size);
	left = sp_heap_pause();
	code = next.posix_memalign(block, alignment, size);
	sp_heap_resume(left, code ? NULL : *block, size);
	return code;
}

SP_EXPORT void *realloc(void *old, size_t size)
{
	size_t sampled_size;
	uint64_t left;
	void *block;

	if (!NEXT(realloc))
		return refuse();
	sampled_size = sp_heap_release(old);
	if (!sp_heap_is_watched())
		return next.realloc(old, size);
	left = sp_heap_pause();
	block = sp_heap_resume(left, next.realloc(old, size), size);
	if (!block && size && sampled_size)
		sp_heap_allocated(old, sampled_size);
	return block;
}

SP_EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
	return __builtin_mul_overflow(count, size, &size) ? refuse() : realloc(old, size);
}
