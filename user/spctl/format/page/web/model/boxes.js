// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The flame graph's tree: the total, a level for each key that it is grouped by, and the calls.
 * A box finds its children when first asked, so the cost follows what is wide enough to see.
 */

/** @typedef {{model: Model, keys: Key[], inverted: boolean, samples: Samples}} Tree */

class Box {
	/** @param {Tree} tree @param {Box | null} parent @param {number} id of its value or function */
	constructor(tree, parent, id) {
		this.tree = tree;
		this.parent = parent;
		this.id = id;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = 0;
		/** @type {Box[] | null} */
		this.found = null;
		/** @type {Map<number, Box> | null} */
		this.byId = null;
	}

	/** @returns {Box[]} */
	findChildren() {
		return [];
	}

	/** Largest first. */
	children() {
		if (!this.found)
			this.found = this.findChildren().sort((a, b) => b.weight - a.weight || a.id - b.id);
		return this.found;
	}

	/** @param {number} id */
	child(id) {
		if (!this.byId)
			this.byId = new Map(this.children().map(box => [box.id, box]));
		return this.byId.get(id);
	}

	/** The ids from the root down. */
	path() {
		const ids = [];

		for (let box = /** @type {Box} */ (this); box.parent; box = box.parent)
			ids.push(box.id);
		return ids.reverse();
	}

	/**
	 * The last box on a path that exists.
	 * @param {number[]} path
	 */
	follow(path) {
		let box = /** @type {Box} */ (this);

		for (const id of path) {
			const child = box.child(id);

			if (!child)
				break;
			box = child;
		}
		return box;
	}

	name() {
		return 'total';
	}
}

/** Stands for the children that are too narrow to draw, which would otherwise look like self time. */
class RestBox extends Box {
	/** @param {Box} parent @param {Box[]} boxes */
	constructor(parent, boxes) {
		super(parent.tree, parent, -1);
		this.count = boxes.length;
		this.weight = boxes.reduce((total, box) => total + box.weight, 0);
	}

	name() {
		return `${countText(this.count)} too narrow to show`;
	}
}

/** The total, or the samples with one value of a key. */
class GroupBox extends Box {
	/** @param {Tree} tree @param {Box | null} parent @param {number} id @param {Uint32Array} members */
	constructor(tree, parent, id, members) {
		super(tree, parent, id);
		this.members = members;
		this.key = parent && tree.keys[parent.depth];
	}

	name() {
		return this.key ? `${this.key.name}=${this.key.text(this.id)}` : super.name();
	}

	/** @returns {Box[]} */
	findChildren() {
		if (this.depth < this.tree.keys.length)
			return this.split(this.tree.keys[this.depth]);
		const stacks = this.stacks(), calls = new Calls(this, stacks);

		if (this.tree.inverted)
			stacks.nodes.forEach((node, i) => calls.add(node, stacks.before[i + 1] - stacks.before[i]));
		else
			calls.addCallees(0);
		return calls.boxes();
	}

	/**
	 * A counting sort, which keeps the members' order.
	 * @param {Key} key
	 */
	split(key) {
		const { members, tree } = this, { weights } = tree.samples;
		const rows = key.dimension.rowOfSample, valueOfRow = key.valueOfRow();
		const values = new Uint32Array(members.length);
		const next = new Uint32Array(key.values.length), totals = new Float64Array(next.length);
		const sorted = new Uint32Array(members.length), boxes = [];

		for (let i = 0; i < members.length; i++) {
			values[i] = valueOfRow[rows[members[i]]];
			next[values[i]]++;
			totals[values[i]] += weights[members[i]];
		}
		for (let value = 0, start = 0; value < next.length; value++) {
			const end = start + next[value];

			if (end > start) {
				boxes.push(new GroupBox(tree, this, value, sorted.subarray(start, end)));
				boxes[boxes.length - 1].weight = totals[value];
			}
			next[value] = start;
			start = end;
		}
		for (let i = 0; i < members.length; i++)
			sorted[next[values[i]]++] = members[i];
		return boxes;
	}

	/** Its distinct stacks in the order of their nodes, and the weight of all those before each. */
	stacks() {
		const { node } = this.tree.model.samples, { weights } = this.tree.samples;
		const { members } = this, most = Math.min(members.length, this.tree.model.stacks.end.length);
		const nodes = new Uint32Array(most), before = new Float64Array(most + 1);
		let count = 0;

		for (let i = 0, last = -1, total = 0; i < members.length; i++) {
			if (node[members[i]] !== last)
				nodes[count++] = last = node[members[i]];
			before[count] = total += weights[members[i]];
		}
		return { nodes: nodes.subarray(0, count), before, members };
	}
}

/** @typedef {ReturnType<GroupBox['stacks']>} GroupStacks */

/** One function on one path. It has several nodes where they differ in their lines. */
class CallBox extends Box {
	/** @param {Box} parent @param {number} id @param {GroupStacks} stacks */
	constructor(parent, id, stacks) {
		super(parent.tree, parent, id);
		this.stacks = stacks;
		/** @type {number[]} */
		this.nodes = [];
		/** @type {number[]} */
		this.weights = [];
		this.inlined = 0;
	}

	name() {
		return this.tree.model.header.functions[this.id];
	}

	frame() {
		return this.tree.model.stacks.frame[this.nodes[0]];
	}

	/** @returns {Box[]} */
	findChildren() {
		const calls = new Calls(this, this.stacks), { parent } = this.tree.model.stacks;

		if (this.tree.inverted)
			this.nodes.forEach((node, i) => calls.add(parent[node], this.weights[i]));
		else
			this.nodes.forEach(node => calls.addCallees(node));
		return calls.boxes();
	}
}

/** Collects nodes into one box for each function. */
class Calls {
	/** @param {Box} parent @param {GroupStacks} stacks */
	constructor(parent, stacks) {
		this.parent = parent;
		this.stacks = stacks;
		/** @type {Map<number, CallBox>} */
		this.byFunction = new Map();
	}

	/** @param {number} node @param {number} weight */
	add(node, weight) {
		if (!node)
			return;
		const { stacks, frames } = this.parent.tree.model, id = stacks.function[node];
		let box = this.byFunction.get(id);

		if (!box)
			this.byFunction.set(id, box = new CallBox(this.parent, id, this.stacks));
		box.nodes.push(node);
		box.weights.push(weight);
		box.weight += weight;
		box.inlined += frames.inlined[stacks.frame[node]] * weight;
	}

	/** @param {number} node */
	addCallees(node) {
		const { end } = this.parent.tree.model.stacks, { nodes, before } = this.stacks;
		let first = lowerBound(nodes, node + 1);
		const last = lowerBound(nodes, end[node], first);

		for (let callee = node + 1; first < last; callee = end[callee]) {
			if (nodes[first] >= end[callee])
				continue;
			const next = lowerBound(nodes, end[callee], first, last);

			this.add(callee, before[next] - before[first]);
			first = next;
		}
	}

	boxes() {
		return [...this.byFunction.values()];
	}
}

/** @param {Tree} tree */
function rootBox(tree) {
	const { weights, total } = tree.samples, members = new Uint32Array(weights.length);
	let count = 0;

	for (let i = 0; i < weights.length; i++)
		if (weights[i])
			members[count++] = i;
	const root = new GroupBox(tree, null, 0, members.subarray(0, count));

	root.weight = total;
	return root;
}
