// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "../witness.h"

#include <jni.h>

JNIEXPORT jbyteArray JNICALL Java_Published_read(JNIEnv *jni, jclass class);

JNIEXPORT jbyteArray JNICALL Java_Published_read(JNIEnv *jni, jclass class)
{
	size_t size;
	char *text = read_published(&size);
	jbyteArray bytes = (*jni)->NewByteArray(jni, (jsize)size);

	(*jni)->SetByteArrayRegion(jni, bytes, 0, (jsize)size, (jbyte *)text);
	free(text);
	return bytes;
}

#define KIND(name)                                                                 \
	JNIEXPORT void JNICALL Java_Interleaved_##name(JNIEnv *jni, jclass class); \
	JNIEXPORT void JNICALL Java_Interleaved_##name(JNIEnv *jni, jclass class)  \
	{                                                                          \
		spin(30000);                                                       \
	}

KIND(red)
KIND(green)
KIND(plain)
