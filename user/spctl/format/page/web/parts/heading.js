// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What stands above the graphs: the recording, its warnings, and what the view has narrowed it to. */

/** @param {Model} model */
function showRecording({ header, clock }) {
	const title = header.sides.length ? `A: ${header.sides[0]}  →  B: ${header.sides[1]}` : header.command;
	const facts = [
		header.event,
		!header.sides.length && timeText(header.to - header.from),
		!header.sides.length && header.startEpochMs && clock.start(),
		header.filter && `only ${header.filter}`,
		header.metrics.some(metric => metric.estimated) &&
			`${header.heap ? 'amounts' : 'times'} marked ~ are estimates`,
		header.sources && header.sources.some(file => Object.keys(file.lines).length) && 'holds source code',
	];

	document.title = `${title} · stackpulse`;
	byId('command').title = byId('command').textContent = title;
	byId('facts').title = byId('facts').textContent = facts.filter(Boolean).join(' · ');
}

/** @param {Page} page */
function showWarnings({ model, view }) {
	const { caveats, mismatch, heap } = model.header;
	const { lackedBy, noun, states, coarsest, isLevel } = model.metric(view.metric);
	const warning = (/** @type {Child[]} */ ...words) => plain('p', plain('b', 'Warning: '), ...words, '.');

	fill(byId('banner'),
		lackedBy !== '' && warning(`${lackedBy} has no ${coarsest ? 'heap' : 'waits'} recorded, `,
			`so the change in ${noun} means nothing; record both sides with `,
			plain('code', coarsest ? '--heap' : '--off-cpu')),
		mismatch !== undefined && states.includes(model.header.metrics[0].states[0]) && warning(mismatch),
		caveats.length > 0 && warning(`${caveats.join('; ')}. See `, plain('code', 'spctl info')));
	fill(byId('heap'), isLevel && heap !== undefined && heap.notes.length > 0 &&
		`At the end, with no filter. ${heap.notes.join('. ')}.`);
}

/** @param {Page} page */
function summaryText(page) {
	const { model: { header }, view, chosen } = page, { total } = chosen.samples;
	const metric = page.model.metric(view.metric), what = metric.noun, of = metric.unit === 'count' ? '' : 'of ';
	const narrowed = view.where.length > 0 || view.range !== null;
	const all = metric.isLevel ? filterByLife(page.model, chosen.everything, view.range) : chosen.everything;

	if (page.model.isDiff) {
		const [a, b] = chosen.sides.map(side => plain('b', page.amount(side.total)));

		return [a, ` ${of}${what} in A and `, b, ` in B, compared ${chosen.measure.describe()}`];
	}
	return [
		plain('b', page.amount(total)), ` ${of}${what}`,
		metric.countsSamples && header.sampleWeight > 0 && ` in ${plural(total / header.sampleWeight, 'sample')}`,
		metric.isLevel && (view.range ? ' at the end of the range' : ' at the end'),
		(metric.isLevel ? view.where.length > 0 : narrowed) && `, ${shareText(shareOf(total, sum(all)))} of all`,
	];
}

/** @param {Page} page */
function showChoices(page) {
	const { view, model } = page;
	const chip = (/** @type {string} */ text, /** @type {Partial<View>} */ without) =>
		element('button.chip', { 'data-id': text, title: `Remove ${text}`, click: () => page.change(without) },
			plain('span.name', text));
	const zoomed = page.flame.roots[0].follow(view.zoom);
	const brief = (/** @type {string} */ name) => model.shortNames.all(name)[3];
	const within = model.header.functions[view.within[view.within.length - 1]];

	fill(byId('summary'), ...summaryText(page));
	fill(byId('chips'),
		...view.where.map(one => chip(`${one.key} ${one.negated ? '≠' : '='} ${one.value || '(empty)'}`,
			{ where: view.where.filter(other => other !== one) })),
		view.range !== null && chip(model.clock.range(view.range), { range: null }),
		...view.group.map(name => chip(`by ${name}`, { group: view.group.filter(other => other !== name), zoom: [] })),
		view.within.length > 0 && chip(`within: ${brief(within)}`, { within: [] }),
		zoomed.depth > 0 &&
			chip(`zoom: ${zoomed instanceof CallBox ? brief(zoomed.name()) : zoomed.name()}`, { zoom: [] }));
	byId('nothing').hidden = page.chosen.samples.total > 0;
}

/** @param {Page} page */
function showControls(page) {
	const { view, model } = page;
	const names = new Set([view.stack, ...page.labels.keys.map(key => key.name)]);

	fill(byId('metrics'), ...model.header.metrics.map(({ name, title }, _, all) => all.length > 1 && element('button', {
		'data-id': name, 'aria-pressed': name === view.metric, click: () => page.change({ metric: name }),
	}, title)));
	fill(byId('stack'), ...[...names].sort().map(name => new Option(name, name, false, name === view.stack)));
	byId('invert').setAttribute('aria-pressed', String(view.inverted));
	byId('shares').setAttribute('aria-pressed', String(view.shares));
	byId('show-source').setAttribute('aria-pressed', String(view.source));
	byId('enlarge').setAttribute('aria-pressed', String(view.large));
	byId('page').classList.toggle('large', view.large);
	if (inputById('search').value !== view.search)
		inputById('search').value = view.search;
}
