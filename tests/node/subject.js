// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Usage: subject.js SECONDS ACCOUNT ADDON [SHAPE...]
// Spends about SECONDS in each of several shapes of stack, and writes Error.stack for each. It calls
// each over and over, so that it passes through V8's tiers. Meanwhile its thread is named after the
// shape, so each sample says which stack it should have. With --expose-gc it keeps collecting.
'use strict';
const fs = require('fs');
const vm = require('vm');
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');

const [seconds, accountPath, addonPath, ...chosen] = workerData || process.argv.slice(2);
const callFromC = require(addonPath);
const nameFile = fs.openSync('/proc/thread-self/comm', 'w');
const COLLECTION_MS = 150;
const spots = {};
let stack, sink = 0, collected = 0;

Error.stackTraceLimit = Infinity;

function spin(count) {
	let x = 1;
	for (let i = 0; i < count; i++) x = (x * 31 + i) % 1009;
	return x;
}

function account() {
	stack = new Error().stack;
	return 0;
}

// One line and one call, so that the account is of the place where the work is done.
let work = spin;
function leaf() {
	return work(1000) + 1;
}

function between(round, end) {
	if (round % 16) return true;
	const now = performance.now();
	if (global.gc && now > collected + COLLECTION_MS) {
		global.gc();
		collected = performance.now();
	}
	return now < end || round < 32;
}

function enter(name, round) {
	if (round === 0) work = account;
	if (round === 1) {
		work = spin;
		spots[name] = stack;
		fs.writeSync(nameFile, name);
	}
	return true;
}

function spot(shape, run, share = 1) {
	const name = `${shape}.${Object.keys(spots).length}`;
	const end = performance.now() + 1000 * seconds * share;
	for (let round = 0; enter(name, round) && between(round, end); round++) sink += run();
	fs.writeSync(nameFile, 'between');
}

class Basket {
	constructor(isSlow) {
		this.pattern = /[}'`]/;
		if (isSlow) this.price = leaf();
	}

	total() {
		const label = `${{ a: '}' }.a} {`;
		return this.größe() + label.length;
	}

	größe() {
		return Basket.weigh(1, 2, 3) / 2;
	}

	static weigh() {
		return leaf() + 1;
	}
}

function Legacy() {}
Legacy.prototype.sum = function () {
	return leaf() + 1;
};

function* generate() {
	for (;;) yield leaf();
}

function descend(depth) {
	return depth ? descend(depth - 1) + 1 : leaf();
}

function fail() {
	throw leaf();
}

// A new closure each time, among enough garbage for the young ones to move.
function closures() {
	const garbage = new Array(300).fill(sink);
	const young = () => leaf() + garbage.length;
	return young() + 1;
}

// Its optimised callers are thrown away while they are on the stack.
function unstable() {
	const settings = { step: 1 };
	let calls = 0;
	const change = () => {
		if (++calls % 3000 === 0) Object.setPrototypeOf(settings, { ['key' + calls]: calls });
		return leaf() + 1;
	};
	const middle = () => change() + settings.step;
	return () => middle() + settings.step;
}

const basket = new Basket(), legacy = new Legacy(), generator = generate();
const shapes = {
	methods: () => spot('methods', () => basket.total() + 1),
	new: () => spot('new', () => new Basket(true).price),
	inferred: () => spot('inferred', () => legacy.sum() + 1),
	builtin: () => spot('builtin', () => [1, 2].sort(() => leaf())[0]),
	generator: () => spot('generator', () => generator.next().value),
	recursion: () => spot('recursion', () => descend(20) + 1),
	thrown: () => spot('thrown', () => {
		try { return fail(); } catch (value) { return value; }
	}),
	closures: () => spot('closures', closures),
	unstable: () => spot('unstable', unstable()),
	addon: () => spot('addon', () => callFromC(leaf) + 1),
	// Functions that are alike but for their names and lines take each other's places.
	churn: () => {
		for (let i = 0; i < 4; i++) {
			const source = `${'\r\n'.repeat(i)}leaf => function made${i}() { return leaf() + 1; }`;
			spot('churn', vm.runInThisContext(source, { filename: `made${i}.js`, lineOffset: 7 })(leaf), 0.5);
		}
	},
	awaited: async () => {
		await new Promise(resolve => setImmediate(resolve));
		spot('awaited', () => leaf() + 1);
	},
	worker: () => new Promise(resolve => {
		new Worker(__filename, { workerData: [seconds, '', addonPath] })
			.on('message', theirs => Object.assign(spots, theirs)).on('exit', resolve);
	}),
};

async function main() {
	if (isMainThread) {
		for (const shape of chosen.length ? chosen : Object.keys(shapes)) await shapes[shape]();
		fs.writeFileSync(accountPath, JSON.stringify(spots));
	} else {
		spot('worker', () => basket.total() + 1);
		parentPort.postMessage(spots);
	}
	// Its last samples are read while it lives.
	setTimeout(() => {}, 250);
}

main();
