// SPDX-License-Identifier: GPL-2.0-only OR MIT
// 10,000 tasks of three kinds take turns, and as many in a worker. Each kind spends its time in a C
// function of its own, so a sample's leaf tells which label it must have. The third kind sets none.
'use strict';

const { setImmediate, setTimeout } = require('node:timers/promises');
const { Worker, isMainThread } = require('node:worker_threads');
const { withLabels } = require('stackpulse');
const { red, green, plain } = require('./witness.node');

/**
 * @param {number} number
 * @param {() => void} work
 */
async function task(number, work) {
	await (number % 2 ? setImmediate() : setTimeout(number % 7));
	work();
}

if (isMainThread) new Worker(__filename);
for (let i = 0; i < 10000; i += 3) {
	withLabels({ kind: 'red' }, task, i, red);
	withLabels({ kind: 'green' }, task, i, green);
	task(i, plain);
}
