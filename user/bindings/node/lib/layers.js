// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Keeps the running task's labels on the thread. Each call of withLabels makes a layer, which every
// promise, timer and request that starts inside it remembers.
//
// AsyncLocalStorage tells nobody of a switch, and from Node 24 a hook may run before the store has
// changed. So the hooks pass layers on themselves, at the same moments as it passes on its stores.
'use strict';

const { createHook, executionAsyncResource } = require('node:async_hooks');
const addon = require('./addon');

/**
 * @typedef {object} Layer
 * @property {number} set the add-on's, with the outer layers' labels
 * @property {string[]} pairs the same as keys and values in turn
 * @property {boolean} isKept whether a task may need it after its call has returned
 */

const LAYER = Symbol('stackpulse');
/** @type {FinalizationRegistry<number>} */
const keptSets = new FinalizationRegistry(set => addon.release(set));
/** @type {Layer | undefined} */
let current;
let isFollowing = false;

// The callbacks that are running, the outermost first, and the layer that each one interrupted.
/** @type {number[]} */
const runningIds = [];
/** @type {(Layer | undefined)[]} */
const interrupted = [];

/** @param {Layer | undefined} layer */
function show(layer) {
	if (layer === current) return;
	addon.show(layer ? layer.set : 0);
	current = layer;
}

/**
 * A resource that is used again is announced again, so no layer is remembered too.
 * @param {number} _id
 * @param {string} _type
 * @param {number} _trigger
 * @param {Record<symbol, Layer | undefined>} resource
 */
function init(_id, _type, _trigger, resource) {
	resource[LAYER] = current;
	if (current && !current.isKept) {
		current.isKept = true;
		keptSets.register(current, current.set);
	}
}

/** @param {number} id */
function before(id) {
	runningIds.push(id);
	interrupted.push(current);
	show(executionAsyncResource()[LAYER]);
}

/**
 * A callback that was running as the hooks were enabled only ends, and one that was terminated
 * never does.
 * @param {number} id
 */
function after(id) {
	const depth = runningIds.lastIndexOf(id);
	if (depth < 0) {
		if (!runningIds.length) show(undefined);
		return;
	}
	show(interrupted[depth]);
	while (runningIds.length > depth) {
		runningIds.pop();
		interrupted.pop();
	}
}

/**
 * @param {string[]} outer
 * @param {string[]} inner
 */
function merge(outer, inner) {
	const merged = outer.slice();
	for (let i = 0; i < inner.length; i += 2) {
		let place = 0;
		while (place < outer.length && outer[place] !== inner[i]) place += 2;
		if (place < outer.length) merged[place + 1] = inner[i + 1];
		else merged.push(inner[i], inner[i + 1]);
	}
	return merged;
}

/**
 * @template Result
 * @template {unknown[]} Arguments
 * @param {string[]} pairs
 * @param {(...args: Arguments) => Result} fn
 * @param {Arguments} args
 */
function run(pairs, fn, args) {
	// Hooks slow every promise down, so a program that sets no labels has none.
	if (!isFollowing) {
		createHook({ init, before, after }).enable();
		isFollowing = true;
	}
	const outer = current;
	const layer = { set: addon.extend(pairs), pairs: outer ? merge(outer.pairs, pairs) : pairs, isKept: false };
	try {
		show(layer);
		return fn(...args);
	} finally {
		show(outer);
		if (!layer.isKept) addon.release(layer.set);
	}
}

/** @returns {Generator<[string, string]>} */
function* entries() {
	const pairs = current ? current.pairs : [];
	for (let i = 0; i < pairs.length; i += 2) yield [pairs[i], pairs[i + 1]];
}

module.exports = { entries, run };
