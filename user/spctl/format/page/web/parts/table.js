// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of functions. */

const FUNCTIONS_SHOWN = 50;

/** @typedef {{name: string, title: string, order: (id: number) => number, cell: (id: number) => HTMLElement}} Column */

class FunctionTable {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		/** @type {Column[]} */
		this.columns = [];
		/** @type {number[]} the functions that have samples */
		this.ids = [];
		this.limit = FUNCTIONS_SHOWN;
		byId('functions').addEventListener('keydown', event => this.press(event));
	}

	build() {
		const { model, chosen } = this.page, totals = functionTotals(model, chosen.samples);

		this.ids = ranked(totals.total);
		this.limit = FUNCTIONS_SHOWN;
		this.columns = model.isDiff ? this.diffColumns() :
			[this.amountColumn('self', 'Self', totals.self), this.amountColumn('total', 'Total', totals.total)];
	}

	/** @param {string} name @param {string} title @param {Float64Array} weights @returns {Column} */
	amountColumn(name, title, weights) {
		const { total } = this.page.chosen.samples;

		return {
			name, title, order: id => weights[id],
			cell: id => withBar(plain('td.amount', ...this.figures(weights[id])), weights[id] / total),
		};
	}

	/** @param {number} weight */
	figures(weight) {
		return [plain('span.figure.dim', this.page.amount(weight)),
			plain('span.figure.share', shareText(weight / this.page.chosen.samples.total))];
	}

	/** @returns {Column[]} */
	diffColumns() {
		const { model, chosen } = this.page, { measure } = chosen;
		const totals = chosen.sides.map(side => functionTotals(model, side));
		const self = totals.map((side, i) => side.self.map(weight => chosen.compared(weight, i)));
		const total = totals.map((side, i) => side.total.map(weight => chosen.compared(weight, i)));

		return [sideColumn(measure, 'before', 'Self A', self[0]), sideColumn(measure, 'after', 'Self B', self[1]),
			changeColumn(measure, 'change', 'Change', self), changeColumn(measure, 'total', 'In total', total)];
	}

	/** Every wait ends in the scheduler, so in a diff of them only the totals tell what has changed. */
	sort() {
		const { view, model } = this.page, { unit, countsSamples } = model.metric(view.metric);

		return view.sort || (!model.isDiff ? 'self' : unit === 'nanoseconds' && !countsSamples ? 'total' : 'change');
	}

	sorted() {
		const { search, model: { header: { functions } } } = this.page;
		const sort = this.sort(), name = sort.replace(/^-/, '');
		const { order } = this.columns.find(column => column.name === name) || this.columns[0];
		const total = this.columns[this.columns.length - 1].order;
		const ids = this.ids.filter(id => !search || search.matches[id]);

		ids.sort(name === 'name' ? (a, b) => functions[a] < functions[b] ? -1 : 1 :
			(a, b) => order(b) - order(a) || total(b) - total(a));
		return sort === name ? ids : ids.reverse();
	}

	show() {
		const ids = this.sorted(), shown = ids.slice(0, this.limit), { model, view } = this.page;
		const stop = shown.find(id => model.header.functions[id] === view.selected) || shown[0];

		fill(byId('functions'),
			plain('table',
				plain('thead', plain('tr', ...this.columns.map(({ name, title }) => this.heading(name, title)),
					this.heading('name', 'Function'), plain('th.binary', model.isDiff ? 'File' : 'Hottest line'))),
				plain('tbody', ...shown.map(id => this.row(id, id === stop)))),
			!ids.length && plain('p.empty', 'No function to show.'),
			ids.length > shown.length && element('button.link', {
				'data-id': 'more',
				click: () => {
					this.limit += 5 * FUNCTIONS_SHOWN;
					this.show();
				},
			}, `${countText(ids.length - shown.length)} more`));
	}

	/** @param {string} name @param {string} title */
	heading(name, title) {
		const sort = this.sort(), ascending = (name === 'name') === (sort === name);
		const order = sort.replace(/^-/, '') !== name ? 'none' : ascending ? 'ascending' : 'descending';
		const spec = name === 'name' ? 'th.function' :
			this.page.model.isDiff ? `th.narrow.column-${name}` : 'th.amount';
		const click = () => this.page.change({ sort: sort === name ? `-${name}` : name });

		return element(spec, { 'aria-sort': order }, element('button', { 'data-id': `sort ${name}`, click }, title));
	}

	/** @param {number} id @param {boolean} isTabStop */
	row(id, isTabStop) {
		const { model, view } = this.page, name = model.header.functions[id];

		return element('tr', {
			'data-id': `function ${id}`, tabindex: isTabStop ? '0' : '-1', 'aria-selected': name === view.selected,
			click: () => this.page.change({ selected: name === view.selected ? '' : name }),
		},
		...this.columns.map(column => column.cell(id)),
		plain('td.function', plain('div', this.mark(id), model.shortNames.element(name))),
		plain('td.binary.dim', plain('div', placeElement(this.place(id)))));
	}

	/**
	 * Its hottest line; if none has time of its own, its source file; and without one, its binary.
	 * @param {number} id
	 */
	place(id) {
		const { model, chosen } = this.page, line = !model.isDiff && model.lines.hottest(chosen.samples, id);

		if (!line)
			return model.binary(model.frameOfFunction[id]);
		return line.self ? model.place(line.frame) : model.file(line.frame);
	}

	/** @param {number} id */
	mark(id) {
		const { model, colours } = this.page, kind = model.kind(model.frameOfFunction[id]);

		return !model.isDiff && swatch(colours.frame(kind, model.header.functions[id], false));
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const row = event.target;

		if (!(row instanceof HTMLTableRowElement) || !['ArrowUp', 'ArrowDown', 'Enter'].includes(event.key))
			return;
		const next = { ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling }[event.key] ||
			(event.key === 'Enter' && row);

		event.preventDefault();
		if (next instanceof HTMLElement) {
			next.focus();
			if (next === row || next.getAttribute('aria-selected') !== 'true')
				next.click();
		}
	}
}

/** @param {Measure} measure @param {string} tag @param {number[]} amounts */
function changeFigure(measure, tag, amounts) {
	const text = measure.changeText(amounts), isSure = !text.startsWith('0') && !measure.doubts(amounts);

	return plain(`${tag}.figure.${!isSure ? 'dim' : amounts[1] > amounts[0] ? 'larger' : 'smaller'}`, text);
}

/**
 * @param {Measure} measure @param {string} name @param {string} title @param {Float64Array} amounts
 * @returns {Column}
 */
function sideColumn(measure, name, title, amounts) {
	return {
		name, title,
		order: id => amounts[id],
		cell: id => plain(`td.figure.column-${name}`, measure.text(amounts[id])),
	};
}

/**
 * @param {Measure} measure @param {string} name @param {string} title @param {Float64Array[]} sides
 * @returns {Column}
 */
function changeColumn(measure, name, title, [before, after]) {
	return {
		name, title,
		order: id => Math.abs(after[id] - before[id]),
		cell: id => changeFigure(measure, 'td', [before[id], after[id]]),
	};
}
