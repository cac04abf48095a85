// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <sys/mman.h>
#include <unistd.h>

#include "../jit/dump.h"
#include "runtime/jit/sites.h"

#define START 0x1000
#define SIZE 0x100
#define MS UINT64_C(1000000)

/* One function's place, which holds the functions a, b and so on in turn. */
static uint8_t memory[SIZE];
static bool has_ended;
static FILE *file;
static struct jit_program program;
static struct jit_sites *sites;
static uint64_t now, delay;
static uint32_t frame_count;
static GArray *samples;
static char initials[1024]; /* of each frame's name */

static uint64_t read_clock(G_GNUC_UNUSED void *data)
{
	return now + delay;
}

static bool read_code(G_GNUC_UNUSED void *data, void *bytes, size_t size, uint64_t address)
{
	memcpy(bytes, memory + (address - START), size);
	return !has_ended;
}

static uint32_t new_frame(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t address)
{
	return ++frame_count;
}

static uint64_t same_clock(G_GNUC_UNUSED void *data, uint64_t stamp, G_GNUC_UNUSED bool in_ticks)
{
	return stamp;
}

static void note_name(G_GNUC_UNUSED void *data, uint32_t id, G_GNUC_UNUSED uint64_t address,
		      const struct jit_name *name)
{
	initials[id] = *name->function;
}

static void read_round(void)
{
	for (size_t i = 0; i < JIT_SOURCE_COUNT; i++)
		if (program.logs[i])
			jit_log_measure(program.logs[i]);
	jit_sites_begin_round(sites, now += 100 * MS, &(int64_t){ 100000 });
}

/* The recorder comes to a sample some time after it was taken. */
static void sample(uint64_t address)
{
	uint64_t time = now + 50 * MS;
	uint32_t frame;

	read_round();
	frame = jit_sites_frame(sites, address, time);
	g_array_append_val(samples, frame);
}

static void end_spool(GString *names)
{
	read_round();
	memset(initials, '?', sizeof(initials));
	jit_sites_take_frames(sites, note_name, NULL);
	for (size_t i = 0; i < samples->len; i++)
		g_string_append_c(names, initials[g_array_index(samples, uint32_t, i)]);
	g_array_set_size(samples, 0);
}

static void take_step(char step, GString *names)
{
	if (g_ascii_isupper(step))
		memset(memory, step, SIZE);
	else if (g_ascii_islower(step) && program.logs[JIT_SOURCE_DUMP])
		dump_code(file, ++now, START, memory, SIZE, (char[]){ step, 0 });
	else if (g_ascii_islower(step))
		fprintf(file, "%x %x %c\n", START, SIZE, step);
	else if (step == '.' || step == ',')
		sample(step == '.' ? START + 8 : START + SIZE - 8);
	else if (step == '~')
		memset(memory + 8, step, 8);
	else if (step == '!')
		fflush(file);
	else if (step == '_')
		read_round();
	else if (step == '|')
		end_spool(names);
	else if (step == '>')
		delay = 60 * MS;
	has_ended |= step == '$';
}

/*
 * In @steps, A writes a function's code and a its record, which ! flushes. A dot is a sample, and a
 * comma one further on. ~ patches the code, _ is a round with no sample here, | ends a spool and
 * $ the process. After >, code is read late in each round. Returns the name of each sample.
 */
static char *play(enum jit_source source, enum map_promptness promptness, const char *steps)
{
	GString *names = g_string_new(NULL);

	file = fdopen(memfd_create("log", 0), "w");
	setvbuf(file, NULL, _IOFBF, 1 << 16);
	program = (struct jit_program){ .map_promptness = promptness,
					.read_code = read_code,
					.read_clock = read_clock,
					.new_frame = new_frame };
	program.logs[source] = jit_log_new(dup(fileno(file)),
					   source == JIT_SOURCE_DUMP ? &jit_dump : &jit_perf_map,
					   1 << 20, same_clock, NULL);
	if (source == JIT_SOURCE_DUMP)
		dump_header(file, 0, 0);
	sites = jit_sites_new(&program);
	samples = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	has_ended = false;
	now = delay = frame_count = 0;

	for (; *steps; steps++)
		take_step(*steps, names);
	end_spool(names);
	g_array_unref(samples);
	jit_sites_free(sites);
	jit_log_free(program.logs[source]);
	fclose(file);
	return g_string_free(names, FALSE);
}

static void check(enum jit_source source, enum map_promptness promptness, const char *steps,
		  const char *expected)
{
	g_autofree char *names = play(source, promptness, steps);

	assert_string_equal(names, expected);
}

