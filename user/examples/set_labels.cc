// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Labels its work by customer, and an exception takes the label away.
 *
 *	c++ set_labels.cc $(pkg-config --cflags --libs libstackpulse-labels)
 */
#include <iostream>
#include <stackpulse/labels.h>
#include <stdexcept>
#include <string>

static void work()
{
	size_t size;
	auto customer = static_cast<const char *>(stackpulse_labels_get("customer", 8, &size));

	for (volatile long i = 0; i < 50000000;)
		i = i + 1;
	std::cout << (customer ? std::string(customer, size) : "nobody") << '\n';
}

static void serve(const std::string &customer)
{
	stackpulse::label_guard label("customer", customer);

	work();
	if (customer == "bob")
		throw std::runtime_error("out of stock");
}

int main()
{
	try {
		serve("alice");
		serve("bob");
	} catch (const std::runtime_error &) {
		work();
	}
}
