// SPDX-License-Identifier: GPL-2.0-only OR MIT
'use strict';

// A bundle or a test runner may load the package twice. Both copies then share one state, or they
// would take each other's labels off the thread.
const SHARED = Symbol.for('stackpulse.layers.1');
const holder = /** @type {Record<symbol, typeof import('./layers')>} */ (
	/** @type {unknown} */ (require('node:async_hooks')));
const layers = holder[SHARED] || (holder[SHARED] = require('./layers'));

/**
 * @param {unknown} labels
 * @returns {string[]} keys and values in turn
 */
function pairsOf(labels) {
	if (typeof labels !== 'object' || labels === null || Symbol.iterator in labels) {
		throw new TypeError('withLabels: the labels must be an object, such as { tenant: "acme" }; ' +
			'convert a Map with Object.fromEntries()');
	}
	const pairs = [];
	for (const key of Object.keys(labels)) {
		const value = /** @type {Record<string, unknown>} */ (labels)[key];
		if (value !== undefined) pairs.push(key, String(value));
	}
	return pairs;
}

/** @type {typeof import('./index').withLabels} */
function withLabels(labels, fn, ...args) {
	const pairs = pairsOf(labels);
	if (typeof fn !== 'function') {
		throw new TypeError('withLabels: the second argument must be a function, such as () => work()');
	}
	return layers.run(pairs, fn, args);
}

/** @type {typeof import('./index').currentLabels} */
function currentLabels() {
	return Object.fromEntries(layers.entries());
}

module.exports = { currentLabels, withLabels };
