// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/query.h"

#include <string.h>

#include "base/message.h"
#include "base/text.h"
#include "profile/functions/functions.h"

#define WAKER "@waker."

const char *const built_in_keys[KEY_KIND_COUNT] = {
	[KEY_PID] = "@pid",	  [KEY_TID] = "@tid",	    [KEY_COMM] = "@comm",
	[KEY_EXE] = "@exe",	  [KEY_CPU] = "@cpu",	    [KEY_CMDLINE] = "@cmdline",
	[KEY_CGROUP] = "@cgroup", [KEY_UNIT] = "@unit",	    [KEY_CONTAINER] = "@container",
	[KEY_HOST] = "@host",	  [KEY_SPAN] = "@span",	    [KEY_STATE] = "@state",
	[KEY_AGE] = "@age",	  [KEY_BINARY] = "@binary",
};

char *built_in_key_names(void)
{
	GString *names = g_string_new(NULL);

	for (enum key_kind kind = 0; kind < KEY_KIND_COUNT; kind++)
		if (kind != KEY_LABEL)
			g_string_append_printf(names, "%s%s", kind ? ", " : "",
					       built_in_keys[kind]);
	return g_string_free(names, FALSE);
}

static bool parse_built_in_key(const char *typed, struct query_term *term, GError **error)
{
	g_autofree char *known = built_in_key_names();

	for (term->kind = 0; term->kind < KEY_KIND_COUNT; term->kind++) {
		if (term->kind != KEY_LABEL &&
		    !g_ascii_strcasecmp(typed, built_in_keys[term->kind])) {
			term->key = g_strdup(built_in_keys[term->kind]);
			return true;
		}
	}
	return usage_error(
		error, "there is no built-in key '%s'; use a label's key, @waker.KEY, or one of %s",
		typed, known);
}

static bool parse_own_key(const char *typed, struct query_term *term, GError **error)
{
	g_autoptr(GString) bytes = text_unescape(typed);

	if (*typed == '@')
		return parse_built_in_key(typed, term, error);
	term->kind = KEY_LABEL;
	term->key = text_of_key(bytes->str, bytes->len);
	return true;
}

bool query_parse_key(char *typed, struct query_term *term, GError **error)
{
	g_autofree char *own = NULL;

	term->of_waker = !g_ascii_strncasecmp(g_strstrip(typed), WAKER, strlen(WAKER));
	if (!parse_own_key(typed + (term->of_waker ? strlen(WAKER) : 0), term, error))
		return false;
	if (!term->of_waker)
		return true;
	own = g_steal_pointer(&term->key);
	if (!*own || (term->kind >= THREAD_KEY_COUNT && term->kind != KEY_LABEL))
		return usage_error(
			error,
			"there is no key '%s'; a waker has labels, as in @waker.username, "
			"and a thread's keys, as in @waker.@comm",
			typed);
	term->key = g_strconcat(WAKER, own, NULL);
	return true;
}

static char *parse_value(const char *typed)
{
	g_autoptr(GString) bytes = text_unescape(typed);

	if (!strcmp(typed, TEXT_NONE) || !strcmp(typed, TEXT_UNKNOWN))
		return g_strdup(typed);
	return strcmp(typed, TEXT_EMPTY) ? text_of_value(bytes->str, bytes->len) : g_strdup("");
}

static bool has_key(const GArray *terms, const char *key)
{
	for (size_t i = 0; i < terms->len; i++)
		if (!strcmp(query_term_at(terms, i)->key, key))
			return true;
	return false;
}

bool query_add_group_keys(struct query *query, const char *list, GError **error)
{
	g_auto(GStrv) keys = g_strsplit(list, ",", 0);
	bool any = false;

	for (char **key = keys; *key; key++) {
		struct query_term term = { 0 };

		if (!*g_strstrip(*key))
			continue;
		if (!query_parse_key(*key, &term, error))
			return false;
		any = true;
		if (has_key(query->group_by, term.key))
			g_free(term.key);
		else
			g_array_append_val(query->group_by, term);
	}
	return any || usage_error(error, "--group-by needs a key, as in --group-by username");
}

