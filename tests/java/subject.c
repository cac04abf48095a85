// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Subject's native methods. */
#include <jni.h>
#include <signal.h>
#include <time.h>

#define LINGER_NS 1000000

JNIEXPORT jlong Java_Subject_inC(JNIEnv *env, jclass subject, jlong value);
JNIEXPORT void Java_Subject_lingerInHandlers(JNIEnv *env, jclass subject);

static struct sigaction of_jvm[NSIG];

/* Works a little, and then calls Java again. */
jlong Java_Subject_inC(JNIEnv *env, jclass subject, jlong value)
{
	jmethodID method = (*env)->GetStaticMethodID(env, subject, "fromC", "(J)J");

	for (int i = 0; i < 300; i++)
		value = (value * 31 + i) % 1009;
	return (*env)->CallStaticLongMethod(env, subject, method, value) + 1;
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void linger(int signal, siginfo_t *info, void *context)
{
	of_jvm[signal].sa_sigaction(signal, info, context);
	for (long end = now_ns() + LINGER_NS; now_ns() < end;)
		;
}

void Java_Subject_lingerInHandlers(__attribute__((unused)) JNIEnv *env,
				   __attribute__((unused)) jclass subject)
{
	static const int signals[] = { SIGSEGV, SIGFPE, SIGILL };

	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++) {
		struct sigaction action;

		sigaction(signals[i], NULL, &of_jvm[signals[i]]);
		action = of_jvm[signals[i]];
		action.sa_sigaction = linger;
		sigaction(signals[i], &action, NULL);
	}
}
