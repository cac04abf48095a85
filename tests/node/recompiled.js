// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Usage: recompiled.js [exit], as spctl's child and with the options that interop/node.bats gives it
// Stops spctl, and meanwhile has one function compiled over and over, each time with another
// inlined into it. V8 has no other machine code, so each takes the place of the one before. The
// thread is named after the function that is inlined. With `exit`, spctl has read the first code,
// and is left stopped.
'use strict';
const fs = require('fs');
const vm = require('vm');

const ROUNDS = 4;
const nameFile = fs.openSync('/proc/thread-self/comm', 'w');
const [prepare, optimize, deoptimize, forget, exempt] = ['PrepareFunctionForOptimization',
	'OptimizeFunctionOnNextCall', 'DeoptimizeFunction', 'ClearFunctionFeedback', 'NeverOptimizeFunction',
].map(name => new Function('f', `%${name}(f)`));

const inners = Array.from({ length: ROUNDS }, (_, round) => vm.runInThisContext(`(function inner${round}(count) {
	let x = 1;
	for (let i = 0; i < count; i++) x = (x * 31 + i) % 1009;
	return x;
})`));

function outer(inner, count) {
	return inner(count) + 1;
}

function earlier(inner, count) {
	return inner(count) + 2;
}

function compile(caller, inner) {
	deoptimize(earlier);
	deoptimize(outer);
	forget(caller);
	global.gc();
	global.gc();
	prepare(inner);
	prepare(caller);
	caller(inner, 10);
	caller(inner, 10);
	optimize(caller);
	caller(inner, 10);
}

function run(caller, inner, ms, name = inner.name) {
	const end = process.cpuUsage().user + 1000 * ms;
	fs.writeSync(nameFile, name);
	while (process.cpuUsage().user < end) caller(inner, 2000000);
	fs.writeSync(nameFile, 'between');
}

function recompileUnread() {
	// So that spctl knows the heap, but not the function.
	compile(earlier, inners[0]);
	run(earlier, inners[0], 1000);
	process.kill(process.ppid, 'SIGSTOP');
	try {
		for (const inner of inners) {
			compile(outer, inner);
			run(outer, inner, 200);
		}
	} finally {
		process.kill(process.ppid, 'SIGCONT');
	}
	run(outer, inners[ROUNDS - 1], 1000);
}

function recompileAndExit() {
	compile(outer, inners[0]);
	run(outer, inners[0], 1000);
	process.kill(process.ppid, 'SIGSTOP');
	run(outer, inners[0], 100, 'unchanged');
	compile(outer, inners[1]);
	run(outer, inners[1], 100);
}

exempt(run);
if (process.argv[2] === 'exit') recompileAndExit();
else recompileUnread();
