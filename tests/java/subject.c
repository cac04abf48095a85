// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Subject.inC(), which works a little and then calls Java again. */
#include <jni.h>

JNIEXPORT jlong Java_Subject_inC(JNIEnv *env, jclass subject, jlong value);

jlong Java_Subject_inC(JNIEnv *env, jclass subject, jlong value)
{
	jmethodID method = (*env)->GetStaticMethodID(env, subject, "fromC", "(J)J");

	for (int i = 0; i < 300; i++)
		value = (value * 31 + i) % 1009;
	return (*env)->CallStaticLongMethod(env, subject, method, value) + 1;
}
