// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What is written about the flame graph: the tooltip of a box, and the key to the colours. */

const PLACES_SHOWN = 3;

/** @type {Record<string, string>} */
const KIND_NOTES = {
	kernel: 'Kernel code',
	jit: 'Generated at run time',
	interpreted: 'Run by an interpreter',
	incomplete: 'The outer frames of these stacks are missing or uncertain; spctl info says why',
};

/** @param {Flame} flame @param {Placed} placed */
function describeWeight(flame, placed) {
	const { page } = flame, { box } = placed, whole = flame.roots[0].weight;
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
					shareText(shareOf(weight, flame.roots[i + 1].weight)))),
			tipRow(measure.shares ? 'Change, in points' : 'Change', measure.changeText(amounts)),
		];
	}
	if (!(box instanceof CallBox) || box.tree.inverted)
		return [row('Total', box.weight)];
	const callees = box.children().reduce((total, child) => total + child.weight, 0);

	return [row('Total', box.weight), row('Self', Math.max(Math.round(box.weight - callees), 0))];
}

/** @param {CallBox} box */
function describeCode(box) {
	const { model } = box.tree, places = box.places(), binary = model.binary(box.frame());
	const notes = [
		KIND_NOTES[model.kind(box.frame())],
		box.inlined && (box.inlined < box.weight * 0.999 ? 'Partly inlined' : 'Inlined'),
		binary,
	];

	return plain('div.more',
		...places.slice(0, PLACES_SHOWN).map(([place, weight]) => tipRow(place, shareText(weight / box.weight))),
		places.length > PLACES_SHOWN && plain('div', `and ${plural(places.length - PLACES_SHOWN, 'more line')}`),
		plain('div', notes.filter(Boolean).join(' · ')));
}

/** @param {Flame} flame @param {Placed} placed */
function describeBox(flame, placed) {
	const { box } = placed;

	return [
		plain('div.title', box.name()),
		...describeWeight(flame, placed),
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
			item('span', colours.change(-1), 'less in B'), plain('span', '? may be chance'),
			plain('span', 'width: mean of both'));
	else
		fill(byId('flame-key'), kind('native'),
			model.frames.inlined.includes(1) && item('i', colours.frame('native', '', true), 'inlined'),
			kind('kernel'), kind('jit', 'JIT'), kind('interpreted'), kind('incomplete'));
}
