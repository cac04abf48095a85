// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_control.h"

#include <errno.h>

#include "request.h"

int sp_control_set_labels(struct sp_control *control, const struct sp_identity *identity,
			  const struct sp_label_source *sources, size_t count)
{
	struct sp_request request = { .purpose = "register labels" };
	struct nlattr *nest;

	if (!sp_request_begin(control, &request, STACKPULSE_CMD_SET_LABELS))
		return -ENOMEM;
	nest = nla_nest_start(request.message, STACKPULSE_A_PROCESS);
	nla_put_u32(request.message, STACKPULSE_PROCESS_A_PID, identity->pid);
	nla_put_u64(request.message, STACKPULSE_PROCESS_A_COOKIE, identity->cookie);
	nla_put_u32(request.message, STACKPULSE_PROCESS_A_GENERATION, identity->generation);
	nla_nest_end(request.message, nest);

	nest = nla_nest_start(request.message, STACKPULSE_A_LABEL_SOURCES);
	for (size_t i = 0; i < count; i++) {
		struct nlattr *source = nla_nest_start(request.message, i + 1);

		nla_put_u32(request.message, STACKPULSE_SOURCE_A_FORMAT, sources[i].format);
		nla_put_u32(request.message, STACKPULSE_SOURCE_A_ACCESS,
			    STACKPULSE_ACCESS_STATIC_TLS);
		nla_put_s64(request.message, STACKPULSE_SOURCE_A_OFFSET, sources[i].offset);
		nla_nest_end(request.message, source);
	}
	nla_nest_end(request.message, nest);
	return sp_request_finish(control, &request, NULL);
}
