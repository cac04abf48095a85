// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a diff compares: totals, amounts for each second recorded, or shares. */

const NOISE_DEVIATIONS = 3;

/**
 * The variance for each unit of a side's weight: that of its samples or of its waits, whichever is more.
 * @param {Model} model
 * @param {Float64Array} weights
 */
function dispersionOf(model, weights) {
	const { length } = model.samples, variances = [0, 0], totals = [0, 0];

	for (let i = 0; i < weights.length; i++) {
		const kind = Number(length[i] > 0);

		variances[kind] += weights[i] * (weights[i] - length[i]);
		totals[kind] += weights[i];
	}
	return Math.max(shareOf(variances[0], totals[0]), shareOf(variances[1], totals[1]));
}

class Measure {
	/** @param {Model} model @param {View} view @param {Samples[]} sides */
	constructor(model, view, sides) {
		this.header = model.header;
		this.metric = model.metric(view.metric);
		const { coarsest, isLevel } = this.metric;

		this.divisors = isLevel ? [1, 1] : model.header.divisors;
		this.dispersions = sides.map((side, i) => shareOf(coarsest ? coarsest[i] : dispersionOf(model, side.weights),
			view.shares ? side.total : this.divisors[i]));
		this.counts = view.shares ? sides.map(side => sum(side.weights.map(Math.sign))) : [];
		this.shares = view.shares;
	}

	/**
	 * A weight of one side, in the unit that is compared.
	 * @param {number} weight
	 * @param {number} side
	 * @param {number} whole what a share would be of
	 */
	of(weight, side, whole) {
		return this.shares ? shareOf(weight, whole) : weight / this.divisors[side];
	}

	/** @param {number} amount */
	text(amount) {
		if (this.shares)
			return shareText(amount);
		if (this.metric.unit === 'count' && amount < 100 && !Number.isInteger(amount))
			return amount.toFixed(amount < 1 ? 3 : 1);
		return amountText(this.metric, amount);
	}

	/** @param {number[]} amounts */
	variance([a, b]) {
		const [dispersionA, dispersionB] = this.dispersions, [countA, countB] = this.counts;

		if (!this.shares || !this.metric.countsSamples)
			return Math.max(a * dispersionA + b * dispersionB, a * dispersionB + b * dispersionA);
		const pooled = (a * countA + b * countB) / (countA + countB);

		return pooled * (1 - pooled) * (1 / countA + 1 / countB);
	}

	/**
	 * Whether chance or missing samples could explain a change, as comparison.c judges it.
	 * @param {number[]} amounts
	 */
	doubts(amounts) {
		const lower = Number(amounts[1] < amounts[0]);
		const gap = amounts[1 - lower] - amounts[lower] / (this.shares ? 1 : 1 - this.header.missing[lower]);

		return this.metric.lackedBy !== '' || !(gap > 0 && gap ** 2 >= NOISE_DEVIATIONS ** 2 * this.variance(amounts));
	}

	/** @param {number[]} amounts */
	changeText(amounts) {
		const change = amounts[1] - amounts[0];
		const size = this.shares ? Math.abs(100 * change).toFixed(1) : this.text(Math.abs(change)).replace('~', '');

		if (!parseFloat(size))
			return this.shares ? size : '0';
		return `${change > 0 ? '+' : '−'}${size}${this.doubts(amounts) ? '?' : ''}`;
	}

	/** It follows the word "compared". */
	describe() {
		const { basis, divisors: [a, b] } = this.header;

		if (this.shares)
			return 'by share';
		if (this.metric.isLevel)
			return 'at the end of each';
		if (basis === 'rate')
			return `for each second recorded (${timeText(a * 1e9)} and ${timeText(b * 1e9)})`;
		return a > 1 || b > 1 ? `as totals for each whole run (${a} and ${b})` : 'as totals';
	}
}
