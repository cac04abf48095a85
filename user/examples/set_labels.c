// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Labels its work by customer.
 *
 *	cc set_labels.c $(pkg-config --cflags --libs libstackpulse-labels)
 *	sudo spctl record -- ./a.out && sudo spctl report --group-by customer
 */
#include <stackpulse/labels.h>
#include <stdio.h>

static void work(void)
{
	size_t size;
	const char *customer = stackpulse_labels_get("customer", 8, &size);

	for (volatile long i = 0; i < 50000000; i++)
		;
	printf("%.*s\n", customer ? (int)size : 6, customer ? customer : "nobody");
}

static void serve(const char *customer)
{
	STACKPULSE_LABEL_SCOPE("customer", customer);

	work();
}

int main(void)
{
	serve("alice");
	serve("bob");
	work();
	return 0;
}