static bool parse_pattern(const char *typed, const char *option, struct query_term *term,
			  GError **error)
{
	GRegexCompileFlags flags = G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY;
	g_autoptr(GError) problem = NULL;

	term->value = text_safe(typed);
	term->byte_pattern = g_regex_new(typed, flags | G_REGEX_RAW, 0, &problem);
	if (g_utf8_validate(typed, -1, NULL))
		term->text_pattern = g_regex_new(typed, flags, 0, NULL);
	if (term->text_pattern || term->byte_pattern)
		return true;
	return usage_error(
		error,
		"%s takes a regular expression, in which .* is any text and \\ makes a sign literal: %s",
		option, problem->message);
}

static struct query_term *add_term(GArray *terms, enum test test)
{
	g_array_append_vals(terms, &(struct query_term){ .test = test }, 1);
	return query_term_at(terms, terms->len - 1);
}

static bool add_condition(GArray *terms, const char *condition, GError **error)
{
	const char *sign = condition + strcspn(condition, "=~");
	bool negated = *sign && sign > condition && sign[-1] == '!';
	g_autofree char *key = g_strndup(condition, sign - condition - negated);
	struct query_term *term = add_term(terms, *sign == '~' ? TEST_PATTERN
						  : *sign      ? TEST_EQUAL
							       : TEST_PRESENT);
	g_autofree char *option = NULL;

	if (!*g_strstrip(key))
		return usage_error(
			error,
			"--where takes KEY, KEY=VALUE, KEY!=VALUE, KEY~REGEX or KEY!~REGEX, as in username=alice, and not '%s'",
			condition);
	term->negated = negated;
	if (!query_parse_key(key, term, error))
		return false;
	if (term->test != TEST_PATTERN) {
		term->value = parse_value(*sign ? sign + 1 : "");
		return true;
	}
	option = g_strconcat("--where ", term->key, query_operator(term), NULL);
	return parse_pattern(sign + 1, option, term, error);
}

/* A pasted name such as copy(char**) is no valid pattern, and need not be. */
static bool has_parameters(const char *text)
{
	return g_regex_match_simple("[\\w>]\\(.*\\*\\*.*\\)", text, G_REGEX_RAW, 0);
}

static bool add_patterns(GArray *terms, char **patterns, const char *option, GError **error)
{
	for (; patterns && *patterns; patterns++) {
		if (!**patterns)
			return usage_error(error,
					   "%s needs part of a function's name, as in %s malloc",
					   option, option);
		if (!parse_pattern(*patterns, option, add_term(terms, TEST_PATTERN),
				   has_parameters(*patterns) ? NULL : error) &&
		    !has_parameters(*patterns))
			return false;
	}
	return true;
}

bool query_add_functions(struct query *query, char **focus, char **ignore, GError **error)
{
	return add_patterns(query->focus, focus, "--focus", error) &&
	       add_patterns(query->ignore, ignore, "--ignore", error);
}

bool query_add_hiding(struct query *query, char **hide, char **collapse, GError **error)
{
	return add_patterns(query->hide, hide, "--hide", error) &&
	       add_patterns(query->collapse, collapse, "--collapse", error);
}

void query_default_group(struct query *query)
{
	if (!query->group_by->len)
		query_add_group_keys(query, built_in_keys[KEY_COMM], NULL);
}

void query_replace_conditions(struct query *query, struct query *other)
{
	size_t earlier = query->where->len, count;
	g_autofree struct query_term *terms = NULL;

	for (size_t i = earlier; i--;)
		if (has_key(other->where, query_term_at(query->where, i)->key))
			g_array_remove_index(query->where, i);
	if (other->where->len && query->where->len == earlier)
		g_array_set_size(query->where, 0);
	terms = g_array_steal(other->where, &count);
	g_array_append_vals(query->where, terms, count);
}

