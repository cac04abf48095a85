// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The methods of stackpulse.Native. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "virtual.h"

static __thread struct layers platform_layers;
static pthread_key_t exit_key;

static void clear_at_exit(void *layers)
{
	layers_clear(layers);
}

static struct layers *layers_at(jlong address)
{
	return (struct layers *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static jboolean follow_virtual_threads(JNIEnv *jni, jclass class)
{
	JavaVM *vm;

	return (*jni)->GetJavaVM(jni, &vm) == JNI_OK && virtual_follow(vm);
}

static jboolean is_followed(JNIEnv *jni, jclass class)
{
	return virtual_is_followed();
}

static jlong of_virtual_thread(JNIEnv *jni, jclass class, jobject current)
{
	return (intptr_t)virtual_new_layers(current);
}

/* The same layers again if the thread had others before, which Java has forgotten. */
static jlong of_platform_thread(JNIEnv *jni, jclass class)
{
	if (pthread_setspecific(exit_key, &platform_layers))
		return 0;
	layers_clear(&platform_layers);
	virtual_show_carrier(&platform_layers);
	return (intptr_t)&platform_layers;
}

/* A copy, since a pinned array would hold up the collector for as long as malloc() takes. */
static jboolean push(JNIEnv *jni, jclass class, jlong layers, jbyteArray packed, jint size)
{
	jbyte small[512], *bytes = size <= (jint)sizeof(small) ? small : malloc((size_t)size);
	bool is_pushed;

	if (!bytes)
		return false;
	(*jni)->GetByteArrayRegion(jni, packed, 0, size, bytes);
	is_pushed = layers_push(layers_at(layers), (const char *)bytes, (size_t)size);
	if (bytes != small)
		free(bytes);
	return is_pushed;
}

static void pop(JNIEnv *jni, jclass class, jlong layers)
{
	layers_pop(layers_at(layers));
}

#define METHOD(name, signature, function)                               \
	{                                                               \
		(char *)(name), (char *)(signature), (void *)(function) \
	}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
	static const JNINativeMethod methods[] = {
		METHOD("followVirtualThreads", "()Z", follow_virtual_threads),
		METHOD("isFollowed", "()Z", is_followed),
		METHOD("ofVirtualThread", "(Ljava/lang/Thread;)J", of_virtual_thread),
		METHOD("ofPlatformThread", "()J", of_platform_thread),
		METHOD("push", "(J[BI)Z", push),
		METHOD("pop", "(J)V", pop),
	};
	JNIEnv *jni;
	jclass class;

	if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_10) != JNI_OK)
		return JNI_ERR;
	class = (*jni)->FindClass(jni, "stackpulse/Native");
	if (!class || pthread_key_create(&exit_key, clear_at_exit) ||
	    (*jni)->RegisterNatives(jni, class, methods, sizeof(methods) / sizeof(*methods)))
		return JNI_ERR;
	return JNI_VERSION_10;
}
