// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The panel of keys: each one's values with their shares, to filter and to group by. */

const VALUES_SHOWN = 8, MORE_VALUES = 50, KEYS_OPEN = 6;

class LabelPanel {
	/** @param {Page} page */
	constructor(page) {
		const { model, view } = page;
		const telling = /^@(span$|state$|comm$|waker\.[^@])/;
		const order = (/** @type {Key} */ key) =>
			key.name === view.stack ? 0 : !key.builtIn ? 1 : telling.test(key.name) ? 2 : 3;

		this.page = page;
		/** A built-in key with one value tells nothing. */
		this.keys = model.keys.filter(key => !key.builtIn || key.varies());
		this.keys.sort((a, b) => order(a) - order(b));

		const open = this.keys.filter(key => order(key) < 3 || this.keys.length <= 3).slice(0, KEYS_OPEN);

		/** @type {Map<Key, number>} how many values each shows; none if it is closed */
		this.limits = new Map(open.map(key => [key, VALUES_SHOWN]));
		byId('find-value').addEventListener('input', () => this.show());
	}

	show() {
		const wanted = inputById('find-value').value.trim().toLowerCase();
		const sections = this.keys.map(key => this.section(key, wanted)).filter(Boolean);
		const unlabelled = this.keys.every(key => key.builtIn);

		fill(byId('keys'), ...sections, wanted ? !sections.length && plain('p.empty', 'No value has that text.') :
			unlabelled && plain('p.empty', 'These samples have no labels.'));
	}

	/** @param {Key} key @param {string} wanted */
	section(key, wanted) {
		const limit = this.limits.get(key) || (wanted ? VALUES_SHOWN : 0);

		if (!limit)
			return element('section.key', { 'data-key': key.name }, this.heading(key, false, ''));
		const weights = this.page.chosen.ignoring(key), totals = key.valueTotals(weights), whole = sum(totals);
		const figures = this.figures(key, weights);
		const values = ranked(totals).filter(value => !wanted || key.text(value).toLowerCase().includes(wanted));
		const shown = values.filter((value, i) => i < limit || this.condition(key, value));

		return (!wanted || values.length > 0) && element('section.key', { 'data-key': key.name },
			this.heading(key, true, countText(values.filter(value => value > UNKNOWN).length)),
			...shown.map(value => this.row(key, value, totals[value] / whole, figures(value))),
			values.length > shown.length && element('button.link', {
				'data-id': `more ${key.name}`, click: () => this.setLimit(key, limit + MORE_VALUES),
			}, `${countText(values.length - shown.length)} more`));
	}

	/**
	 * A value's amount and share, or in a diff what is compared on each side.
	 * @param {Key} key
	 * @param {Float64Array} weights
	 * @returns {(value: number) => string[]}
	 */
	figures(key, weights) {
		const { model, chosen: { measure } } = this.page;
		const totals = (model.isDiff ? splitSides(model, weights) : [weights]).map(side => key.valueTotals(side));
		const wholes = totals.map(sum);

		return value => {
			if (!model.isDiff)
				return [this.page.amount(totals[0][value]), shareText(shareOf(totals[0][value], wholes[0]))];
			const [before, after] = totals.map((side, i) => measure.text(measure.of(side[value], i, wholes[i])));

			return [`${before} →`, after];
		};
	}

	/** @param {Key} key @param {number} limit */
	setLimit(key, limit) {
		this.limits.set(key, limit);
		this.show();
	}

	/** @param {Key} key @param {boolean} open @param {string} count */
	heading(key, open, count) {
		return plain('h3',
			element('button.fold', {
				'data-id': `fold ${key.name}`, 'aria-expanded': open, title: key.name,
				click: () => this.setLimit(key, open ? 0 : VALUES_SHOWN),
			}, plain('span.name', key.name), plain('span.count', count)),
			element('button.group', {
				'data-id': `group ${key.name}`, 'aria-pressed': this.page.view.group.includes(key.name),
				title: `Split the flame graph by ${key.name}`, click: () => this.page.toggleGroup(key.name),
			}, 'Group'));
	}

	/** @param {Key} key @param {number} value */
	condition(key, value) {
		return this.page.view.where.find(one => one.key === key.name && one.value === key.values[value]);
	}

	/** @param {Key} key @param {number} value @param {number} share @param {string[]} figures */
	row(key, value, share, figures) {
		const { legend, colours, view, model } = this.page;
		const text = key.text(value), condition = this.condition(key, value);
		const kept = meets(view.where.filter(one => one.key === key.name), key.values[value]);

		return plain(kept ? 'div.value' : 'div.value.out',
			withBar(element('button.pick', {
				'data-id': `pick ${key.name}=${text}`, 'aria-pressed': Boolean(condition && !condition.negated),
				title: `${text}\nClick for only this value; with Shift or Ctrl, to add it`,
				click: event => this.toggle(key, value, false, event.shiftKey || event.ctrlKey || event.metaKey),
			},
			plain(value > UNKNOWN ? 'span.name' : 'span.name.dim',
				key === legend.key && !model.isDiff && swatch(legend.colour(colours, value)),
				text, this.owner(key, value)),
			plain('span.figure', plain('span.dim', figures[0]), ' ', plain('span.share', figures[1]))), share),
			element('button.drop', {
				'data-id': `drop ${key.name}=${text}`, 'aria-pressed': Boolean(condition && condition.negated),
				title: `Leave out ${text}`, 'aria-label': `Leave out ${text}`,
				click: () => this.toggle(key, value, true, true),
			}, '−'));
	}

	/**
	 * A bare id says little, so it is followed by the thread's or the program's name.
	 * @param {Key} key
	 * @param {number} value
	 */
	owner(key, value) {
		if (key.name !== '@pid' && key.name !== '@tid')
			return false;
		const names = this.page.model.key(key.name === '@pid' ? '@exe' : '@comm');
		const name = names.text(names.valueOfRow()[key.valueOfRow().lastIndexOf(value)]);

		return plain('span.dim', ` ${key.name === '@pid' ? baseName(name) : name}`);
	}

	/** @param {Key} key @param {number} value @param {boolean} negated @param {boolean} adding */
	toggle(key, value, negated, adding) {
		const old = this.condition(key, value), undo = old && old.negated === negated;
		const where = this.page.view.where.filter(one =>
			one !== old && (one.key !== key.name || undo || (adding && one.negated === negated)));

		this.page.change({ where: undo ? where : [...where, { key: key.name, value: key.values[value], negated }] });
	}
}
