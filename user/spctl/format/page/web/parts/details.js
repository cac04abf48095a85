/* The selected function's callers, callees and lines. */

const DETAILS_SHOWN = 100;

/** @param {Page} page */
function showDetails(page) {
	const { model, view, chosen } = page, id = page.selectedId(), panel = byId('neighbours');

	byId('tables').classList.toggle('selected', id >= 0);
	if (id < 0) {
		fill(panel, plain('p.empty', 'Select a function to see its callers, callees and lines.'));
		return;
	}
	fill(panel, plain('h2', model.shortNames.element(view.selected)),
		neighbourList(page, 'Callers', samples => callersOf(model, samples, id)),
		neighbourList(page, 'Callees', samples => calleesOf(model, samples, id)),
		...chosen.eachSide().map((samples, side) => lineList(page, model.lines.ofFunction(samples, id), side)));
}

/**
 * @template Item
 * @param {string} title
 * @param {Child[]} columns
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} row
 */
function detailList(title, columns, items, row) {
	return element('section', { 'aria-label': title }, plain('h3', plain('span.name', title), ...columns),
		...items.slice(0, DETAILS_SHOWN).map(row),
		!items.length && plain('p.dim', 'None'),
		items.length > DETAILS_SHOWN && plain('p.dim', `and ${countText(items.length - DETAILS_SHOWN)} more`));
}

/** @param {Page} page @param {string} title @param {(samples: Samples) => Float64Array} find */
function neighbourList(page, title, find) {
	const { model, chosen } = page, { samples, sides, measure } = chosen, weights = find(samples);
	const [before, after] = sides.map((side, i) => find(side).map(weight => chosen.compared(weight, i)));

	return detailList(title, [], ranked(weights), id => {
		const name = model.header.functions[id], click = () => page.change({ selected: name });
		const figures = model.isDiff ? [changeFigure(measure, 'span', [before[id], after[id]])] :
			page.table.figures(weights[id]);

		return withBar(element('button.pick', { 'data-id': `${title} ${id}`, click },
			model.shortNames.element(name), ...figures), weights[id] / samples.total);
	});
}

/** @param {Page} page @param {Line[]} lines @param {number} side */
function lineList(page, lines, side) {
	const { model, chosen } = page, title = linesTitle(model, side);
	const cell = (/** @type {string} */ text) => plain('span.figure.share', text);

	return lines.length > 0 && detailList(title, ['Self', 'Total'].map(cell), lines, line => {
		const place = model.place(line.frame), click = () => page.source.goTo(line.frame);
		const row = model.header.sources ? element('button.pick', { 'data-id': `${title} ${place}`, click }) :
			plain('div.pick');

		fill(row, placeElement(place), ...lineFigures(page, line, side).map(cell));
		return withBar(row, line.self / chosen.eachSide()[side].total);
	});
}

/**
 * Line numbers change from build to build, so a diff's sides each have their own list.
 * @param {Model} model
 * @param {number} side
 */
function linesTitle(model, side) {
	return model.isDiff ? `Lines in ${'AB'[side]}` : 'Lines';
}

/**
 * Its own share and its total one, or in a diff what is compared.
 * @param {Page} page
 * @param {Line} line
 * @param {number} side
 */
function lineFigures({ model, chosen }, line, side) {
	return [line.self, line.total].map(weight =>
		model.isDiff ? chosen.measure.text(chosen.compared(weight, side)) : shareText(weight / chosen.samples.total));
}

/**
 * Without its folders, and cut at the start, since the line's number is at the end.
 * @param {string} place
 */
function placeElement(place) {
	return element('span.name.before', { title: place }, element('bdi', { dir: 'ltr' }, baseName(place)));
}
