// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * C++'s operators new and delete. The C++ library's call malloc() and free(), and are counted
 * there. An allocator such as jemalloc has its own, which are counted here. A C program has none
 * that the loader would find after ours, although its plugins need them, so ours then do the work.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "sampler.h"

/* Whatever follows the first argument is a size, an alignment or a reference. */
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

#define ALIGNED 1
#define NOTHROW 2

/* With its flags, and its sibling that does not throw. */
#define EACH_NEW(X)                                                          \
	X(_Znwm, 0, _ZnwmRKSt9nothrow_t)                                     \
	X(_Znam, 0, _ZnamRKSt9nothrow_t)                                     \
	X(_ZnwmRKSt9nothrow_t, NOTHROW, _ZnwmRKSt9nothrow_t)                 \
	X(_ZnamRKSt9nothrow_t, NOTHROW, _ZnamRKSt9nothrow_t)                 \
	X(_ZnwmSt11align_val_t, ALIGNED, _ZnwmSt11align_val_tRKSt9nothrow_t) \
	X(_ZnamSt11align_val_t, ALIGNED, _ZnamSt11align_val_tRKSt9nothrow_t) \
	X(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW,             \
	  _ZnwmSt11align_val_tRKSt9nothrow_t)                                \
	X(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW, _ZnamSt11align_val_tRKSt9nothrow_t)

#define EACH_DELETE(X)                         \
	X(_ZdlPv)                              \
	X(_ZdaPv)                              \
	X(_ZdlPvm)                             \
	X(_ZdaPvm)                             \
	X(_ZdlPvRKSt9nothrow_t)                \
	X(_ZdaPvRKSt9nothrow_t)                \
	X(_ZdlPvSt11align_val_t)               \
	X(_ZdaPvSt11align_val_t)               \
	X(_ZdlPvmSt11align_val_t)              \
	X(_ZdaPvmSt11align_val_t)              \
	X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

enum owner {
	NOT_LOOKED_UP,
	NOBODY,
	CXX_LIBRARY,
	ALLOCATOR,
};

struct next {
	const char *name;
	void *function;
	unsigned int owner; /* enum owner */
};

#define DEFINE_NEXT(symbol, ...) static struct next next##symbol = { .name = #symbol };
EACH_NEW(DEFINE_NEXT)
EACH_DELETE(DEFINE_NEXT)

static const void *file_of(const void *address)
{
	Dl_info info;

	return dladdr(address, &info) ? info.dli_fbase : NULL;
}

static __attribute__((noinline)) enum owner look_up(struct next *next, const void *allocator)
{
	enum owner owner = NOBODY;

	next->function = dlsym(RTLD_NEXT, next->name);
	if (next->function)
		owner = file_of(next->function) ==
					(allocator ?: file_of(dlsym(RTLD_NEXT, "malloc")))
				? ALLOCATOR
				: CXX_LIBRARY;
	else
		dlerror();
	__atomic_store_n(&next->owner, owner, __ATOMIC_RELEASE);
	return owner;
}

static inline enum owner owner_of(struct next *next)
{
	return __atomic_load_n(&next->owner, __ATOMIC_ACQUIRE) ?: look_up(next, NULL);
}

/* Before there are threads to wait for the loader's lock, or libraries that may be unloaded. */
__attribute__((constructor)) static void look_up_all(void)
{
	const void *allocator = file_of(dlsym(RTLD_NEXT, "malloc"));

#define LOOK_UP(symbol, ...) look_up(&next##symbol, allocator);
	EACH_NEW(LOOK_UP)
	EACH_DELETE(LOOK_UP)
}

struct new_operator {
	struct next *next, *sibling;
	unsigned int flags;
};

struct request {
	size_t size, second, third;
	unsigned int flags;
	const void *caller;
};

