// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "sites.h"

#include "unwind/instructions/arch.h"

static struct jvm_site *keep(struct jvm *jvm, enum jvm_site_kind kind, uint64_t address,
			     const struct jvm_site *draft, const struct jvm_place *places)
{
	const size_t size = draft->place_count * sizeof(*places);
	struct jvm_site *site = sp_work_allowed() && sp_work_take_address()
					? jvm_allocate(jvm, sizeof(*site) + size)
					: NULL;

	if (!site)
		return NULL;
	*site = *draft;
	memcpy(site->places, places, size);
	/* Code that came after the sample may have methods that are newer than those known. */
	if (!site->blob || jvm_site_trust(jvm, site) != JVM_UNKNOWN)
		g_hash_table_insert(jvm->sites[kind], GSIZE_TO_POINTER(address), site);
	return site;
}

static bool describe_method(struct jvm *jvm, uint64_t address, bool is_caller,
			    struct jvm_site *site, struct jvm_scopes *scopes)
{
	const struct jvm_blob *blob = site->blob;

	if (is_caller && blob->kind == JVM_BLOB_COMPILED &&
	    (address == blob->header.deopt_handlers[0] ||
	     address == blob->header.deopt_handlers[1])) {
		site->is_deoptimised = site->calls_java = true;
		return true;
	}
	if (!is_caller && jvm_is_in_call_stub(blob, address)) {
		site->name = "[call to the interpreter]";
		return true;
	}
	if (!jvm_read_scopes(jvm, blob, address, is_caller, scopes))
		return false;
	site->place_count = scopes->count;
	site->calls_java = scopes->is_exact || blob->kind == JVM_BLOB_WRAPPER;
	site->is_estimate =
		scopes->count > 1 && !scopes->is_exact && !jvm->layout.describes_all_code;
	return true;
}

/* False if it cannot be a return address. */
static bool find_rule(const struct jvm *jvm, uint64_t address, bool is_caller,
		      struct jvm_site *site)
{
	const struct jvm_blob *blob = site->blob;
	struct unwind_text text;
	uint64_t callee;

	if (is_caller && site->calls_java && blob->kind == JVM_BLOB_COMPILED) {
		site->rule = jvm_rule_of_call(blob);
		return true;
	}
	jvm_open_window(&text, jvm->memory, 0, UINT64_MAX);
	if (is_caller && !site->calls_java && !unwind_arch_follows_call(&text, address, &callee))
		return false;
	site->rule = jvm_rule_at(blob, &text, address, is_caller);
	if (blob->kind == JVM_BLOB_ADAPTER && !is_caller)
		site->handover = jvm_adapter_handover(jvm, blob, &text, address);
	return true;
}

/* Of a process that has ended, only what is known of its blobs is left. */
static struct jvm_site *outline_site(struct jvm *jvm, enum jvm_site_kind kind, uint64_t address,
				     struct jvm_blob *blob)
{
	struct jvm_place place = {
		jvm_blob_is_method(blob) ? jvm_method_at(jvm, blob->header.method) : NULL, 0
	};

	if (!place.method)
		return NULL;
	return keep(jvm, kind, address,
		    &(struct jvm_site){ .blob = blob,
					.rule.kind = RULE_UNKNOWN,
					.calls_java = true,
					.place_count = 1 },
		    &place);
}

static G_GNUC_NO_INLINE struct jvm_site *add_code_site(struct jvm *jvm, enum jvm_site_kind kind,
						       uint64_t address)
{
	const bool is_caller = kind == JVM_SITE_CALLER;
	struct jvm_site site = { .blob = jvm_blob_at(jvm, address) };
	struct jvm_scopes scopes;
	bool is_described = true;

	if (!site.blob)
		return NULL;
	if (jvm->turnover.has_ended)
		return outline_site(jvm, kind, address, site.blob);
	if (jvm_blob_is_method(site.blob)) {
		is_described = describe_method(jvm, address, is_caller, &site, &scopes);
	} else {
		site.name = site.blob->name;
		site.calls_java = site.blob->kind == JVM_BLOB_UPCALL ||
				  site.blob->kind == JVM_BLOB_CONTINUATION;
	}
	is_described = is_described && find_rule(jvm, address, is_caller, &site);
	/* It may have been freed while that was read. */
	return jvm_blob_check(jvm, site.blob) && is_described
		       ? keep(jvm, kind, address, &site, scopes.places)
		       : NULL;
}

struct jvm_site *jvm_code_site(struct jvm *jvm, uint64_t address, bool is_caller)
{
	const enum jvm_site_kind kind = is_caller ? JVM_SITE_CALLER : JVM_SITE_LEAF;
	struct jvm_site *site = g_hash_table_lookup(jvm->sites[kind], GSIZE_TO_POINTER(address));

	return site && jvm_blob_is_there(jvm, site->blob) ? site
							  : add_code_site(jvm, kind, address);
}

struct jvm_site *jvm_bytecode_site(struct jvm *jvm, uint64_t method, uint64_t bytecode)
{
	struct jvm_site *site = g_hash_table_lookup(jvm->sites[JVM_SITE_BYTECODE],
						    GSIZE_TO_POINTER(bytecode ?: method));
	struct jvm_place place;
	uint64_t index;

	if (site && site->places->method->address == method &&
	    jvm_method_is_there(jvm, site->places->method))
		return site;
	place.method = jvm_method_at(jvm, method);
	if (!place.method)
		return NULL;
	index = bytecode ? bytecode - place.method->code : 0;
	if (index && index >= place.method->code_size)
		return NULL;
	place.line = jvm_method_line(jvm, place.method, index);
	return keep(jvm, JVM_SITE_BYTECODE, bytecode ?: method,
		    &(struct jvm_site){ .place_count = 1 }, &place);
}

enum jvm_trust jvm_site_trust(const struct jvm *jvm, const struct jvm_site *site)
{
	return jvm_tenure_trust(site->blob ? &site->blob->tenure : &site->places->method->tenure,
				&jvm->turnover);
}
