// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The command that configures a capture: its settings and their limits. */
#include <linux/log2.h>

#include "capture.h"
#include "netlink.h"

#define EVENT_FLAGS (STACKPULSE_EVENT_NO_KERNEL | STACKPULSE_EVENT_NO_USER)

static const struct nla_policy event_policy[__STACKPULSE_EVENT_A_END] = {
	[STACKPULSE_EVENT_A_TYPE] = { .type = NLA_U32 },
	[STACKPULSE_EVENT_A_CONFIG] = { .type = NLA_U64 },
	[STACKPULSE_EVENT_A_PERIOD] = { .type = NLA_U64 },
	[STACKPULSE_EVENT_A_FLAGS] = NLA_POLICY_MASK(NLA_U32, EVENT_FLAGS),
	[STACKPULSE_EVENT_A_OTHER_TYPES] = { .type = NLA_BINARY,
					     .len = STACKPULSE_MAX_EVENT_TYPES * sizeof(u32) },
};

const struct nla_policy sp_configure_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_EVENT] = NLA_POLICY_NESTED(event_policy),
	[STACKPULSE_A_RING_SIZE] = { .type = NLA_U32 },
	[STACKPULSE_A_WATERMARK] = { .type = NLA_U32 },
	[STACKPULSE_A_STACK_SIZE] = { .type = NLA_U32 },
	[STACKPULSE_A_MAX_PROCESSES] = { .type = NLA_U32 },
	[STACKPULSE_A_UNWIND] = NLA_POLICY_MAX(NLA_U32, STACKPULSE_UNWIND_COMPARE),
	[STACKPULSE_A_RULE_MEMORY] = { .type = NLA_U32 },
	[STACKPULSE_A_WAIT_RATE] = { .type = NLA_U32 },
	[STACKPULSE_A_CPUS] = { .type = NLA_BINARY },
	[STACKPULSE_A_CAPTURE_FLAGS] = NLA_POLICY_MASK(
		NLA_U32, STACKPULSE_CAPTURE_CMDLINE | STACKPULSE_CAPTURE_LABEL_PIECES |
				 STACKPULSE_CAPTURE_WAY_BACK | STACKPULSE_CAPTURE_PROBES |
				 STACKPULSE_CAPTURE_WAKER_STACKS),
};

static u64 min_software_period(u64 config)
{
	switch (config) {
	case PERF_COUNT_SW_CPU_CLOCK:
		return STACKPULSE_MIN_CLOCK_PERIOD;
	case PERF_COUNT_SW_PAGE_FAULTS ... PERF_COUNT_SW_EMULATION_FAULTS:
		return 1;
	default:
		return 0;
	}
}

/*
 * Only the system call checks a counter's rate, so the limits for kernel counters are ours.
 * Returns 0 for an event that is not supported.
 */
static u64 min_period(u32 type, u64 config)
{
	switch (type) {
	case PERF_TYPE_SOFTWARE:
		return min_software_period(config);
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		/* The upper half would name a PMU, which need not be a core's. */
		if (upper_32_bits(config))
			return 0;
		if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES)
			return STACKPULSE_MIN_CYCLES_PERIOD;
		fallthrough;
	case PERF_TYPE_RAW:
		return STACKPULSE_MIN_HARDWARE_PERIOD;
	default:
		return 0;
	}
}

static bool parse_other_types(const struct nlattr *types, struct sp_settings *settings)
{
	unsigned int i;

	settings->other_type_count = nla_len(types) / sizeof(u32);
	nla_memcpy(settings->other_types, types, sizeof(settings->other_types));
	for (i = 0; i < settings->other_type_count; i++)
		if (settings->other_types[i] != PERF_TYPE_RAW &&
		    settings->other_types[i] < PERF_TYPE_MAX)
			return false;
	return settings->event_type == PERF_TYPE_RAW && nla_len(types) % sizeof(u32) == 0;
}

static int parse_event(struct genl_info *info, struct sp_settings *settings)
{
	const struct nlattr *nest = info->attrs[STACKPULSE_A_EVENT];
	struct nlattr *attrs[__STACKPULSE_EVENT_A_END];
	u64 least;

	if (!nest && (settings->flags & STACKPULSE_CAPTURE_PROBES)) {
		settings->event_type = PERF_TYPE_SOFTWARE;
		settings->event_config = PERF_COUNT_SW_DUMMY;
		return 0;
	}
	if (!nest ||
	    nla_parse(attrs, ARRAY_SIZE(attrs) - 1, nla_data(nest), nla_len(nest), NULL, NULL) ||
	    !attrs[STACKPULSE_EVENT_A_TYPE] || !attrs[STACKPULSE_EVENT_A_CONFIG] ||
	    !attrs[STACKPULSE_EVENT_A_PERIOD])
		return sp_refuse(info, -EINVAL,
				 "an event with a type, config and period is required");
	settings->event_type = nla_get_u32(attrs[STACKPULSE_EVENT_A_TYPE]);
	settings->event_config = nla_get_u64(attrs[STACKPULSE_EVENT_A_CONFIG]);
	settings->period = nla_get_u64(attrs[STACKPULSE_EVENT_A_PERIOD]);
	if (attrs[STACKPULSE_EVENT_A_FLAGS])
		settings->event_flags = nla_get_u32(attrs[STACKPULSE_EVENT_A_FLAGS]);

	if (settings->event_flags == EVENT_FLAGS)
		return sp_refuse(info, -EINVAL, "the event must count in user or in kernel mode");
	if (attrs[STACKPULSE_EVENT_A_OTHER_TYPES] &&
	    !parse_other_types(attrs[STACKPULSE_EVENT_A_OTHER_TYPES], settings))
		return sp_refuse(info, -EINVAL, "other types must be cores' PMUs, for a raw event");
	least = min_period(settings->event_type, settings->event_config);
	if (!least)
		return sp_refuse(info, -EOPNOTSUPP,
				 "the event must be a CPU's or a software counter");
	if (settings->period < least || settings->period > STACKPULSE_MAX_PERIOD)
		return sp_refuse(
			info, -ERANGE,
			"the period must be from 50 us, 10000 cycles or 100 others to 2^40");
	return 0;
}