bool query_set_metric(struct query *query, const char *typed, GError **error)
{
	g_autofree char *names = metric_names();
	char *last = strrchr(names, ',');

	query->metric = metric_named(typed);
	return query->metric || usage_error(error, "there is no metric '%s'; choose %.*s or%s",
					    typed, (int)(last - names), names, last + 1);
}

const char *query_label(const struct query_term *term)
{
	return term->key + (term->of_waker ? strlen(WAKER) : 0);
}

const char *query_operator(const struct query_term *term)
{
	if (term->test == TEST_PRESENT)
		return "";
	if (term->test == TEST_PATTERN)
		return term->negated ? "!~" : "~";
	return term->negated ? "!=" : "=";
}

/* The label's own bytes are searched, so that no pattern finds the digits of an escape. */
static enum verdict search(const struct query_term *term, const char *value)
{
	g_autoptr(GString) bytes = text_unescape(value);
	bool is_text = term->text_pattern && g_utf8_validate_len(bytes->str, bytes->len, NULL);
	const GRegex *pattern = is_text ? term->text_pattern : term->byte_pattern;
	g_autoptr(GError) gave_up = NULL;

	if (!strcmp(value, TEXT_NONE))
		return VERDICT_NO;
	if (!pattern)
		return VERDICT_UNKNOWN;
	if (g_regex_match_full(pattern, bytes->str, bytes->len, 0, 0, NULL, &gave_up))
		return VERDICT_YES;
	return gave_up ? VERDICT_UNKNOWN : VERDICT_NO;
}

enum verdict query_judge(const struct query_term *term, const char *value)
{
	bool asks_for_unknown = term->test == TEST_EQUAL && !strcmp(term->value, TEXT_UNKNOWN);
	enum verdict verdict;

	if (!asks_for_unknown && !strcmp(value, TEXT_UNKNOWN))
		return VERDICT_UNKNOWN;
	if (term->test == TEST_PRESENT)
		return strcmp(value, TEXT_NONE) ? VERDICT_YES : VERDICT_NO;
	if (term->test == TEST_PATTERN)
		verdict = search(term, value);
	else
		verdict = strcmp(value, term->value) ? VERDICT_NO : VERDICT_YES;
	if (!term->negated || verdict == VERDICT_UNKNOWN)
		return verdict;
	return verdict == VERDICT_YES ? VERDICT_NO : VERDICT_YES;
}

/* A name pasted whole is meant as it stands, whatever signs it has. */
static bool finds(const struct query_term *term, const char *name)
{
	return !strcmp(term->value, name) || search(term, name) == VERDICT_YES;
}

bool query_any_finds(const GArray *terms, const char *name)
{
	for (size_t i = 0; i < terms->len; i++)
		if (finds(query_term_at(terms, i), name))
			return true;
	return false;
}

/* Parameters count only for a pattern that asks for them, or Cart would find all that take one. */
bool query_any_finds_function(const GArray *terms, const struct function_set *set, uint32_t id)
{
	g_autofree char *name = function_plain_name(set, id);
	g_autofree char *signature = function_signature(set, id);

	for (size_t i = 0; i < terms->len; i++) {
		const struct query_term *term = query_term_at(terms, i);
		bool asks = signature && (strchr(signature, '(') ? strstr(term->value, "\\(")
								 : strpbrk(term->value, "<#["));

		if (finds(term, name) || (asks && finds(term, signature)) ||
		    function_answers_to(set, id, term->value))
			return true;
	}
	return false;
}

unsigned query_kinds(const struct query *query)
{
	if (!(query->needs & NEEDS_ALL_METRICS))
		return query->metric->kinds;
	return query->needs & NEEDS_NO_HEAP ? TIME_KINDS : ALL_KINDS;
}

