// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Figures as text, rounded as `spctl report` rounds them. */

/** @param {number} ns */
function timeText(ns) {
	if (ns && ns < 999.5)
		return `${ns.toFixed(0)} ns`;
	const [unit, scale] = ns && ns < 999.5e3 ? ['µs', 1e3] : ns < 999.5e6 ? ['ms', 1e6] : ['s', 1e9];
	const number = ns / scale;
	const digits = unit === 's' ? (number < 999.995 ? 2 : 0) : number < 9.995 ? 2 : Number(number < 99.95);

	return `${number.toFixed(ns ? digits : 0)} ${unit}`;
}

/** @param {number} bytes */
function sizeText(bytes) {
	const power = clamp(Math.floor(Math.log10(bytes * 1.0005) / 3), 0, 6), number = bytes / 1000 ** power;
	const digits = !power ? 0 : number < 9.995 ? 2 : Number(number < 99.95);

	return `${number.toFixed(digits)} ${['', ...'kMGTPE'][power]}B`;
}

/** @param {number} count */
function countText(count) {
	return Math.round(count).toLocaleString('en');
}

/** @param {number} count @param {string} noun */
function plural(count, noun) {
	return `${countText(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;
}

/** @param {Metric} metric @param {number} weight */
function amountText(metric, weight) {
	const text = { nanoseconds: timeText, bytes: sizeText, count: countText }[metric.unit];

	return (metric.estimated ? '~' : '') + text(weight);
}

/** @param {number} part @param {number} whole */
function shareOf(part, whole) {
	return whole ? part / whole : 0;
}

/** @param {number} share */
function shareText(share) {
	return share && share < 0.0005 ? '<0.1%' : `${(100 * share).toFixed(1)}%`;
}

/**
 * The least of 1, 2, 5, 10, 20... that is at least the number.
 * @param {number} number
 */
function roundStep(number) {
	const power = 10 ** Math.floor(Math.log10(number));

	return power * ([1, 2, 5].find(step => step * power >= number) || 10);
}

/** @param {number} number @param {number} low @param {number} high */
function clamp(number, low, high) {
	return Math.max(low, Math.min(number, high));
}

/**
 * In local time, as 2024-05-17 14:03:09, which is how Swedish writes it.
 * @param {number} epochMs
 */
function dateText(epochMs) {
	return new Date(epochMs).toLocaleString('sv');
}

/** @param {string} path */
function baseName(path) {
	return path.slice(path.lastIndexOf('/') + 1);
}