static void parse_cpus(const struct nlattr *bitmap, struct cpumask *cpus)
{
	unsigned int number;

	for_each_possible_cpu(number)
		if (!bitmap || (number / 8 < nla_len(bitmap) &&
				((const u8 *)nla_data(bitmap))[number / 8] & BIT(number % 8)))
			cpumask_set_cpu(number, cpus);
}

static int configure_on_cpus(struct sp_capture *capture, struct genl_info *info,
			     const struct sp_settings *settings)
{
	const char *reason = "none of those CPUs is present";
	cpumask_var_t cpus;
	int err = -EINVAL;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return sp_refuse(info, -ENOMEM, "no memory for the list of CPUs");
	if (info->attrs[STACKPULSE_A_EVENT])
		parse_cpus(info->attrs[STACKPULSE_A_CPUS], cpus);
	if (!info->attrs[STACKPULSE_A_EVENT] || cpumask_intersects(cpus, cpu_present_mask))
		err = sp_capture_configure(capture, settings, cpus, &reason);
	free_cpumask_var(cpus);
	return err ? sp_refuse(info, err, reason) : 0;
}

int sp_netlink_configure(struct sp_capture *capture, struct genl_info *info)
{
	u32 ring_size = sp_optional_u32(info, STACKPULSE_A_RING_SIZE, 0);
	u32 processes =
		sp_optional_u32(info, STACKPULSE_A_MAX_PROCESSES, STACKPULSE_DEFAULT_PROCESSES);
	struct sp_settings settings = {
		.ring_size = ring_size,
		.watermark = sp_optional_u32(info, STACKPULSE_A_WATERMARK, ring_size / 4),
		.stack_size = sp_optional_u32(info, STACKPULSE_A_STACK_SIZE,
					      STACKPULSE_DEFAULT_STACK_SIZE),
		.max_processes = processes,
		.unwind = sp_optional_u32(info, STACKPULSE_A_UNWIND, STACKPULSE_UNWIND_CLIENT),
		.rule_memory = sp_optional_u32(info, STACKPULSE_A_RULE_MEMORY,
					       STACKPULSE_DEFAULT_RULE_MEMORY),
		.flags = sp_optional_u32(info, STACKPULSE_A_CAPTURE_FLAGS, 0),
		.wait_rate = sp_optional_u32(info, STACKPULSE_A_WAIT_RATE, 0),
	};
	int err = parse_event(info, &settings);

	if (err)
		return err;
	if (!is_power_of_2(ring_size) || ring_size < PAGE_SIZE ||
	    ring_size > STACKPULSE_MAX_RING_SIZE)
		return sp_refuse(info, -ERANGE,
				 "the ring size must be a power of two from a page to 256 MiB");
	if (!settings.watermark || settings.watermark > ring_size)
		return sp_refuse(info, -ERANGE, "the watermark must be from 1 to the ring size");
	if (settings.stack_size > STACKPULSE_MAX_STACK_SIZE)
		return sp_refuse(info, -ERANGE, "the stack size must be at most 1 MiB");
	if (!settings.max_processes || settings.max_processes > STACKPULSE_MAX_PROCESSES)
		return sp_refuse(info, -ERANGE, "the process table must hold from 1 to 262144");
	if (settings.rule_memory < PAGE_SIZE || settings.rule_memory > STACKPULSE_MAX_RULE_MEMORY)
		return sp_refuse(info, -ERANGE, "the rules' memory must be from a page to 1 GiB");
	if (settings.wait_rate > STACKPULSE_MAX_WAIT_RATE)
		return sp_refuse(info, -ERANGE, "the rate of waits must be at most 100000");
	/* At the next tick, the thread might be in the same call again with other labels. */
	if (settings.wait_rate && !arch_irq_work_has_interrupt())
		return sp_refuse(info, -EOPNOTSUPP, "waits need a CPU that can interrupt itself");
	if ((settings.flags & STACKPULSE_CAPTURE_PROBES) && !IS_ENABLED(CONFIG_UPROBES))
		return sp_refuse(info, -EOPNOTSUPP, "probes need a kernel with CONFIG_UPROBES");

	return configure_on_cpus(capture, info, &settings);
}
