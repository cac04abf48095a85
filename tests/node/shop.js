// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An Express application whose three routes each have a hot function of their own. It prints its port.
'use strict';
const express = require('express');
const { withLabels } = require('stackpulse');

const sales = Array.from({ length: 3000 }, (_, day) => ({ day, sum: day * 7919 % 1009 }));

class Basket {
	constructor(size) {
		this.prices = sales.slice(0, 100 * size).map(sale => sale.sum);
	}

	total() {
		let total = 0;
		for (let i = 0; i < 450000; i++) {
			total = (total * 31 + this.prices[i % 300]) % 1009;
		}
		return total;
	}
}

function exportSales() {
	return JSON.stringify([sales, sales]);
}

function bestSales() {
	return [...sales].sort((a, b) => b.sum - a.sum).slice(0, 3);
}

const app = express();
const labelled = (request, response, next) => withLabels({ route: request.route.path }, next);

app.get('/baskets/:size', labelled, (request, response) => {
	response.json(new Basket(Number(request.params.size)).total());
});
app.get('/export', labelled, async (request, response) => {
	await new Promise(setImmediate);
	response.json(exportSales().length);
});
app.get('/sales', labelled, (request, response) => response.json(bestSales()));

// --cpu-prof writes its file only at an orderly exit.
process.on('SIGTERM', () => process.exit());
const server = app.listen(0, '127.0.0.1', () => console.log(`ready ${server.address().port}`));
