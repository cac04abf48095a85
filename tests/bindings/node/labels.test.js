// SPDX-License-Identifier: GPL-2.0-only OR MIT
'use strict';

const { deepStrictEqual, ok, rejects, strictEqual, throws } = require('node:assert');
const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
const { execFileSync, spawnSync } = require('node:child_process');
const crypto = require('node:crypto');
const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { test } = require('node:test');
const timers = require('node:timers/promises');
const { Worker } = require('node:worker_threads');
const zlib = require('node:zlib');
const { currentLabels, withLabels } = require('stackpulse');
const published = require('./published');
const witness = require('./witness.node');

const PRELUDE = 'const { withLabels } = require("stackpulse"), published = require("./published");';

/**
 * @param {string} source a program
 * @param {string[]} options Node's
 */
function outputOf(source, ...options) {
	return execFileSync(process.execPath, [...options, '-e', PRELUDE + source],
		{ cwd: __dirname, encoding: 'utf8', timeout: 60000 }).trim();
}

witness.watchIdle();

test('an inner call adds labels, and wins', () => {
	withLabels({ tenant: 'acme', step: 1 }, () => {
		withLabels({ step: 2, user: 'ann' }, () => {
			strictEqual(published(), 'step=2 tenant=acme user=ann');
			deepStrictEqual(currentLabels(), { step: '2', tenant: 'acme', user: 'ann' });
		});
		strictEqual(published(), 'step=1 tenant=acme');
	});
	strictEqual(published(), '');
	deepStrictEqual(currentLabels(), {});
});

test('arguments, results and errors pass through', async () => {
	strictEqual(withLabels({}, Math.max, 1, 2), 2);
	throws(() => withLabels({ a: 1 }, JSON.parse, '{'), SyntaxError);
	await rejects(withLabels({ a: 1 }, async () => JSON.parse(await '{')), SyntaxError);
	strictEqual(published(), '');
});

test('any text is UTF-8, and other values are converted', () => {
	const z = 'x'.repeat(100000);
	const labels = { 'é': '\0😀\ud800', '': '', ['__proto__']: 1n, n: null, u: undefined, z };
	strictEqual(withLabels(labels, published), `= __proto__=1 n=null z=${z} é=\0😀\ufffd`);
	ok(Object.hasOwn(withLabels(labels, currentLabels), '__proto__'));
});

test('wrong arguments are told the remedy', () => {
	for (const labels of [null, 'a=1', [['a', 1]], new Map(), published])
		throws(() => withLabels(labels, published), /must be an object, such as/);
	throws(() => withLabels({}, Promise.resolve()), /must be a function, such as/);
});

test('a bound function has its own labels, and a listener its emitter\'s', () => {
	const emitter = new EventEmitter();
	const labelled = withLabels({ a: 1 }, () => AsyncResource.bind(published));
	const unlabelled = AsyncResource.bind(published);
	const seen = [];
	withLabels({ a: 1 }, () => emitter.on('event', () => seen.push(published())));
	withLabels({ b: 2 }, () => {
		seen.push(labelled(), unlabelled());
		emitter.emit('event');
	});
	deepStrictEqual(seen, ['a=1', '', 'b=2']);
});

test('10,000 interleaved tasks have what AsyncLocalStorage has, at every step', async () => {
	const storage = new AsyncLocalStorage();
	const shared = timers.setTimeout(20);
	let checks = 0;
	/** @param {number} number */
	async function task(number) {
		const expected = number % 3 ? `request=${number}` : '';
		const check = () => {
			deepStrictEqual([published(), storage.getStore() ?? ''], [expected, expected]);
			checks++;
		};
		const callback = start => new Promise(resolve => start(() => resolve(check())));
		const ways = [
			() => null,
			() => shared,
			() => ({ then: resolve => resolve(check()) }),
			() => timers.setTimeout(number % 5),
			() => Promise.reject(new Error()).catch(check).finally(check),
			() => fs.promises.stat('.'),
			() => (async function* () { check(); yield await check(); })().next(),
			() => callback(process.nextTick),
			() => callback(queueMicrotask),
			() => callback(setImmediate),
			() => callback(done => setTimeout(done, 1)),
			() => callback(done => fs.stat('.', done)),
			() => callback(done => number % 100 ? crypto.randomBytes(1, done) : zlib.gzip('text', done)),
		];
		for (let step = 0; step < 3; step++) {
			await ways[(number + 5 * step) % ways.length]();
			check();
		}
	}
	await Promise.all(Array.from({ length: 10000 }, (_, number) => number % 3
		? storage.run(`request=${number}`, withLabels, { request: number }, task, number) : task(number)));
	storage.disable();
	ok(checks > 30000);
});