static void describe_functions(GString *text, const GArray *terms, const char *how)
{
	for (size_t i = 0; i < terms->len; i++) {
		if (i)
			g_string_append(text, " or ");
		else
			g_string_append_printf(text, "%sstacks %s ", text->len ? " and " : "", how);
		g_string_append(text, query_term_at(terms, i)->value);
	}
}

char *query_describe(const struct query *query)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < query->where->len; i++) {
		const struct query_term *term = query_term_at(query->where, i);

		g_string_append_printf(text, "%s%s%s%s", i ? " and " : "", term->key,
				       term->test == TEST_PRESENT ? " set" : query_operator(term),
				       term->value);
	}
	if (query->slower_than_ns)
		g_string_append_printf(text, "%srequests by %s slower than %g ms",
				       text->len ? " and " : "", query->per.key,
				       query->slower_than_ns / 1e6);
	describe_functions(text, query->focus, "with");
	describe_functions(text, query->ignore, "without");
	return g_string_free(text, FALSE);
}

static void clear_term(void *element)
{
	struct query_term *term = element;

	g_free(term->key);
	g_free(term->value);
	g_clear_pointer(&term->text_pattern, g_regex_unref);
	g_clear_pointer(&term->byte_pattern, g_regex_unref);
}

static GArray *new_terms(void)
{
	GArray *terms = g_array_new(FALSE, FALSE, sizeof(struct query_term));

	g_array_set_clear_func(terms, clear_term);
	return terms;
}

struct query *query_parse(char **group_by, char **where, GError **error)
{
	g_autoptr(query_t) query = g_new0(struct query, 1);

	query->group_by = new_terms();
	query->where = new_terms();
	query->focus = new_terms();
	query->ignore = new_terms();
	query->hide = new_terms();
	query->collapse = new_terms();
	query->to_epoch_ns = UINT64_MAX;
	query->metric = metrics;
	for (; group_by && *group_by; group_by++)
		if (!query_add_group_keys(query, *group_by, error))
			return NULL;
	for (; where && *where; where++)
		if (!add_condition(query->where, *where, error))
			return NULL;
	return g_steal_pointer(&query);
}

static bool has_kind(const GArray *terms, enum key_kind kind)
{
	for (size_t i = 0; i < terms->len; i++)
		if (query_term_at(terms, i)->kind == kind)
			return true;
	return false;
}

bool query_has_kind(const struct query *query, enum key_kind kind)
{
	return has_kind(query->group_by, kind) || has_kind(query->where, kind) ||
	       (query->per.key && query->per.kind == kind);
}

static bool has_waker(const GArray *terms)
{
	for (size_t i = 0; i < terms->len; i++)
		if (query_term_at(terms, i)->of_waker)
			return true;
	return false;
}

bool query_has_waker(const struct query *query)
{
	return has_waker(query->group_by) || has_waker(query->where);
}

bool query_choose_spans(struct query *query, GError **error)
{
	static const enum key_kind absent[] = { KEY_CPU,       KEY_CGROUP, KEY_UNIT,
						KEY_CONTAINER, KEY_SPAN,   KEY_STATE,
						KEY_AGE,       KEY_LABEL,  KEY_BINARY };

	query->of_spans = true;
	if (query_has_waker(query))
		return usage_error(error, "only waits have a waker; choose a format such as tree");
	for (size_t i = 0; i < G_N_ELEMENTS(absent); i++)
		if (query_has_kind(query, absent[i]))
			return usage_error(
				error,
				"only samples have %s; spans have @pid, @tid, @comm, @exe, @cmdline and @host",
				built_in_keys[absent[i]] ?: "labels");
	return true;
}

void query_free(struct query *query)
{
	g_array_unref(query->group_by);
	g_array_unref(query->where);
	g_array_unref(query->focus);
	g_array_unref(query->ignore);
	g_array_unref(query->hide);
	g_array_unref(query->collapse);
	clear_term(&query->per);
	g_free(query);
}
