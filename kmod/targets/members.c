// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of a capture's members. The handler looks them up under RCU alone. */
#include <linux/jiffies.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "members.h"
#include "stack/mappings.h"

int sp_members_init(struct sp_members *members, u32 capacity)
{
	/* A request for too much should fail, not call the OOM killer. */
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;

	*members = (struct sp_members){ .bucket_bits = ilog2(capacity) + 1, .capacity = capacity };
	raw_spin_lock_init(&members->lock);
	members->buckets = kvcalloc(BIT(members->bucket_bits), sizeof(*members->buckets), gfp);
	members->pool = kvmalloc_array(capacity, sizeof(*members->pool), gfp);
	return members->buckets && members->pool ? 0 : -ENOMEM;
}

void sp_members_destroy(struct sp_members *members)
{
	u32 i, set;

	for (i = 0; i < members->ever_used; i++) {
		sp_code_map_retire(rcu_dereference_protected(members->pool[i].code_map, true));
		for (set = 0; set < SP_RECIPE_SETS; set++)
			sp_recipes_put(
				rcu_dereference_protected(members->pool[i].recipes[set], true));
	}
	/* Members on their way back to the pool, and recipes. */
	rcu_barrier();
	kvfree(members->pool);
	kvfree(members->buckets);
}

static struct sp_member *take_free_member(struct sp_members *members)
{
	struct llist_node *node = llist_del_first(&members->recycled);

	if (node)
		return llist_entry(node, struct sp_member, recycled);
	if (members->ever_used == members->capacity)
		return NULL;
	WRITE_ONCE(members->ever_used, members->ever_used + 1);
	return &members->pool[members->ever_used - 1];
}

struct sp_member *sp_members_add(struct sp_members *members, const void *key, u32 id)
{
	struct sp_member *member = sp_members_find(members, key);

	lockdep_assert_held(&members->lock);
	if (member)
		return member;
	member = take_free_member(members);
	if (!member)
		return NULL;

	*member = (struct sp_member){
		.key = key,
		.identity.cookie = ++members->last_cookie,
		.identity.pid = id,
		.cmdline_due = jiffies,
		.joined_ns = ktime_get_mono_fast_ns(),
		.charged_ns = SP_RUNTIME_UNKNOWN,
		.members = members,
	};
	seqcount_raw_spinlock_init(&member->sources_seq, &members->lock);
	hlist_add_head_rcu(&member->node, &members->buckets[hash_ptr(key, members->bucket_bits)]);
	return member;
}

static void recycle(struct rcu_head *rcu)
{
	struct sp_member *member = container_of(rcu, struct sp_member, rcu);

	llist_add(&member->recycled, &member->members->recycled);
}

void sp_member_remove(struct sp_member *member)
{
	lockdep_assert_held(&member->members->lock);
	sp_member_set_code_map(member, NULL);
	sp_member_inherit_recipes(member, NULL);
	hlist_del_init_rcu(&member->node);
	call_rcu(&member->rcu, recycle);
}

void sp_member_set_sources(struct sp_member *member, const struct sp_label_sources *sources)
{
	write_seqcount_begin(&member->sources_seq);
	member->sources = *sources;
	write_seqcount_end(&member->sources_seq);
}

void sp_member_set_code_map(struct sp_member *member, struct sp_code_map *code_map)
{
	sp_code_map_retire(rcu_replace_pointer(member->code_map, code_map,
					       lockdep_is_held(&member->members->lock)));
}

void sp_member_set_recipes(struct sp_member *member, enum sp_recipe_set set,
			   struct sp_recipes *recipes)
{
	sp_recipes_put(rcu_replace_pointer(member->recipes[set], sp_recipes_get(recipes),
					   lockdep_is_held(&member->members->lock)));
}

void sp_member_inherit_recipes(struct sp_member *member, const struct sp_member *parent)
{
	enum sp_recipe_set set;

	for (set = 0; set < SP_RECIPE_SETS; set++)
		sp_member_set_recipes(member, set,
				      parent ? rcu_dereference(parent->recipes[set]) : NULL);
}
