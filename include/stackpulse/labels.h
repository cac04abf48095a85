/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Sets the labels that a profiler finds in this thread's samples. For C99 and C++11, with gcc or
 * clang; see stackpulse-labels(3).
 *
 * Keys and values are any bytes, and are copied. What returns int gives 0, or -ENOMEM with the
 * labels unchanged. Nothing here may be called from a signal handler.
 */
#ifndef STACKPULSE_LABELS_H
#define STACKPULSE_LABELS_H

#include <stddef.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These three work on the calling thread's current set. */
int stackpulse_labels_set(const void *key, size_t key_size, const void *value, size_t value_size);
void stackpulse_labels_delete(const void *key, size_t key_size);

/* NULL if there is none. The value has no terminator, and lasts until the label next changes. */
const void *stackpulse_labels_get(const void *key, size_t key_size, size_t *value_size);

/* The labels of a task, for a scheduler to swap in. One thread at a time may use a set. */
struct stackpulse_labelset;

/* An empty set, and a copy of the current one. NULL if memory ran out. */
struct stackpulse_labelset *stackpulse_labelset_new(void);
struct stackpulse_labelset *stackpulse_labelset_clone(void);

/* @set may be NULL, or current in this thread but no other. Its open scopes must never be left. */
void stackpulse_labelset_free(struct stackpulse_labelset *set);

int stackpulse_labelset_set(struct stackpulse_labelset *set, const void *key, size_t key_size,
			    const void *value, size_t value_size);

/* Makes @set current, and returns the set that was. NULL stands for the thread's own. */
struct stackpulse_labelset *stackpulse_labelset_swap(struct stackpulse_labelset *set);

/* Its fields are the library's. */
struct stackpulse_labels_scope {
	struct stackpulse_labelset *set;
	struct stackpulse_labels_entry *entry;
	struct stackpulse_labels_entry *previous;
};

/*
 * Entering sets a label. Leaving gives the key the value that it had before, or removes it, in the
 * set that was current on entry. It cannot fail, and does nothing if entering failed. Leave scopes
 * of one key in reverse order.
 */
int stackpulse_labels_enter(struct stackpulse_labels_scope *scope, const void *key, size_t key_size,
			    const void *value, size_t value_size);
void stackpulse_labels_leave(struct stackpulse_labels_scope *scope);

/* The same for C strings. A NULL value is empty. */
static inline int stackpulse_labels_enter_string(struct stackpulse_labels_scope *scope,
						 const char *key, const char *value)
{
	return stackpulse_labels_enter(scope, key, strlen(key), value, value ? strlen(value) : 0);
}

/* Declarations that set a label until the end of the block, however it is left. */
#define STACKPULSE_LABEL_SCOPE(key, value) \
	STACKPULSE_SCOPE_NUMBERED(__COUNTER__, stackpulse_labels_enter_string, key, value)
#define STACKPULSE_LABEL_SCOPE_BYTES(key, key_size, value, value_size)                        \
	STACKPULSE_SCOPE_NUMBERED(__COUNTER__, stackpulse_labels_enter, key, key_size, value, \
				  value_size)

#define STACKPULSE_SCOPE_NUMBERED(number, ...) STACKPULSE_SCOPE_DECLARE(number, __VA_ARGS__)
#define STACKPULSE_SCOPE_DECLARE(number, enter, ...)                        \
	struct stackpulse_labels_scope stackpulse_scope_##number            \
		__attribute__((__cleanup__(stackpulse_labels_leave)));      \
	const int stackpulse_entered_##number __attribute__((__unused__)) = \
		enter(&stackpulse_scope_##number, __VA_ARGS__)

struct stackpulse_labels_pair {
	const void *key;
	size_t key_size;
	const void *value;
	size_t value_size;
};

/*
 * These call @function inside a scope for each label, and do so even if they return -ENOMEM. They
 * are inline so that a C++ exception restores the labels too.
 */
/* NOLINTNEXTLINE(misc-no-recursion): each level holds one label's scope */
static inline int stackpulse_labels_run_all(const struct stackpulse_labels_pair *labels,
					    size_t count, void (*function)(void *), void *argument)
{
	if (count) {
		struct stackpulse_labels_scope scope
			__attribute__((__cleanup__(stackpulse_labels_leave)));
		int first = stackpulse_labels_enter(&scope, labels->key, labels->key_size,
						    labels->value, labels->value_size);
		int rest = stackpulse_labels_run_all(labels + 1, count - 1, function, argument);

		return first ? first : rest;
	}
	function(argument);
	return 0;
}

static inline int stackpulse_labels_run(const void *key, size_t key_size, const void *value,
					size_t value_size, void (*function)(void *), void *argument)
{
	const struct stackpulse_labels_pair label = { key, key_size, value, value_size };

	return stackpulse_labels_run_all(&label, 1, function, argument);
}

#ifdef __cplusplus
}

namespace stackpulse
{

/* A C string, or anything with data() and size(), such as std::string and std::string_view. */
struct label_bytes {
	label_bytes(const char *text) noexcept : data(text), size(text ? strlen(text) : 0)
	{
	}
	label_bytes(const void *bytes, size_t count) noexcept : data(bytes), size(count)
	{
	}

	template <typename Range, typename = decltype(static_cast<Range *>(nullptr)->data())>
	label_bytes(const Range &range)
	    : data(range.data()), size(range.size() * sizeof(*range.data()))
	{
	}

	const void *data;
	size_t size;
};

/* Sets a label for as long as it lives. It is false if memory ran out. */
class label_guard
{
      public:
	label_guard(label_bytes key, label_bytes value) noexcept
	    : error(stackpulse_labels_enter(&scope, key.data, key.size, value.data, value.size))
	{
	}

	~label_guard()
	{
		stackpulse_labels_leave(&scope);
	}

	label_guard(const label_guard &) = delete;
	label_guard &operator=(const label_guard &) = delete;

	explicit operator bool() const noexcept
	{
		return !error;
	}

      private:
	stackpulse_labels_scope scope;
	int error;
};

} // namespace stackpulse
#endif

#endif
