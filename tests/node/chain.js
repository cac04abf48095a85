// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Usage: chain.js FRAMES WARM-UP ROUNDS
// Works under so many different functions, and prints the nanoseconds that the rounds took. As in a
// framework, each four have a file of their own, and are called often enough to be compiled.
'use strict';
const vm = require('vm');

const [frames, warmUp, rounds] = process.argv.slice(2).map(Number);

// It allocates nothing, since the collector's instructions differ from run to run.
function work(count) {
	let total = 0;
	for (let step = 0; step < count; step++) total = (total * 31 + step) % 1009;
	return total;
}

let callee = work;
for (let part = 0; part < frames / 4; part++) {
	let source = 'step0 => {\n';
	for (let step = 1; step <= 4; step++) {
		source += `const step${step} = function handle${part}_${step}(n) { return step${step - 1}(n) + 1; };\n`;
	}
	callee = vm.runInThisContext(`${source}return step4; }`, `/srv/shop/node_modules/framework/part${part}.js`)(callee);
}

function repeat(count, size) {
	for (let round = 0; round < count; round++) callee(size);
}

repeat(200000, 1);
repeat(warmUp, 100000);
const start = process.hrtime.bigint();
repeat(rounds, 100000);
console.log(String(process.hrtime.bigint() - start));
