// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What is written about the flame graph: the tooltip of a box, and the key to the colours. */

const LINES_SHOWN = 10;

/** @type {Record<string, string>} */
const KIND_NOTES = {
	kernel: 'Kernel code',
	jit: 'Generated at run time',
	interpreted: 'Run by an interpreter',
	incomplete: 'The outer frames of these stacks are missing or uncertain; spctl info says why',
};

/** @param {Flame} flame @param {Placed} placed */
function describeWeight(flame, placed) {
	const { page } = flame, { box } = placed, whole = page.chosen.samples.total;
	const row = (/** @type {string} */ name, /** @type {number} */ weight) =>
		tipRow(name, page.amount(weight), shareText(weight / whole));

	if (page.model.isDiff && box instanceof RestBox)
		return [];
	if (page.model.isDiff) {
		const amounts = flame.amounts(placed), { measure } = page.chosen;

		return [
			...placed.sides.map(side => side ? side.weight : 0).map((weight, i) =>
				tipRow(`${'AB'[i]}: ${page.model.header.sides[i]}`,
					measure.shares ? page.amount(weight) : measure.text(amounts[i]),
					shareText(shareOf(weight, page.chosen.sides[i].total)))),
			tipRow(measure.shares ? 'Change, in points' : 'Change', measure.changeText(amounts)),
		];
	}
	if (!(box instanceof CallBox) || box.tree.inverted)
		return [row('Total', box.weight)];
	const callees = box.children().reduce((total, child) => total + child.weight, 0);

	return [row('Total', box.weight), row('Self', Math.max(Math.round(box.weight - callees), 0))];
}

/** @param {Flame} flame @param {Box | undefined} box @param {number} side */
function describeLines(flame, box, side) {
	if (!(box instanceof CallBox))
		return false;
	const { page } = flame, { model } = page, lines = flame.lines.get(box) || model.lines.ofBox(box);
	const limit = LINES_SHOWN / page.chosen.eachSide().length;

	flame.lines.set(box, lines);
	return lines.length > 0 && plain('div.more.lines', tipRow(linesTitle(model, side), 'Self', 'Total'),
		...lines.slice(0, limit).map(line =>
			tipRow(baseName(model.place(line.frame)), ...lineFigures(page, line, side))),
		lines.length > limit && plain('div', `and ${plural(lines.length - limit, 'more line')}`));
}

/** @param {CallBox} box */
function describeCode(box) {
	const { model } = box.tree, file = model.file(box.frame()), binary = model.binary(box.frame());
	const notes = [
		KIND_NOTES[model.kind(box.frame())],
		box.inlined && (box.inlined < box.weight * 0.999 ? 'Partly inlined' : 'Inlined'),
		binary,
	];

	return plain('div.more',
		formText(model.shortNames.forList(box.name())) !== box.name() && plain('div.whole', box.name()),
		plain('div', file), plain('div', notes.filter(Boolean).join(' · ')));
}

/** @param {Flame} flame @param {Placed} placed */
function describeBox(flame, placed) {
	const { box } = placed, { isDiff, shortNames } = flame.page.model;

	return [
		plain('div.title', box instanceof CallBox ? shortNames.element(box.name()) : box.name()),
		...describeWeight(flame, placed),
		...(isDiff ? placed.sides : [box]).map((one, side) => describeLines(flame, one, side)),
		box instanceof CallBox && describeCode(box),
	];
}

/**
 * Only the kinds of frame that the recording has.
 * @param {Page} page
 */
function showFlameKey({ model, colours }) {
	const item = (/** @type {string} */ spec, /** @type {string} */ colour, /** @type {string} */ text) =>
		plain(spec, swatch(colour), text);
	const has = (/** @type {string} */ kind) => model.frames.kind.includes(FRAME_KINDS.indexOf(kind));
	const kind = (/** @type {string} */ name, text = name) =>
		has(name) && item(`span.${name}`, colours.frame(name, '', false), text);

	if (model.isDiff)
		fill(byId('flame-key'), item('span', colours.change(1), 'more in B'),
			item('span', colours.change(-1), 'less in B'),
			item('span', colours.unchanged(), 'same, or may be chance (?)'),
			plain('span', 'width: mean of both'));
	else
		fill(byId('flame-key'), kind('native'),
			model.frames.inlined.includes(1) && item('i', colours.frame('native', '', true), 'inlined'),
			kind('kernel'), kind('jit', 'JIT'), kind('interpreted'), kind('incomplete'));
}
