// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The recording, as columns of numbers. */

/** The order is that of enum frame_kind. */
const FRAME_KINDS = ['native', 'kernel', 'jit', 'incomplete', 'marker', 'interpreted'];

/**
 * All stacks as one tree in depth-first order, so that what is called from a node is the range up
 * to its end. Node 0 is the root, and has no frame.
 */
class Stacks {
	/** @param {Sections} data */
	constructor(data) {
		const depth = data.steps('node.depth'), path = [0];
		const functionOfFrame = data.ids('frame.function');

		this.frame = data.ids('node.frame');
		this.function = this.frame.map(frame => functionOfFrame[frame]);
		this.parent = new Uint32Array(depth.length);
		this.end = new Uint32Array(depth.length);
		for (let node = 1; node < depth.length; node++) {
			this.parent[node] = path[depth[node] - 1];
			path[depth[node]] = node;
		}
		for (let node = depth.length - 1; node >= 0; node--) {
			const parent = this.parent[node];

			this.end[node] = Math.max(this.end[node], node + 1);
			this.end[parent] = Math.max(this.end[parent], this.end[node]);
		}
	}

	/**
	 * The last node of these functions if they are a node's own and then its callers', or else 0.
	 * @param {number} node
	 * @param {number[]} functions
	 */
	climb(node, functions) {
		for (let i = 0; node && this.function[node] === functions[i]; node = this.parent[node])
			if (++i === functions.length)
				return node;
		return 0;
	}

	/**
	 * For each node, 1 if its stack begins with these functions, at the outer end or at the inner.
	 * @param {number[]} functions
	 * @param {boolean} inner
	 */
	beginningWith(functions, inner) {
		if (inner)
			return this.parent.map((_, node) => Number(this.climb(node, functions) > 0));
		const followed = new Int32Array(this.parent.length);

		for (let node = 1; node < followed.length; node++) {
			const count = followed[this.parent[node]];

			followed[node] = count === functions.length ? count :
				this.function[node] === functions[count] ? count + 1 : -1;
		}
		return followed.map(count => Number(count === functions.length));
	}
}

/**
 * The samples, in the order of their nodes, in which the flame graph reads memory straight through.
 * Each part of a wait is a sample with a length. The page holds one entry for both (data.h),
 * and holds the entries in time order, which packs better.
 */
class SampleColumns {
	/** @param {Sections} data @param {number} nodeCount */
	constructor(data, nodeCount) {
		const nodes = data.ids('sample.node'), next = new Uint32Array(nodeCount + 1);
		const parts = data.ids('sample.parts'), places = new Uint32Array(nodes.length);

		for (let i = 0; i < nodes.length; i++)
			next[nodes[i] + 1] += parts[i] || 1;
		for (let node = 1; node <= nodeCount; node++)
			next[node] += next[node - 1];
		for (let i = 0; i < nodes.length; i++) {
			places[i] = next[nodes[i]];
			next[nodes[i]] += parts[i] || 1;
		}
		/** For each entry: 0 if it is no wait, and where it goes. A second part goes next to the first. */
		this.parts = parts;
		this.places = places;
		this.count = next[nodeCount];

		this.node = this.sortIds(nodes);
		this.side = this.sortIds(data.ids('sample.side'));
		this.time = this.sortInto(new Float64Array(this.count), data.steps('sample.time'));
		this.weight = this.sortInto(new Float64Array(this.count), data.amounts('sample.weightLessLength'));
		this.length = new Float64Array(this.count);
		const until = data.amounts('sample.until');

		/** A live heap block is so after its time, and up to this. It is empty without a heap. */
		this.until = this.sortInto(new Float64Array(until.length && this.count), until);
		this.addLengths(data.amounts('sample.firstLength'), data.amounts('sample.secondLength'));
	}

