/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a server's answer means. */
#pragma once

#include <stdint.h>

#include "push/endpoint.h"

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_LATER,	   /* the server is away or busy */
	OUTCOME_FAULT,	   /* it failed, perhaps over this very request */
	OUTCOME_SETUP,	   /* no request can succeed until someone mends a setting */
	OUTCOME_TOO_LARGE, /* smaller requests may succeed */
	OUTCOME_REFUSED,   /* this request never will */
};

typedef struct reply {
	enum outcome outcome;
	int64_t retry_after_s; /* 0 if the server named no time */
	char *message;	       /* NULL if accepted */
} reply_t;

void reply_clear(struct reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reply_t, reply_clear)

/* @answer is of POST_ANSWER_TYPE. */
struct reply reply_judge(enum protocol protocol, GVariant *answer);
