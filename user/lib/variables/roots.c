// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "roots.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/discover/label_search.h"

#define MAX_DYNAMIC_ENTRIES 4096

/*
 * Unmapping is not reported, and anything may take a closed library's place. This word is on a page
 * that the loader has written to, so even a forked child has it; and the loader leaves it alone.
 */
static bool set_guard(struct stackpulse_root *root, struct sp_elf *elf, uint64_t bias)
{
	Elf64_Phdr dynamic;
	Elf64_Dyn entry;

	if (!sp_elf_find_segment(elf, PT_DYNAMIC, 0, &dynamic))
		return false;
	for (uint64_t at = 0; at < MAX_DYNAMIC_ENTRIES * sizeof(entry) &&
			      sp_elf_copy(elf, dynamic.p_offset + at, &entry, sizeof(entry)) &&
			      entry.d_tag != DT_NULL;
	     at += sizeof(entry)) {
		if (entry.d_tag != DT_STRSZ)
			continue;
		root->guard_address = bias + dynamic.p_vaddr + at + offsetof(Elf64_Dyn, d_un);
		root->guard_value = entry.d_un.d_val;
		return true;
	}
	return false;
}

static int find_exported(struct sp_elf *elf, uint64_t address)
{
	Elf64_Shdr table;
	Elf64_Sym symbol;

	if (!sp_elf_next_section(elf, 0, SHT_DYNSYM, &table))
		return 0;
	for (int i = 1; sp_elf_entry(elf, &table, i, &symbol, sizeof(symbol)); i++)
		if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx != SHN_UNDEF &&
		    symbol.st_value == address)
			return i;
	return 0;
}

/* musl describes its modules to nobody, so this reads what it has told the library's code. */
static bool find_musl_variable(struct stackpulse_root *root, struct sp_elf *elf, uint32_t tid,
			       uint64_t bias, uint64_t address)
{
	struct sp_tls_relocation relocation;
	struct sp_tls_place place;

	sp_tls_find_relocation(elf, find_exported(elf, address), true, &relocation);
	if (!relocation.model || !sp_tls_read_place(tid, bias, &relocation, &place))
		return false;
	/* Only on arm64 can a block lie right at the thread pointer. */
	if (relocation.model != SP_TLS_DESCRIPTOR && !place.word && SP_TLS_DIRECTION < 0)
		return false;
	root->module = place.module;
	root->access = place.module ? STACKPULSE_ACCESS_MUSL_DTV : STACKPULSE_ACCESS_STATIC_TLS;
	root->offset = (int64_t)(place.module ? address
					      : place.offset - relocation.addend +
							(relocation.named ? 0 : address));
	return true;
}

static bool find_glibc_variable(struct stackpulse_root *root, const struct sp_glibc *glibc,
				uint64_t bias, uint64_t address)
{
	struct sp_glibc_module module;

	if (!sp_glibc_find_module(glibc, 0, bias, &module))
		return false;
	root->access =
		module.is_static ? STACKPULSE_ACCESS_STATIC_TLS : STACKPULSE_ACCESS_GLIBC_DTV;
	root->offset = (int64_t)(address + module.static_offset);
	root->module = module.is_static ? 0 : module.id;
	root->generation = module.is_static ? 0 : module.generation;
	return true;
}

/* These return NULL, or the problem. */
static const char *find_thread_local(struct stackpulse_root *root, struct sp_elf *elf,
				     const struct sp_snapshot *snapshot, uint64_t bias,
				     uint64_t address)
{
	static const char not_found[] =
		"its thread-local block cannot be found; try again as root, "
		"once the library has been loaded";

	for (size_t i = 0; i < snapshot->loaded.count; i++) {
		const struct sp_file *libc = sp_file_starting_at(&snapshot->loaded, i);
		struct sp_glibc glibc = { snapshot->tid, NULL, 0 };

		if (libc && libc->labels.is_musl)
			return find_musl_variable(root, elf, snapshot->tid, bias, address)
				       ? NULL
				       : not_found;
		if (!libc || !libc->labels.glibc.globals_pointer)
			continue;
		glibc.layout = &libc->labels.glibc;
		glibc.bias = sp_bias_of(&snapshot->loaded.mappings[i]);
		return find_glibc_variable(root, &glibc, bias, address) ? NULL : not_found;
	}
	return "a library's thread-local variable needs musl or glibc 2.34; read one of the "
	       "program's, or a global";
}

const char *sp_find_root(struct stackpulse_root *root, const struct sp_snapshot *snapshot,
			 const struct stackpulse_mapping *mapping,
			 const struct sp_variable *variable, bool of_library)
{
	const struct sp_file *file = sp_file_of(mapping);
	uint64_t bias = sp_bias_of(mapping);
	struct sp_elf elf;

	*root = (struct stackpulse_root){ .access = STACKPULSE_ACCESS_ADDRESS,
					  .offset = (int64_t)(bias + variable->address) };
	if (!of_library && variable->is_thread_local) {
		root->access = STACKPULSE_ACCESS_STATIC_TLS;
		root->offset = (int64_t)(file->labels.executable_block + variable->address);
	}
	if (!of_library)
		return NULL;
	if (!sp_elf_open(&elf, file->public.fd) || !set_guard(root, &elf, bias))
		return "the library has no dynamic section; link it again";
	return variable->is_thread_local
		       ? find_thread_local(root, &elf, snapshot, bias, variable->address)
		       : NULL;
}

bool sp_find_roots(struct sp_recipes *recipes, const struct sp_choice *choice,
		   const struct sp_snapshot *snapshot, const struct sp_variable_client *client,
		   bool may_be_loading)
{
	bool has_all = true;

	recipes->count = 0;
	for (unsigned int key = 0; key < client->key_count; key++) {
		const struct stackpulse_mapping *mapping = choice->mapping[key];
		bool of_library = choice->of_libraries & 1U << key;
		const struct sp_variable *variable;
		struct stackpulse_root root;
		const char *problem;

		if (!mapping)
			continue;
		variable = &sp_file_of(mapping)->variables->variables[key];
		problem = sp_find_root(&root, snapshot, mapping, variable, of_library);
		if (problem && !may_be_loading)
			sp_report_variable(client, sp_file_of(mapping), key, problem);
		has_all &= !problem;
		for (unsigned int i = 0; !problem && i < variable->recipe_count; i++) {
			struct stackpulse_recipe *recipe = &recipes->recipe[recipes->count++];

			*recipe = variable->recipes[i];
			recipe->id |= of_library ? SP_ID_OF_LIBRARY : 0;
			recipe->root = root;
			recipe->root.offset =
				(int64_t)((uint64_t)root.offset + variable->recipes[i].root.offset);
		}
	}
	return has_all;
}

int sp_variables_inspect(uint32_t pid, const struct sp_variable_client *client,
			 struct sp_recipes *recipes)
{
	struct sp_snapshot snapshot = { .tid = sp_procfs_live_thread(pid) };
	struct sp_files files = { 0 };
	struct sp_choice choice;
	int err;

	snapshot.exe = sp_procfs_exe(snapshot.tid);
	err = !snapshot.exe && errno == EACCES ? -EACCES : -ESRCH;
	if (snapshot.exe && sp_snapshot_read_mappings(&snapshot, &files)) {
		sp_choose_variables(&choice, client, &snapshot.loaded, snapshot.exe, snapshot.tid);
		sp_find_roots(recipes, &choice, &snapshot, client, false);
		err = 0;
	}
	sp_snapshot_clear(&snapshot);
	sp_files_free(&files);
	return err;
}