	/** @param {Float64Array} firsts @param {Float64Array} seconds */
	addLengths(firsts, seconds) {
		const { parts, places, time, weight, length } = this;

		for (let i = 0, first = 0, second = 0; i < parts.length; i++) {
			const place = places[i];

			if (parts[i])
				weight[place] += length[place] = firsts[first++];
			if (parts[i] === 2) {
				weight[place + 1] += length[place + 1] = seconds[second++];
				time[place + 1] += length[place];
			}
		}
	}

	/** @param {Uint32Array} column */
	sortIds(column) {
		return this.sortInto(new Uint32Array(column.length && this.count), column);
	}

	/**
	 * @template {Uint32Array | Float64Array} Column
	 * @param {Column} sorted
	 * @param {Column} column with a number for each entry, or else for each sample
	 */
	sortInto(sorted, column) {
		const { parts, places } = this, step = column.length > parts.length ? 1 : 0;

		if (column.every(number => number === column[0]))
			return /** @type {Column} */ (sorted.fill(column[0]));
		for (let i = 0, at = 0; i < parts.length; i++, at++) {
			sorted[places[i]] = column[at];
			if (parts[i] === 2)
				sorted[places[i] + 1] = column[at += step];
		}
		return sorted;
	}
}

class Model {
	/** @param {Sections} data */
	constructor(data) {
		const header = data.header();

		this.header = header;
		this.isDiff = header.sides.length > 0;
		this.shortNames = new ShortNames(header.functions);
		this.stacks = new Stacks(data);
		this.frames = {
			function: data.ids('frame.function'),
			source: data.ids('frame.source'),
			file: data.ids('frame.file'),
			line: data.ids('frame.line'),
			inlined: data.ids('frame.inlined'),
			binary: data.ids('frame.binary'),
			kind: data.ids('frame.kind'),
		};
		/** One of each function's frames. */
		this.frameOfFunction = new Uint32Array(header.functions.length);
		this.frames.function.forEach((id, frame) => this.frameOfFunction[id] = frame);
		this.samples = new SampleColumns(data, this.stacks.end.length);
		this.dimensions = Array.from({ length: header.dimensions }, (_, i) => new Dimension(data, i, this.samples));
		this.keys = header.keys.map((key, i) => new Key(key, i, this.dimensions[key.dimension]));
		this.lines = new Lines(this);
		this.clock = new Clock(header);
	}

	/**
	 * As in `spctl report`, a label that no sample has is (none).
	 * @param {string} name
	 */
	key(name) {
		const absent = { name, dimension: 0, values: ['(none)', '(unknown)'] };

		return this.keys.find(key => key.name === name) || new Key(absent, -1, this.dimensions[0]);
	}

	/** @param {string} name */
	metric(name) {
		return this.header.metrics.find(metric => metric.name === name) || this.header.metrics[0];
	}

	/** The label that says most at a glance: the one on most samples, with few values but not one. */
	mostTellingKey() {
		const score = (/** @type {Key} */ key) => {
			const totals = key.valueTotals(this.samples.weight).subarray(UNKNOWN + 1);

			return totals.reduce((a, b) => a + b, 0) / (totals.length > 1 ? Math.log(totals.length + 8) : 99);
		};
		const labels = this.keys.filter(key => !key.builtIn).slice(0, 16);
		const scores = labels.map(score);

		if (labels.length)
			return labels[scores.indexOf(Math.max(...scores))].name;
		return ['@span', '@comm', '@state', '@tid'].find(name => this.key(name).varies()) || '@comm';
	}

	/** @param {number} frame */
	kind(frame) {
		return FRAME_KINDS[this.frames.kind[frame]];
	}

	/** @param {number} frame */
	file(frame) {
		return this.header.files[this.frames.file[frame]];
	}

	/**
	 * FILE:LINE, or '' if that is not known.
	 * @param {number} frame
	 */
	place(frame) {
		const file = this.file(frame), line = this.frames.line[frame];

		return file && line ? `${file}:${line}` : file;
	}

	/** @param {number} frame */
	binary(frame) {
		return this.header.files[this.frames.binary[frame]];
	}
}
