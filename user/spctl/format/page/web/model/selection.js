// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which samples a view takes. Those that it leaves out weigh nothing. */

/** @param {Model} model @param {Metric} metric */
function weightsOfMetric(model, metric) {
	if (model.key('@state').values.slice(UNKNOWN + 1).every(state => metric.states.includes(state)))
		return model.samples.weight;
	const where = metric.states.map(value => ({ key: '@state', value, negated: false }));

	return filterByKeys(model, model.samples.weight, where);
}

/**
 * Of one key's conditions, any wanted value will do. As with --where, (unknown) is not known to
 * differ from anything.
 * @param {Condition[]} conditions
 * @param {string} value
 */
function meets(conditions, value) {
	const wanted = conditions.filter(condition => !condition.negated);

	if (conditions.some(condition => condition.negated && [condition.value, '(unknown)'].includes(value)))
		return false;
	return !wanted.length || wanted.some(condition => condition.value === value);
}

/** @param {Model} model @param {Float64Array} all @param {Condition[]} where */
function filterByKeys(model, all, where) {
	const weights = where.length ? all.slice() : all;

	for (const name of new Set(where.map(condition => condition.key))) {
		const key = model.key(name), rows = key.dimension.rowOfSample;
		const conditions = where.filter(condition => condition.key === name);
		const keepValue = key.values.map(value => Number(meets(conditions, value)));
		const keepRow = key.valueOfRow().map(value => keepValue[value]);

		for (let i = 0; i < weights.length; i++)
			weights[i] *= keepRow[rows[i]];
	}
	return weights;
}

/**
 * A wait counts with its part inside.
 * @param {Model} model
 * @param {Float64Array} all
 * @param {Period | null} range
 */
function filterByTime(model, all, range) {
	if (!range)
		return all;
	const { time, length } = model.samples, { from, to } = range;
	const weights = new Float64Array(all.length);

	for (let i = 0; i < weights.length; i++) {
		const start = time[i];

		if (length[i])
			weights[i] = all[i] * Math.max(Math.min(start + length[i], to) - Math.max(start, from), 0) / length[i];
		else if (start >= from && start < to)
			weights[i] = all[i];
	}
	return weights;
}

/**
 * The blocks that are live at the end of the range.
 * @param {Model} model
 * @param {Float64Array} all
 * @param {Period | null} range
 */
function filterByLife({ samples: { time, until }, header: { heap } }, all, range) {
	if (!heap)
		return all;
	const instant = Math.min(range ? range.to : Infinity, heap.instant);

	return all.map((weight, i) => time[i] < instant && instant <= until[i] ? weight : 0);
}

/**
 * The weights of each of a diff's sides.
 * @param {Model} model
 * @param {Float64Array} weights
 */
function splitSides(model, weights) {
	const sides = model.header.sides.map(() => new Float64Array(weights.length)), { side } = model.samples;

	for (let i = 0; i < side.length; i++)
		sides[side[i]][i] = weights[i];
	return sides;
}

/** @param {Float64Array} numbers */
function sum(numbers) {
	let total = 0;

	for (let i = 0; i < numbers.length; i++)
		total += numbers[i];
	return total;
}

/** Some of the samples, with what they add up to in each node of the stacks. */
class Samples {
	/** @param {Model} model @param {Float64Array} weights */
	constructor(model, weights) {
		const { parent } = model.stacks;

		this.weights = weights;
		this.self = sumBy(model.samples.node, weights, parent.length);
		this.below = this.self.slice();
		for (let node = parent.length - 1; node > 0; node--)
			this.below[parent[node]] += this.below[node];
		this.total = this.below[0];
	}
}

/** @param {Model} model @param {Samples} samples @param {View} view */
function samplesWithin(model, samples, { within, inverted }) {
	if (!within.length)
		return samples;
	const kept = model.stacks.beginningWith(within, !inverted), { node } = model.samples;

	return new Samples(model, samples.weights.map((weight, i) => weight * kept[node[i]]));
}

class Chosen {
	/** @param {Model} model @param {View} view */
	constructor(model, view) {
		this.model = model;
		this.where = view.where;
		this.range = view.range;
		this.everything = weightsOfMetric(model, model.metric(view.metric));
		this.atAnyTime = filterByKeys(model, this.everything, view.where);
		this.inPeriod = model.metric(view.metric).isLevel ? filterByLife : filterByTime;
		this.weights = this.inPeriod(model, this.atAnyTime, view.range);
		/** In a diff, before and after. */
		this.sides = splitSides(model, this.weights).map(side => new Samples(model, side));
		this.measure = new Measure(model, view, this.sides);
		this.samples = new Samples(model, this.balance(this.weights));
	}

	/** A diff's sides, or else the samples. */
	eachSide() {
		return this.sides.length ? this.sides : [this.samples];
	}

	/**
	 * In a diff, each side counts in the unit that is compared.
	 * @param {Float64Array} weights
	 */
	balance(weights) {
		const { side } = this.model.samples;

		return this.sides.length ? weights.map((weight, i) => weight && this.compared(weight, side[i])) : weights;
	}

	/** @param {number} weight @param {number} side */
	compared(weight, side) {
		return this.measure.of(weight, side, this.sides[side].total);
	}

	/**
	 * The weights without one key's conditions, so that its other values stay in sight.
	 * @param {Key} key
	 */
	ignoring(key) {
		const others = this.where.filter(condition => condition.key !== key.name);

		if (others.length === this.where.length)
			return this.weights;
		return this.inPeriod(this.model, filterByKeys(this.model, this.everything, others), this.range);
	}
}
