// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The samples' labels and built-in keys. Keys whose values change together, such as all the labels
 * or all that describe a thread, share a dimension: a table of which each sample names one row.
 */

const NONE = 0, UNKNOWN = 1;

class Dimension {
	/** @param {Sections} data @param {number} index @param {SampleColumns} samples */
	constructor(data, index, samples) {
		this.rowOfSample = samples.sortIds(data.ids(`${index}.row`));
		/** For each row, the value of the keys that it does not list: NONE or UNKNOWN. */
		this.fallback = data.ids(`${index}.fallback`);
		this.entryRow = data.steps(`${index}.entry.row`);
		this.entryKey = data.ids(`${index}.entry.key`);
		this.entryValue = data.ids(`${index}.entry.value`);
		/** @type {WeakMap<Float64Array, Float64Array>} for each of its keys asks about the same weights */
		this.totals = new WeakMap();
	}

	/** @param {Float64Array} weights of the samples */
	rowTotals(weights) {
		const totals = this.totals.get(weights) || sumBy(this.rowOfSample, weights, this.fallback.length);

		this.totals.set(weights, totals);
		return totals;
	}
}

class Key {
	/** @param {KeyData} data @param {number} index @param {Dimension} dimension */
	constructor(data, index, dimension) {
		this.name = data.name;
		this.values = data.values;
		this.index = index;
		this.dimension = dimension;
		this.builtIn = data.name.startsWith('@');
		/** @type {Uint32Array | null} */
		this.column = null;
	}

	valueOfRow() {
		const { fallback, entryRow, entryKey, entryValue } = this.dimension;

		if (!this.column) {
			this.column = fallback.slice();
			for (let i = 0; i < entryKey.length; i++)
				if (entryKey[i] === this.index)
					this.column[entryRow[i]] = entryValue[i];
		}
		return this.column;
	}

	/** @param {Float64Array} weights of the samples */
	valueTotals(weights) {
		return sumBy(this.valueOfRow(), this.dimension.rowTotals(weights), this.values.length);
	}

	varies() {
		return this.valueOfRow().some((value, _, all) => value !== all[0]);
	}

	/** @param {number} value */
	text(value) {
		return this.values[value] || '(empty)';
	}
}

/** @param {Uint32Array} ids @param {Float64Array} weights @param {number} idCount */
function sumBy(ids, weights, idCount) {
	const totals = new Float64Array(idCount);

	for (let i = 0; i < ids.length; i++)
		totals[ids[i]] += weights[i];
	return totals;
}

/**
 * The indexes of the totals that are not zero, largest first.
 * @param {Float64Array} totals
 */
function ranked(totals) {
	const ids = [];

	for (let id = 0; id < totals.length; id++)
		if (totals[id])
			ids.push(id);
	return ids.sort((a, b) => totals[b] - totals[a]);
}
