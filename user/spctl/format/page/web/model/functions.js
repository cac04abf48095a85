// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Totals by function. A sample counts once in each, however often the function recurs in it. */

/**
 * Adds up nodes by an id, passing over those below one that has counted for the same id.
 * @param {Stacks} stacks
 * @param {Samples} samples
 * @param {number} idCount
 * @param {(node: number) => number} idOf negative to leave the node out
 */
function sumOnce(stacks, samples, idCount, idOf) {
	const totals = new Float64Array(idCount), countedUntil = new Uint32Array(idCount);
	const { end } = stacks, { below } = samples;

	for (let node = 1; node < end.length; node = below[node] ? node + 1 : end[node]) {
		const id = below[node] ? idOf(node) : -1;

		if (id >= 0 && node >= countedUntil[id]) {
			totals[id] += below[node];
			countedUntil[id] = end[node];
		}
	}
	return totals;
}

/** @param {Model} model @param {Samples} samples */
function functionTotals(model, samples) {
	const { stacks } = model, count = model.header.functions.length;

	return {
		self: sumBy(stacks.function, samples.self, count),
		total: sumOnce(stacks, samples, count, node => stacks.function[node]),
	};
}

/** @param {Model} model @param {Samples} samples @param {number} id */
function callersOf(model, samples, id) {
	const { parent, function: of } = model.stacks;

	return sumOnce(model.stacks, samples, model.header.functions.length,
		node => of[node] === id && parent[node] ? of[parent[node]] : -1);
}

/** @param {Model} model @param {Samples} samples @param {number} id */
function calleesOf(model, samples, id) {
	const { parent, function: of } = model.stacks;

	return sumOnce(model.stacks, samples, model.header.functions.length,
		node => parent[node] && of[parent[node]] === id ? of[node] : -1);
}