test('10,000 requests that share connections have their own labels, on both sides', async () => {
	const server = http.createServer((request, response) => {
		const outside = published();
		withLabels({ path: request.url }, async () => {
			await timers.setImmediate();
			response.end(outside + published());
		});
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const options = { agent: new http.Agent({ keepAlive: true }), host: '127.0.0.1', port: server.address().port };
	/** @param {string} path */
	async function ask(path) {
		const [inCallback, response] = await new Promise(resolve =>
			http.get({ ...options, path }, reply => resolve([published(), reply])));
		deepStrictEqual([inCallback, (await response.toArray()).join(''), published()],
			[`client=${path}`, `path=${path}`, `client=${path}`]);
	}
	try {
		await Promise.all(Array.from({ length: 100 }, async (_, client) => {
			for (let i = 0; i < 100; i++) await withLabels({ client: `/${client}/${i}` }, ask, `/${client}/${i}`);
		}));
	} finally {
		options.agent.destroy();
		server.close();
	}
});

test('a worker starts without labels, has its own, and may be stopped inside them', async () => {
	const source = `${PRELUDE}
		const atStart = published();
		withLabels({ in: 'worker' }, setImmediate, () => {
			require('node:worker_threads').parentPort.postMessage([atStart, published()]);
			for (;;);
		});`;
	await withLabels({ in: 'main' }, async () => {
		const worker = new Worker(source, { eval: true });
		deepStrictEqual(await once(worker, 'message'), [['', 'in=worker']]);
		await worker.terminate();
		strictEqual(published(), 'in=main');
	});
});

test('the first call may come from a timer or a promise', () => {
	const first = `async () => {
		await withLabels({ a: 1 }, async () => console.log(await 0, published()));
		console.log(1, published());
	}`;
	for (const start of ['setTimeout', 'Promise.resolve().then'])
		strictEqual(outputOf(`${start}(${first})`), '0 a=1\n1');
});

test('an uncaught exception leaves no labels behind', () => {
	strictEqual(outputOf(`
		process.on('uncaughtException', () => console.log(published()));
		process.on('exit', () => console.log('exit', published()));
		for (const start of [setTimeout, setImmediate, process.nextTick, done => fs.stat('.', done)])
			withLabels({ a: 1 }, start, () => { throw new Error(); });`), 'a=1\n'.repeat(4) + 'exit');
});

test('a call that is terminated leaves no labels after its task', () => {
	strictEqual(outputOf(`
		process.on('exit', () => console.log('exit', published()));
		setTimeout(() => {
			try {
				vm.runInNewContext('withLabels({ a: 1 }, () => { for (;;); })', { withLabels }, { timeout: 50 });
			} catch {}
		});`), 'exit');
});

test('sets are freed, and not while a task needs them', () => {
	const [labels, megabytes] = outputOf(`
		const large = 'x'.repeat(50000), start = process.memoryUsage.rss();
		const kept = withLabels({ a: 1 }, () => async_hooks.AsyncResource.bind(published));
		for (let i = 0; i < 5000; i++) withLabels({ large }, Date.now);
		(async () => {
			for (let i = 0; i < 5000; i++) {
				await withLabels({ large }, () => new Promise(setImmediate));
				if (i % 200 === 0) gc();
			}
			console.log(kept(), Math.round((process.memoryUsage.rss() - start) / 1e6));
		})();`, '--expose-gc').split(' ');
	strictEqual(labels, 'a=1');
	ok(parseInt(megabytes) < 100, `${megabytes} MB more`);
});

test('an ES module imports the same functions', async () => {
	strictEqual((await import('stackpulse')).withLabels, withLabels);
});

test('a second copy shares the labels of the first', () => {
	strictEqual(outputOf(`
		for (const path in require.cache) if (path.includes('/stackpulse/')) delete require.cache[path];
		const second = require('stackpulse');
		withLabels({ a: 1 }, second.withLabels, { b: 2 }, setImmediate,
			() => console.log(second.withLabels === withLabels ? 'same' : published()));`), 'a=1 b=2');
});

test('without the add-on, the program runs on and is told the remedy', () => {
	const { status, stdout, stderr } = spawnSync(process.execPath,
		['--no-addons', '-p', 'const s = require("stackpulse"); s.withLabels({ a: "x" }, s.currentLabels).a'],
		{ cwd: __dirname, encoding: 'utf8' });
	deepStrictEqual([status, stdout], [0, 'x\n']);
	ok(/no labels: .*npm rebuild/.test(stderr), stderr);
});

test('the idle loop never had labels', () => {
	strictEqual(witness.labelledIdleShare(), 0);
});