#define check_map(steps, expected) check(JIT_SOURCE_MAP, JIT_MAP_MAY_LAG, steps, expected)
#define check_dump(steps, expected) check(JIT_SOURCE_DUMP, JIT_MAP_MAY_LAG, steps, expected)

static void a_line_in_time_costs_one_round(G_GNUC_UNUSED void **state)
{
	check_map("Aa!... Bb!... Cc!...", "aaa?bb?cc");
	check_map("Aa!.. a!..", "aa?a");
	check_map("Aa!.. ~.. |..", "aaaaaa");
}

static void a_late_line_never_leaves_the_old_name(G_GNUC_UNUSED void **state)
{
	check_map("Aa!... Bb... !..", "aaa?bb?b");
	check_map("Aa!... Bb... !$", "aaa?bb");
	check_map("Aa!... >Bb... !$", "aaa??b");
	check_map("Aa!... Bb,,, !$", "aaabbb");
	check_map("Aa!.. Bb... Cc... !$", "aa????cc");
	check_map("Aa!.. Bb... $", "aa???");
}

static void the_same_bytes_are_in_doubt_unless_lines_are_prompt(G_GNUC_UNUSED void **state)
{
	check_map("Aa!... b... !..", "???????b");
	check_map("Aa... b... !$", "??????");
	check(JIT_SOURCE_MAP, JIT_MAP_IS_PROMPT, "Aa!... b!...", "aaa?bb");
	check(JIT_SOURCE_MAP, JIT_MAP_SEEMS_PROMPT, "Aa!... b!...", "aaa?bb");
	check(JIT_SOURCE_MAP, JIT_MAP_SEEMS_PROMPT, "A.. a!.. b.. !$", "??????");
}

static void a_map_at_exit_names_only_what_was_there_last(G_GNUC_UNUSED void **state)
{
	check_map("A... ~. $a!", "aaaa");
	check_map("A... B... $b!", "????bb");
	check_map("A... B__ $b!", "???");
}

static void a_line_may_come_after_its_spool(G_GNUC_UNUSED void **state)
{
	check_map("Aa!.. Bb... |.. !..", "aa???bb?b");
	check_map("Aa!.. | Bb,,, |!_,", "aa???b");
}

static void a_dump_dates_every_sample(G_GNUC_UNUSED void **state)
{
	check_dump("Aa!... Bb!... c!...", "aaabbbccc");
	check_dump("Aa... Bb... c... !$", "aaabbbccc");
	check_dump("A.. a!.. |.", "aaaaa");
	check_dump("Aa!.. Bb.. |!..", "aa??bb");
}

/* Each function is sampled, but its record is flushed only now and then. */
static void check_random_history(GRand *random, enum jit_source source, bool rotates)
{
	g_autoptr(GString) steps = g_string_new(NULL), truth = g_string_new(NULL);
	g_autofree char *names = NULL;

	for (char name = 'a'; name != 'h'; name++) {
		g_string_append_printf(steps, "%c%c", g_ascii_toupper(name), name);
		for (size_t before = truth->len;
		     truth->len == before || g_rand_boolean(random) || g_rand_boolean(random);) {
			char step = "...,,!_|"[g_rand_int_range(random, 0, 7 + rotates)];

			g_string_append_c(steps, step);
			/* Code that is replaced before its line has been read is beyond a spool to
			 * tell. */
			if (step == '!' && rotates && source == JIT_SOURCE_MAP)
				g_string_append_c(steps, '_');
			if (step == '.' || step == ',')
				g_string_append_c(truth, name);
		}
	}
	g_string_append(steps, "$!");
	names = play(source, JIT_MAP_MAY_LAG, steps->str);
	for (size_t i = 0; i < truth->len; i++)
		if (names[i] != '?' && names[i] != truth->str[i])
			fail_msg("%s gave %s, not %s", steps->str, names, truth->str);
}

static void no_history_gives_a_wrong_name(G_GNUC_UNUSED void **state)
{
	GRand *random = g_rand_new_with_seed(
		g_ascii_strtoull(g_getenv("STACKPULSE_SEED") ?: "1", NULL, 10));

	for (int i = 0; i < 2000; i++)
		check_random_history(random, i % 2 ? JIT_SOURCE_DUMP : JIT_SOURCE_MAP, i % 4 > 1);
	g_rand_free(random);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_in_time_costs_one_round),
		cmocka_unit_test(a_late_line_never_leaves_the_old_name),
		cmocka_unit_test(the_same_bytes_are_in_doubt_unless_lines_are_prompt),
		cmocka_unit_test(a_map_at_exit_names_only_what_was_there_last),
		cmocka_unit_test(a_line_may_come_after_its_spool),
		cmocka_unit_test(a_dump_dates_every_sample),
		cmocka_unit_test(no_history_gives_a_wrong_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
