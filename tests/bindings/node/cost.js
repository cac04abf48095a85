// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Prints the nanoseconds that the thing named by its argument takes, for tests/bench/node_package.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const { withLabels } = require('stackpulse');

const REPEATS = 100000;
const OUTER = { method: 'GET', route: '/items/:id', user: 'ann' };

/** @param {() => unknown} loop the first runs also warm the compiler up */
async function best(loop) {
	let least = Infinity;
	for (let run = 0; run < 10; run++) {
		const start = performance.now();
		await loop();
		await new Promise(setImmediate);
		least = Math.min(least, performance.now() - start);
	}
	console.log(Math.round(least * 1e6 / REPEATS));
}

function calls() {
	for (let i = 0; i < REPEATS; i++) withLabels({ tenant: 'acme' }, () => i);
}

async function asyncCalls() {
	for (let i = 0; i < REPEATS; i++) await withLabels({ tenant: 'acme' }, async () => await i);
}

async function awaits() {
	for (let i = 0; i < REPEATS; i++) await i;
}

({
	'call': () => best(calls),
	'nested': () => withLabels(OUTER, best, calls),
	'async-call': () => best(asyncCalls),
	'plain-await': () => best(awaits),
	'storage-await': () => new AsyncLocalStorage().run(OUTER, best, awaits),
	'await': () => withLabels(OUTER, best, awaits),
})[process.argv[2]]();
