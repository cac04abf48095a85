// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Works in a Boost fiber, and then does little but switch to it and back.
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>

#include "corpus.h"

using boost::context::fiber;

static uint64_t milliseconds;

extern "C" {
static DISTINCT void in_fiber(fiber *back)
{
	allow(milliseconds);
	spin();
	allow(milliseconds);
	while (busy())
		for (int i = 0; i < 1000; i++)
			*back = std::move(*back).resume();
}

static DISTINCT void schedule(fiber *next)
{
	while (*next)
		*next = std::move(*next).resume();
}
}

int main(int argc, char **argv)
{
	fiber next{ [](fiber &&back) {
		in_fiber(&back);
		return std::move(back);
	} };

	milliseconds = argc > 1 ? strtoull(argv[1], nullptr, 10) : 0;
	puts("make_fcontext;*;in_fiber;spin\nmain;schedule\nmain;make_fcontext??");
	schedule(&next);
}
