// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "choice.h"

#include <strings.h>

#include "lib/discover/label_search.h"

struct chooser {
	struct sp_choice *choice;
	const struct sp_variable_client *client;
	const struct sp_space *loaded;
	const char *exe;
	uint32_t pid;
};

void sp_report_variable(const struct sp_variable_client *client, const struct sp_file *file,
			unsigned int key, const char *problem)
{
	if (!file->variables->warned)
		client->report(client->data, &file->public, key, problem);
	file->variables->warned = true;
}

/* NULL for a file that is not known. */
static const struct sp_file_variables *variables_of(const struct chooser *chooser,
						    struct sp_file *file, bool is_executable)
{
	const struct sp_variable_client *client = chooser->client;

	if (file->variables && file->variables->reconsider && file->public.fd >= 0 && chooser->pid)
		file->variables->reconsider(file->variables, &file->public, chooser->pid);
	if (!file->variables && file->public.fd >= 0 && chooser->pid)
		file->variables =
			client->ask(client->data, &file->public, is_executable, chooser->pid);
	if (file->variables ? file->variables->state == SP_VARIABLES_ASKED : file->public.fd >= 0)
		chooser->choice->awaits_answer = true;
	return file->variables && file->variables->state == SP_VARIABLES_KNOWN ? file->variables
									       : NULL;
}

/* Among the programs, or among the libraries. Returns those of @keys that none of them has. */
static uint32_t choose_among(const struct chooser *chooser, uint32_t keys, bool executables)
{
	const struct stackpulse_mapping *found[SP_MAX_KEYS] = { 0 };
	struct sp_choice *choice = chooser->choice;
	uint32_t defined = 0, doubtful = 0, mistaken = 0;
	bool some_unknown = false;

	for (size_t i = 0; i < chooser->loaded->count; i++) {
		struct sp_file *file = sp_file_starting_at(chooser->loaded, i);
		const struct sp_file_variables *variables;

		if (!file || !file->inode || executables != sp_file_is_program(file, chooser->exe))
			continue;
		variables = variables_of(chooser, file, executables);
		some_unknown |= !variables;
		mistaken |= variables ? variables->mistaken : 0;
		for (uint32_t own = variables ? variables->keys & keys : 0; own; own &= own - 1) {
			int key = ffs((int)own) - 1;

			/* A file's code may lie on both sides of other code. */
			if (found[key] && found[key]->file == &file->public &&
			    sp_bias_of(found[key]) == sp_bias_of(&chooser->loaded->mappings[i]))
				continue;
			if (found[key] && chooser->pid)
				sp_report_variable(
					chooser->client, file, key,
					"another loaded file has that variable too; name "
					"one, as in 'libname.so'::variable");
			doubtful |= defined & 1U << key;
			defined |= 1U << key;
			found[key] = &chooser->loaded->mappings[i];
		}
	}
	/* A file that is yet to be read may have the same name. */
	doubtful |= choice->awaits_answer ? keys : some_unknown ? keys & ~defined : 0;
	choice->undecided |= doubtful;
	for (unsigned int key = 0; key < SP_MAX_KEYS; key++)
		if (defined & ~doubtful & 1U << key)
			choice->mapping[key] = found[key];
	if (!executables)
		choice->of_libraries = defined & ~doubtful;
	return keys & ~(defined | doubtful | mistaken);
}

/* The program comes first, as it does for the loader: it may hold the copy that all code uses. */
void sp_choose_variables(struct sp_choice *choice, const struct sp_variable_client *client,
			 const struct sp_space *loaded, const char *exe, uint32_t pid)
{
	const struct chooser chooser = { choice, client, loaded, exe, pid };
	uint32_t left;

	*choice = (struct sp_choice){ 0 };
	left = choose_among(&chooser, (1U << client->key_count) - 1, true);
	if (left)
		choose_among(&chooser, left, false);
	for (unsigned int key = 0; key < SP_MAX_KEYS; key++) {
		const struct stackpulse_mapping *mapping = choice->mapping[key];

		if (mapping)
			choice->layout = (choice->layout + key + sp_bias_of(mapping) +
					  (uintptr_t)mapping->file * 31) *
						 0x9e3779b97f4a7c15ULL |
					 1;
	}
}
