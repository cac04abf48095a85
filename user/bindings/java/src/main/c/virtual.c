// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "virtual.h"

#include <jvmti.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* From the specification of Java 21, so that a jar built with an older JDK runs there too. */
#define VIRTUAL_THREAD_END 88
#define CAN_SUPPORT_VIRTUAL_THREADS ((uint64_t)1 << 44)

struct carrier {
	bool is_mounted;
	struct layers *own; /* NULL until it opens a scope itself */
};

static __thread struct carrier carrier;
static jvmtiEnv *jvmti;

static struct layers *stored_layers(void)
{
	void *layers;

	return (*jvmti)->GetThreadLocalStorage(jvmti, NULL, &layers) ? NULL : layers;
}

static void JNICALL on_mount(jvmtiEnv *env, ...)
{
	carrier.is_mounted = true;
	layers_show(stored_layers());
}

static void JNICALL on_unmount(jvmtiEnv *env, ...)
{
	if (carrier.is_mounted)
		layers_show(carrier.own);
	carrier.is_mounted = false;
}

/* The JVM reports the last unmount first, and this thread's storage is never read again. */
static void JNICALL on_end(jvmtiEnv *env, JNIEnv *jni, jthread thread)
{
	struct layers *layers = stored_layers();

	if (!layers)
		return;
	on_unmount(env);
	layers_clear(layers);
	free(layers);
}

static void free_description(const jvmtiExtensionEventInfo *event)
{
	for (jint i = 0; i < event->param_count; i++)
		(*jvmti)->Deallocate(jvmti, (void *)event->params[i].name);
	(*jvmti)->Deallocate(jvmti, (void *)event->params);
	(*jvmti)->Deallocate(jvmti, (void *)event->short_description);
	(*jvmti)->Deallocate(jvmti, (void *)event->id);
}

static bool enable(jint event)
{
	return !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, (jvmtiEvent)event, NULL);
}

static bool follow_extension(const char *id, jvmtiExtensionEvent callback)
{
	jvmtiExtensionEventInfo *events;
	jint count, found = -1;

	if ((*jvmti)->GetExtensionEvents(jvmti, &count, &events))
		return false;
	for (jint i = 0; i < count; i++) {
		if (!strcmp(events[i].id, id))
			found = events[i].extension_event_index;
		free_description(&events[i]);
	}
	(*jvmti)->Deallocate(jvmti, (void *)events);
	return found >= 0 && !(*jvmti)->SetExtensionEventCallback(jvmti, found, callback) &&
	       enable(found);
}

static bool follow_ends(void)
{
	const union {
		uint64_t words[2];
		jvmtiCapabilities named;
	} capabilities = { { CAN_SUPPORT_VIRTUAL_THREADS } };
	const union {
		jvmtiEventThreadEnd slots[VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL + 1];
		jvmtiEventCallbacks named;
	} callbacks = { { [VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL] = on_end } };

	return !(*jvmti)->AddCapabilities(jvmti, &capabilities.named) &&
	       !(*jvmti)->SetEventCallbacks(jvmti, &callbacks.named, sizeof(callbacks.slots)) &&
	       enable(VIRTUAL_THREAD_END);
}

/* Mounts come last, so that whichever thread is seen to mount is seen to leave. */
bool virtual_follow(JavaVM *vm)
{
	return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) == JNI_OK && follow_ends() &&
	       follow_extension("com.sun.hotspot.events.VirtualThreadUnmount", on_unmount) &&
	       follow_extension("com.sun.hotspot.events.VirtualThreadMount", on_mount);
}

bool virtual_is_followed(void)
{
	return carrier.is_mounted;
}

void virtual_show_carrier(struct layers *layers)
{
	carrier.own = layers;
	if (!carrier.is_mounted)
		layers_show(layers);
}

struct layers *virtual_new_layers(jobject current)
{
	struct layers *layers = calloc(1, sizeof(*layers));

	/* Given NULL for the current thread, the JVM would stop every other thread from mounting.
	 */
	if (!layers || (*jvmti)->SetThreadLocalStorage(jvmti, current, layers)) {
		free(layers);
		return NULL;
	}
	if (carrier.is_mounted)
		layers_show(layers);
	return layers;
}
