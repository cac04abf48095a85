// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A plugin that calls each of C++'s operators new and delete, with an interval of 1.
#include <new>

#include "listener.h"

namespace
{
constexpr size_t size = 512;
constexpr std::align_val_t wide{ 256 };
volatile size_t too_much = SIZE_MAX / 2;
int handler_calls;

template <typename New, typename Delete> void check_pair(size_t alignment, New make, Delete end)
{
	uint64_t allocations = heard.allocations, frees = heard.frees;
	void *block = make();
	auto address = reinterpret_cast<uintptr_t>(block);

	CHECK(heard.allocations == allocations + 1 && heard.block == address);
	CHECK(heard.size == size && address % alignment == 0);
	end(block);
	CHECK(heard.frees == frees + 1 && heard.freed == address);
}

#define PAIR(alignment, make, end) \
	check_pair(                \
		alignment, [] { return make; }, [](void *p) { end; })

void check_pairs()
{
	PAIR(8, operator new(size), operator delete(p));
	PAIR(8, operator new[](size), operator delete[](p));
	PAIR(8, operator new(size), operator delete(p, size));
	PAIR(8, operator new[](size), operator delete[](p, size));
	PAIR(8, operator new(size, std::nothrow), operator delete(p, std::nothrow));
	PAIR(8, operator new[](size, std::nothrow), operator delete[](p, std::nothrow));
	PAIR(256, operator new(size, wide), operator delete(p, wide));
	PAIR(256, operator new[](size, wide), operator delete[](p, wide));
	PAIR(256, operator new(size, wide), operator delete(p, size, wide));
	PAIR(256, operator new[](size, wide), operator delete[](p, size, wide));
	PAIR(256, operator new(size, wide, std::nothrow), operator delete(p, wide, std::nothrow));
	PAIR(256, operator new[](size, wide, std::nothrow),
		  operator delete[](p, wide, std::nothrow));
}

void check_failure()
{
	bool has_thrown = false;

	CHECK(!operator new(too_much, std::nothrow));
	handler_calls = 0;
	std::set_new_handler([] {
		handler_calls++;
		std::set_new_handler(nullptr);
	});
	try {
		operator delete(operator new(too_much));
	} catch (const std::bad_alloc &) {
		has_thrown = true;
	}
	CHECK(has_thrown && handler_calls == 1);
}
} // namespace

extern "C" void check_operators()
{
	check_pairs();
	check_failure();
	check_pairs();
}
