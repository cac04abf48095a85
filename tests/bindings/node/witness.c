// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "../witness.h"

#include <node_api.h>
#include <uv.h>

static napi_value published(napi_env env, napi_callback_info call)
{
	napi_value string;
	size_t size;
	char *text = read_published(&size);

	napi_create_string_utf8(env, text, size, &string);
	free(text);
	return string;
}

#define KIND(name)                                                           \
	static napi_value kind_##name(napi_env env, napi_callback_info call) \
	{                                                                    \
		spin(30000);                                                 \
		return NULL;                                                 \
	}

KIND(red)
KIND(green)
KIND(plain)

static unsigned int idle_count, labelled_idle_count;

static void check_idle(uv_prepare_t *handle)
{
	size_t size;

	free(read_published(&size));
	idle_count++;
	labelled_idle_count += size != 0;
}

/* From now on, looks at the labels whenever the event loop is about to wait. */
static napi_value watch_idle(napi_env env, napi_callback_info call)
{
	static uv_prepare_t handle;
	uv_loop_t *loop;

	napi_get_uv_event_loop(env, &loop);
	uv_prepare_init(loop, &handle);
	uv_prepare_start(&handle, check_idle);
	uv_unref((uv_handle_t *)&handle);
	return NULL;
}

static napi_value labelled_idle_share(napi_env env, napi_callback_info call)
{
	napi_value share;

	napi_create_double(env, (double)labelled_idle_count / idle_count, &share);
	return share;
}

NAPI_MODULE_INIT()
{
	static const napi_property_descriptor functions[] = {
		{ .utf8name = "published", .method = published },
		{ .utf8name = "red", .method = kind_red },
		{ .utf8name = "green", .method = kind_green },
		{ .utf8name = "plain", .method = kind_plain },
		{ .utf8name = "watchIdle", .method = watch_idle },
		{ .utf8name = "labelledIdleShare", .method = labelled_idle_share },
	};

	napi_define_properties(env, exports, sizeof(functions) / sizeof(*functions), functions);
	return exports;
}
