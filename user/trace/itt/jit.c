// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Intel's JIT profiling interface, which names generated code. */
#include "itt.h"

#define SAMPLING_ON 1

enum jit_event {
	METHOD_LOAD = 13,
	METHOD_UPDATE = 15,
	METHOD_UPDATE_V2 = 17,
	METHOD_LOAD_V2 = 21,
	METHOD_LOAD_V3 = 22,
};

/* How every version's structure begins. */
struct jit_method {
	unsigned int id;
	const char *name;
	const void *address;
	unsigned int size;
};

unsigned int Initialize(void)
{
	return SAMPLING_ON;
}

/* An unload needs nothing: new code over the old takes its place. */
int NotifyEvent(unsigned int event, void *data)
{
	const struct jit_method *method = data;

	if ((event == METHOD_LOAD || event == METHOD_UPDATE || event == METHOD_UPDATE_V2 ||
	     event == METHOD_LOAD_V2 || event == METHOD_LOAD_V3) &&
	    method && method->name)
		stackpulse_trace_name_code(method->address, method->size, method->name);
	return 1;
}
