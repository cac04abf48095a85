// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An add-on that is one function, which calls its argument. It declares what it needs of Node-API.
 */
#include <stddef.h>

typedef void *(*callback)(void *env, void *info);

int napi_get_cb_info(void *env, void *info, size_t *count, void **arguments, void **self,
		     void **data);
int napi_call_function(void *env, void *self, void *function, size_t count, void **arguments,
		       void **result);
int napi_create_function(void *env, const char *name, size_t length, callback function, void *data,
			 void **result);
void *napi_register_module_v1(void *env, void *exports);

static void *call_from_c(void *env, void *info)
{
	void *function, *self, *result = NULL;
	size_t count = 1;

	if (!napi_get_cb_info(env, info, &count, &function, &self, NULL))
		napi_call_function(env, self, function, 0, NULL, &result);
	return result;
}

void *napi_register_module_v1(void *env, void *exports)
{
	napi_create_function(env, "", 0, call_from_c, NULL, &exports);
	return exports;
}