/* Only the caller's own C++ library can call its new-handler, or throw. */
static void *fail_as_caller_would(const struct next *next, const struct request *request)
{
	new_function *function = NULL;
	void *plugin = NULL;
	Dl_info info;

	if (dladdr(request->caller, &info))
		plugin = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (plugin) {
		function = dlsym(plugin, next->name);
		dlclose(plugin);
	}
	if (function && file_of(function) != file_of(next))
		return function(request->size, request->second, request->third);
	if (request->flags & NOTHROW)
		return NULL;
	sp_heap_complain("stackpulse: operator new failed, and no C++ library is there to throw\n");
	abort();
}

static void *new_from_malloc(const struct next *next, const struct request *request)
{
	size_t size = request->size ?: 1;
	void *block = NULL;

	if (!(request->flags & ALIGNED) || request->second <= sizeof(void *))
		block = malloc(size);
	else if (posix_memalign(&block, request->second, size))
		block = NULL;
	return block ?: fail_as_caller_would(next, request);
}

/* An exception would leave the sampler paused, so the first try is with the sibling. */
static void *new_from_allocator(const struct next *next, const struct next *sibling,
				const struct request *request)
{
	static const char nothrow;
	new_function *function = sibling->function;
	size_t tag = (size_t)&nothrow;
	uint64_t left = sp_heap_pause();
	void *block =
		function(request->size, request->flags & ALIGNED ? request->second : tag, tag);

	if (sp_heap_resume(left, block, request->size) || next == sibling)
		return block;
	function = next->function;
	return function(request->size, request->second, request->third);
}

static __attribute__((noinline)) void *new_slowly(size_t size, size_t second, size_t third,
						  const struct new_operator *kind,
						  const void *caller)
{
	const struct request request = { size, second, third, kind->flags, caller };
	enum owner owner = owner_of(kind->next);

	if (owner == NOBODY)
		return new_from_malloc(kind->next, &request);
	if (owner == ALLOCATOR && sp_heap_is_watched() && !sp_heap_is_paused() &&
	    owner_of(kind->sibling) == ALLOCATOR)
		return new_from_allocator(kind->next, kind->sibling, &request);
	return ((new_function *)kind->next->function)(size, second, third);
}

static __attribute__((noinline)) void delete_slowly(void *block, size_t second, size_t third,
						    struct next *next)
{
	enum owner owner = owner_of(next);

	if (owner == ALLOCATOR)
		sp_heap_release(block);
	if (owner == NOBODY)
		free(block);
	else
		((delete_function *)next->function)(block, second, third);
}

/* Whether a call has only to be passed on. */
static inline bool is_plain(const struct next *next, bool concerns_sampler)
{
	enum owner owner = __atomic_load_n(&next->owner, __ATOMIC_ACQUIRE);

	return owner == CXX_LIBRARY || (owner == ALLOCATOR && !concerns_sampler);
}

#define DEFINE_NEW(symbol, flags, sibling)                                                        \
	SP_EXPORT new_function symbol;                                                            \
	void *symbol(size_t size, size_t second, size_t third)                                    \
	{                                                                                         \
		static const struct new_operator kind = { &next##symbol, &next##sibling, flags }; \
                                                                                                  \
		if (is_plain(&next##symbol, sp_heap_is_watched()))                                \
			return ((new_function *)next##symbol.function)(size, second, third);      \
		return new_slowly(size, second, third, &kind, __builtin_return_address(0));       \
	}
EACH_NEW(DEFINE_NEW)

#define DEFINE_DELETE(symbol)                                                             \
	SP_EXPORT delete_function symbol;                                                 \
	void symbol(void *block, size_t second, size_t third)                             \
	{                                                                                 \
		if (is_plain(&next##symbol, sp_blocks_may_hold(block)))                   \
			((delete_function *)next##symbol.function)(block, second, third); \
		else                                                                      \
			delete_slowly(block, second, third, &next##symbol);               \
	}
EACH_DELETE(DEFINE_DELETE)
